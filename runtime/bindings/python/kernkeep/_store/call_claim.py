"""A claim that cannot outlast the function call that took it."""

from __future__ import annotations

import contextlib
import gc
import os
import threading
import weakref
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from .._core import Claim

_SECONDS_BETWEEN_LOOKS = 0.1


def _has_ended(frame: FrameType) -> bool:
    # CPython hands a frame to the collector only once its call is over. `sys._current_frames` would
    # tell too, but can deadlock before 3.11.9.
    return gc.is_tracked(frame)


def _watch(frame: FrameType, ended: threading.Event, end: Callable[[], object]) -> None:
    while not ended.wait(_SECONDS_BETWEEN_LOOKS):
        if _has_ended(frame):
            end()


def _end(owner: int, claim: Claim, ended: threading.Event) -> None:
    if owner == os.getpid():  # In a forked child the event may be locked for good.
        claim.release()
        ended.set()


class CallClaim:
    """Holds a claim for a tool that never says when it has failed.

    Dropping the claim would not be enough. A notebook, a test runner or a future keeps the last
    exception, and with it the failed call's variables. So a thread watches that call's frame.
    """

    def __init__(self, claim: Claim, frame: FrameType) -> None:
        self._claim = claim
        ended = threading.Event()
        self._end = weakref.finalize(self, _end, os.getpid(), claim, ended)
        self._watcher = threading.Thread(
            target=_watch, args=(frame, ended, self._end), name="kernkeep-claim", daemon=True
        )
        if not _has_ended(frame):
            with contextlib.suppress(RuntimeError):  # No thread can be started.
                self._watcher.start()

    def try_put(self, data: bytes, seconds: float = -1) -> bool:
        """Stores `data`, unless the claim has ended. By default a hit saves the claim's time."""
        try:
            self._claim.put(data, seconds)
        except ValueError:
            return False
        finally:
            self._stop_watching()
        return True

    def try_give_up(self, reason: str) -> bool:
        """Counts the compile as one that is not kept, unless the claim has ended."""
        is_open = self._end.alive
        self._claim.give_up(reason.encode(), b"")
        self._stop_watching()
        return is_open

    def _stop_watching(self) -> None:
        self._end()
        if self._watcher.is_alive():
            self._watcher.join()

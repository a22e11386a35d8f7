"""The store as the adapters use it: named entries of one namespace, in the default runtime."""

from __future__ import annotations

import contextlib
import dataclasses

from .. import _core
from .._errors import NotCachedError


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


@dataclasses.dataclass(frozen=True)
class Entries:
    """The entries of one name. `kernkeep explain` compares them with each other."""

    namespace: str
    name: str
    counted: bool = True
    """Whether hits and compiles appear in the log and the statistics."""
    waits: bool = True
    """False for a compile that may need the process whose claim it would wait for."""

    def find(self, identity: str) -> bytes | None:
        return _core.find_entry(*self._place(), utf8(identity), utf8(self.name), self.counted)

    def get_or_claim(self, identity: str) -> bytes | _core.Claim:
        texts = utf8(identity), utf8(self.name)
        return _core.get_or_claim(*self._place(), *texts, self.counted, self.waits)

    def offer(self, identity: str, data: bytes, seconds: float) -> None:
        """Stores what took `seconds` to make with no claim, unless another was first."""
        unwaiting = dataclasses.replace(self, waits=False)
        if dataclasses.replace(self, counted=False).find(identity) is None:
            with contextlib.suppress(NotCachedError):  # Nothing is stored where compiling is off.
                if not isinstance(claim := unwaiting.get_or_claim(identity), bytes):
                    claim.put(data, seconds)

    def discard(self, identity: str, data: bytes) -> None:
        """Says that the tool cannot load `data`, so that it is not served again."""
        _core.discard_entry(*self._place(), utf8(identity), data, utf8(self.name))

    def note_uncached(self, reason: str, detail: str = "") -> None:
        """Counts a compile that is not kept. `reason` is a fixed phrase, which groups them."""
        _core.note_uncached(*self._place(), utf8(self.name), utf8(reason), utf8(detail))

    def _place(self) -> tuple[_core.Runtime, bytes]:
        return _core.default_runtime(), utf8(self.namespace)

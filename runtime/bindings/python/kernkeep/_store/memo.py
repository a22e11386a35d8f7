"""The digest of a JIT's installation, remembered on each node so that one process reads it."""

from __future__ import annotations

import contextlib
import hashlib
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from . import node_files

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

# A file that changed this recently might change again and keep its times.
_SETTLING_SECONDS = 2


def _files_under(folder: str) -> Iterator[os.DirEntry[str]]:
    with os.scandir(folder) as items:
        for item in items:
            if not item.is_dir():
                yield item
            elif item.name not in ("__pycache__", "include"):
                yield from _files_under(item.path)


def _fingerprint(package: str) -> str | None:
    settled, facts = time.time() - _SETTLING_SECONDS, []
    for item in _files_under(package):
        status = item.stat()
        if status.st_ctime > settled:
            return None
        facts.append((item.path, status.st_ino, status.st_size, status.st_ctime_ns))
    return hashlib.sha256(ascii(sorted(facts)).encode()).hexdigest()


def remembered(package: str, compute: Callable[[], str]) -> str:
    """What `compute` gives, which must depend only on the modules and libraries under `package`."""
    path = None
    with contextlib.suppress(OSError, ValueError):
        if fingerprint := _fingerprint(package):
            path = f"{node_files.directory()}/digests/{fingerprint}"
            text, _, check = Path(path).read_text().rpartition("\n")
            if check == hashlib.sha256(text.encode()).hexdigest():
                return text
    text = compute()
    if path:
        with contextlib.suppress(OSError):
            node_files.write(path, f"{text}\n{hashlib.sha256(text.encode()).hexdigest()}".encode())
    return text

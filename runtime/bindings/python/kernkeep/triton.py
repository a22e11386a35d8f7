"""Triton's cache, kept by kernkeep: `TRITON_CACHE_MANAGER=kernkeep.triton:CacheManager`.

See docs/store.md. No other module of the package imports Triton.
"""

from __future__ import annotations

import contextlib
import os
import sys
from pathlib import Path
from typing import Any

from triton.runtime import cache

from ._store.call_claim import CallClaim
from ._errors import NotCachedError
from ._store.private_files import write_files
from ._store import find, get_or_claim

__all__ = ["CacheManager"]

# The number is the version of the identities and of `_pack`, which docs/formats.md specifies.
_NAMESPACE = "triton-1"

# Triton passes the paths of single files on as plain text, so those stay until the process ends.
_single_files: dict[tuple[int, str], str] = {}


def _pack(files: dict[str, bytes]) -> bytes:
    index = "".join(f"{name}/{len(data)}/" for name, data in files.items())
    return b"".join([index.encode(), b"\0", *files.values()])


def _unpack(entry: bytes) -> dict[str, memoryview]:
    end = entry.index(b"\0")
    fields = entry[:end].decode().split("/")
    rest = memoryview(entry)[end + 1 :]
    files = {}
    for name, size in zip(fields[:-1:2], map(int, fields[1::2]), strict=True):
        files[name], rest = rest[:size], rest[size:]
    return files


class CacheManager(cache.CacheManager):  # type: ignore[misc]
    """The files of one of Triton's keys. A kernel's group is one entry, which one process compiles.

    A miss makes others wait until the files are put, or the function that asked for them ends.
    """

    def __new__(cls, key: str, override: bool = False, dump: bool = False) -> Any:
        if override or dump:  # These directories are the user's, and no cache.
            return cache.FileCacheManager(key, override=override, dump=dump)
        return super().__new__(cls)

    def __init__(self, key: str, override: bool = False, dump: bool = False) -> None:
        self.key = key
        self._claims: dict[str, CallClaim] = {}
        # Once a group has been asked for, the files that are put are its members.
        self._members: dict[str, str] | None = None

    def get_group(self, filename: str) -> dict[str, str] | None:
        self._members = {}
        entry = self._get_or_claim(self._identity("group", filename))
        if entry is None:
            return None
        self._members.update(write_files(_unpack(entry)))
        return dict(self._members)

    def put_group(self, filename: str, group: dict[str, str]) -> None:
        if any("/" in name or "\0" in name for name in group):
            raise ValueError(f"not all of {list(group)} are names of files")
        files = {name: Path(path).read_bytes() for name, path in group.items()}
        self._store(self._identity("group", filename), _pack(files))

    def get_file(self, filename: str) -> str | None:
        if self._members and filename in self._members:
            return self._members[filename]
        identity = self._identity("file", filename)
        known = _single_files.get((os.getpid(), identity))
        if known and os.path.exists(known):
            return known
        # Only a launcher is compiled. Ranks must not wait for another's autotuning, whose kernels
        # may need them all, nor may it fail where compiling is switched off.
        is_compiled = filename.endswith(".so")
        entry = self._get_or_claim(identity) if is_compiled else find(_NAMESPACE, identity)
        return None if entry is None else self._write_single(identity, filename, entry)

    def put(self, data: object, filename: str, binary: bool = True) -> str:
        content = data if isinstance(data, bytes) else str(data).encode()
        if self._members is not None:
            self._members.update(write_files({filename: content}))
            return self._members[filename]
        identity = self._identity("file", filename)
        path = self._write_single(identity, filename, content)
        self._store(identity, content)
        return path

    def _identity(self, kind: str, filename: str) -> str:
        return f"{kind} {filename}\n{self.key}\n"

    @staticmethod
    def _write_single(identity: str, filename: str, content: bytes) -> str:
        path = _single_files[os.getpid(), identity] = write_files({filename: content})[filename]
        return path

    def _get_or_claim(self, identity: str) -> bytes | None:
        self._claims.pop(identity, None)
        found = get_or_claim(_NAMESPACE, identity)
        if isinstance(found, bytes):
            return found
        caller = sys._getframe(1)
        while caller.f_code.co_name in ("get_group", "get_file") and caller.f_back:
            caller = caller.f_back  # Past a subclass's methods too.
        self._claims[identity] = CallClaim(found, caller)
        return None

    def _store(self, identity: str, content: bytes) -> None:
        claim = self._claims.pop(identity, None)
        if claim and claim.try_put(content):
            return
        with contextlib.suppress(NotCachedError):  # Nothing is stored where compiling is off.
            found = get_or_claim(_NAMESPACE, identity)
            if not isinstance(found, bytes):
                found.put(content)

"""Triton's cache, kept by kernkeep: `TRITON_CACHE_MANAGER=kernkeep.triton:CacheManager`.

`KERNKEEP_SERVE=triton` chooses it too. See docs/jits.md.
"""

from __future__ import annotations

import contextlib
import json
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from triton.runtime import cache

from ._serve.host import is_triton_overridden
from ._store import node_files
from ._store.call_claim import CallClaim
from ._store.entries import Entries

if TYPE_CHECKING:
    from collections.abc import Mapping
    from types import FrameType

__all__ = ["CacheManager"]

# The number is the version of the identities and of `_pack`, which docs/formats.md specifies.
_ENTRIES = Entries("triton-1", "")
_OVERRIDDEN = "compiled under an override"

# What this process has written of single files, by path. Many kernels ask for one launcher.
_single_files: dict[str, bytes] = {}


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


def _checked(name: str) -> str:
    if "/" in name or "\0" in name or name in ("", ".", ".."):
        raise ValueError(f"{name!r} is not the name of a file")
    return name


def _has_ir_override(metadata: bytes | memoryview) -> bool:
    """Triton's key holds the name of that file, but not its contents."""
    return b'"ir_override": "' in bytes(metadata)


def _must_compile() -> bool:
    settings = sys.modules.get("torch._inductor.config")
    return is_triton_overridden() or bool(getattr(settings, "force_disable_caches", False))


def _depends_on_override(filename: str) -> bool:
    """Autotuning would have timed other kernels than its key names."""
    return filename.endswith(".autotune.json") and is_triton_overridden()


def _caller() -> FrameType:
    """The function that has asked the manager, past a subclass's methods too."""
    frame = sys._getframe(1)
    while frame.f_back and (
        frame.f_globals is globals() or frame.f_code.co_name in ("get_group", "get_file")
    ):
        frame = frame.f_back
    return frame


class _Folder:
    """Where one kernel's files lie, as Triton's own cache would have them.

    The index is written last, and only for files that may be served.
    """

    def __init__(self, key: str, group: str, is_overridden: bool) -> None:
        node = node_files.directory()
        # Inductor says where it will look for the files, to bundle and launch them.
        inductors = "torch._inductor" in sys.modules and os.environ.get("TRITON_CACHE_DIR")
        if inductors:
            self.path = os.path.abspath(f"{inductors}/{key}")
        else:
            self.path = f"{node}/triton/{key}" + (f"-{os.urandom(8).hex()}" * is_overridden)
        self._is_ours = self.path.startswith(node + "/")
        self._may_have_bundled = self._is_ours and bool(inductors)
        self._index = f"{self.path}/__grp__{group}"

    def has(self, files: Mapping[str, memoryview]) -> bool:
        """Whether this node has written them before. Only sizes are compared, for speed."""
        try:
            os.stat(self._index)
            for name, data in files.items():
                if os.stat(f"{self.path}/{name}").st_size != len(data):
                    return False
        except OSError:
            return False
        return self._is_ours

    def bundled(self) -> dict[str, str] | None:
        """The files that Inductor has unpacked here, as from `load_cache_artifacts`."""
        if self._may_have_bundled:
            with contextlib.suppress(OSError, ValueError, KeyError):
                names = json.loads(Path(self._index).read_bytes())["child_paths"]
                paths = {name: f"{self.path}/{name}" for name in names}
                if all(map(os.path.getsize, paths.values())):
                    return paths
        return None

    def write(self, name: str, data: bytes | memoryview) -> str:
        node_files.write(path := f"{self.path}/{_checked(name)}", data)
        return path

    def write_index(self, paths: dict[str, str]) -> None:
        node_files.write(self._index, json.dumps({"child_paths": paths}).encode())

    def remove_index(self) -> None:
        Path(self._index).unlink(missing_ok=True)


class CacheManager(cache.CacheManager):  # type: ignore[misc]
    """The files of one of Triton's keys. A kernel's group is one entry, which one process compiles.

    A miss makes others wait until the files are put, or the function that asked for them ends.
    """

    def __new__(cls, key: str, override: bool = False, dump: bool = False) -> Any:
        if override or dump:  # These directories are the user's, and no cache.
            return cache.FileCacheManager(key, override=override, dump=dump)
        return super().__new__(cls)

    def __init__(self, key: str, override: bool = False, dump: bool = False) -> None:
        self.key = _checked(key)
        self._claims: dict[str, CallClaim] = {}
        self._served: dict[str, bytes] = {}
        self._missed_at: float | None = None
        # Once a group has been asked for, the files that are put are its members.
        self._folder: _Folder | None = None
        self._members: dict[str, str] = {}

    def get_group(self, filename: str) -> dict[str, str] | None:
        is_overridden = _must_compile()
        folder = self._folder = _Folder(self.key, _checked(filename), is_overridden)
        self._members = {}
        if is_overridden:
            folder.remove_index()
            return None
        identity = self._identity("group", filename)
        # Twice, since another process may have replaced what this one discards.
        for _ in range(2):
            entry = self._get_or_claim(identity)
            if entry is None:
                if paths := folder.bundled():
                    self.put_group(filename, paths)
                return paths
            files = _unpack(entry)
            paths = {name: f"{folder.path}/{name}" for name in files}
            if folder.has(files) or self._unfold(folder, filename, files):
                self._members = dict(paths)
                return paths
            _ENTRIES.discard(identity, entry)
        return None

    def put_group(self, filename: str, group: dict[str, str]) -> None:
        files = {_checked(name): Path(path).read_bytes() for name, path in group.items()}
        identity = self._identity("group", filename)
        if _must_compile() or _has_ir_override(files.get(filename, b"")):
            claim = self._claims.pop(identity, None)
            if not (claim and claim.try_give_up(_OVERRIDDEN)):
                _ENTRIES.note_uncached(_OVERRIDDEN, filename)
            return
        # The time of a kernel that Inductor has written is part of its graph's.
        is_inductors = filename.startswith("triton_") and "torch._inductor" in sys.modules
        self._store(identity, _pack(files), 0 if is_inductors else -1)
        if self._folder is not None and group == self._members:
            self._folder.write_index(group)

    def get_file(self, filename: str) -> str | None:
        if filename in self._members:
            return self._members[filename]
        if _depends_on_override(filename):
            return None
        identity, path = self._identity("file", filename), self._single_path(filename)
        content = _single_files.get(path)
        if content is None or not os.path.exists(path):
            # Only a launcher is compiled. Ranks must not wait for another's autotuning, whose
            # kernels may need them all, nor may it fail where compiling is switched off.
            is_compiled = filename.endswith(".so")
            content = self._get_or_claim(identity) if is_compiled else _ENTRIES.find(identity)
            if content is None:
                self._missed_at = time.monotonic()
                return None
            node_files.write(path, content)
        self._served[identity] = _single_files[path] = content
        return path

    def put(self, data: object, filename: str, binary: bool = True) -> str:
        content = data if isinstance(data, bytes) else str(data).encode()
        if self._folder is not None:
            self._members[filename] = self._folder.write(filename, content)
            return self._members[filename]
        identity, path = self._identity("file", filename), self._single_path(filename)
        if _depends_on_override(filename):
            node_files.write(path := f"{path}.overridden", content)
            return path
        node_files.write(path, content)
        _single_files[path] = content
        # Triton builds a launcher after a hit only if that did not load.
        if (served := self._served.pop(identity, content)) != content:
            _ENTRIES.discard(identity, served)
        self._store(identity, content)
        return path

    def _identity(self, kind: str, filename: str) -> str:
        return f"{kind} {filename}\n{self.key}\n"

    def _single_path(self, filename: str) -> str:
        return f"{node_files.directory()}/triton/{self.key}/{_checked(filename)}"

    def _unfold(self, folder: _Folder, filename: str, files: dict[str, memoryview]) -> bool:
        """Writes a kernel's files, and tells whether they may be served."""
        if _has_ir_override(files.get(filename, b"")):
            return False
        paths = {name: folder.write(name, data) for name, data in files.items()}
        # `triton.compile` has no answer to files that it cannot load, so they are tried here.
        if load := _caller().f_globals.get("CompiledKernel"):
            try:
                load(None, paths, self.key)
            except Exception:
                folder.remove_index()
                return False
        folder.write_index(paths)
        return True

    def _get_or_claim(self, identity: str) -> bytes | None:
        self._claims.pop(identity, None)
        found = _ENTRIES.get_or_claim(identity)
        if isinstance(found, bytes):
            return found
        self._claims[identity] = CallClaim(found, _caller())
        return None

    def _store(self, identity: str, content: bytes, seconds: float = -1) -> None:
        claim = self._claims.pop(identity, None)
        if not (claim and claim.try_put(content, seconds)):
            seconds = 0 if self._missed_at is None else time.monotonic() - self._missed_at
            _ENTRIES.offer(identity, content, seconds)

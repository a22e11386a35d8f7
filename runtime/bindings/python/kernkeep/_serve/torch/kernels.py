"""Inductor's C++ kernels, and its trials of which vector instructions work here.

kernkeep-wrap could keep them, but only after preprocessing PyTorch's headers, at each hit.
"""

from __future__ import annotations

import collections
import contextlib
import ctypes
import functools
import hashlib
import os
import re
import shlex
import sys
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import filelock
import torch
from torch._inductor import codecache, config, cpp_builder, cpu_vec_isa

from ..._errors import NotCachedError
from ..._store import node_files
from ..._store.entries import Entries
from ..host import processor, without_wrapper
from ..patches import Patches, require
from . import NAMESPACE

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from ... import _core

_KERNELS = Entries(NAMESPACE, "kernel")
_TRIALS = Entries(NAMESPACE, "trial")
# A precompiled header takes over 100 MB, and about as long to build as it saves this many kernels.
_KERNELS_WITHOUT_HEADER = 4
_SECONDS_OF_A_HUNG_LOAD = 60  # When Inductor gives up.
_REFUSED = re.compile(r"error: (unrecognized|unknown|unsupported|bad value)|:\d+:\d+: error: ")
_INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)', re.MULTILINE)

_patches = Patches()
require(codecache, "torch_key LOCK_TIMEOUT")
require(cpp_builder, "get_compiler_version_info get_cpp_compiler")
require(cpp_builder.CppBuilder, "build get_command_line get_target_file_path")

graphs_under_way = 0
"""What is built for a graph adds nothing to the time saved, since the graph's time includes it."""

_ready: set[str] = set()
_headers: dict[str, Callable[[], str]] = {}  # By the word that stands for each in commands.
_header_uses: collections.Counter[str] = collections.Counter()
_header_lock = threading.RLock()
_last_failure = threading.local()


def _toolchain() -> str:
    compiler = cpp_builder.get_compiler_version_info(cpp_builder.get_cpp_compiler())
    compiler = re.sub(r"COLLECT_GCC=.*?COLLECT_", "COLLECT_", compiler)  # The name that it ran by.
    return f"PyTorch = {codecache.torch_key().hex()}\ncompiler = {compiler}\n{processor()}"


def _put(claim: _core.Claim, data: bytes) -> None:
    claim.put(data, 0 if graphs_under_way else -1)


def _users_header(builders: Sequence[Any]) -> str | None:
    """A file that the sources include from outside the installation, and that no key covers."""
    words = [word for builder in builders for word in shlex.split(builder.get_command_line())]
    folders = [word[2:] for word in words if word.startswith("-I")]
    for variable in ("CPATH", "CPLUS_INCLUDE_PATH"):
        folders += filter(None, os.environ.get(variable, "").split(":"))
    prefixes = (sys.prefix, sys.base_prefix, *torch.__path__)
    installed = tuple(f"{form(p)}/" for p in prefixes for form in (str, os.path.realpath))
    sources = "".join(Path(word).read_text() for word in words if word.endswith(".cpp"))
    paths = (os.path.join(f, name) for name in _INCLUDE.findall(sources) for f in folders)
    return next((p for p in paths if not p.startswith(installed) and os.path.exists(p)), None)


class _Library:
    """A kernel's file on this node. A mark beside it says that it is whole, and what it is."""

    def __init__(self, lock_path: str, builders: Sequence[Any]) -> None:
        self.path: str = builders[-1].get_target_file_path()
        # The name is Inductor's hash of the sources and the options.
        self.identity = f"library = {os.path.basename(self.path)}\n{_toolchain()}"
        self._mark = Path(f"{self.path}.whole")
        self._builders = builders
        self._lock = filelock.FileLock(lock_path, timeout=codecache.LOCK_TIMEOUT)

    def try_write(self, data: bytes) -> bool:
        """Whether it loads."""
        with self._lock:
            self._mark.unlink(missing_ok=True)
            node_files.write(self.path, data)
            try:
                ctypes.CDLL(self.path)
            except OSError:
                return False
            self._mark.write_text(self.identity)
            return True

    def build(self) -> bytes:
        with self._lock:
            with contextlib.suppress(OSError):
                if self._mark.read_text() == self.identity:
                    return Path(self.path).read_bytes()
            self._mark.unlink(missing_ok=True)
            with without_wrapper():
                for builder in self._builders:
                    builder.build()
            self._mark.write_text(self.identity)
            return Path(self.path).read_bytes()


def _provide(library: _Library) -> None:
    for _ in range(2):  # Another process may have replaced what this one discards.
        found = _KERNELS.get_or_claim(library.identity)
        if not isinstance(found, bytes):
            try:
                _put(found, library.build())
            finally:
                found.release()
            return
        if library.try_write(found):
            return
        _KERNELS.discard(library.identity, found)
    library.build()


@_patches.wrap(codecache, "_worker_compile_cpp", "lock_path cpp_builders")
def _compile(original: Callable[..., None], lock_path: str, builders: Sequence[Any]) -> None:
    path = builders[-1].get_target_file_path()
    if path in _ready and os.path.exists(path):
        return
    if not path.endswith(".so") or config.force_disable_caches:
        with without_wrapper():
            original(lock_path, builders)
    elif header := _users_header(builders):
        _KERNELS.note_uncached("it includes a file of the user's", header)
        with without_wrapper():
            original(lock_path, builders)
    else:
        _provide(_Library(lock_path, builders))
    _ready.add(path)


@_patches.wrap(codecache, "_precompile_header", "header hashable_cmd_line ...")
def _put_header_off(original: Any, header: str, command: str, **options: Any) -> str:
    """Inductor would build it before it knows whether any kernel needs compiling."""
    word = f"kernkeep-header-{hashlib.sha256((header + command).encode()).hexdigest()}"

    def build() -> str:
        if not os.path.exists(path := original(header, command, **options)):
            original.cache_clear()  # The node's directory has vanished since.
            path = original(header, command, **options)
        return str(path)

    _headers[word] = build
    return word


@_patches.wrap(cpp_builder, "run_compile_cmd", "cmd_line cwd")
def _run_compiler(original: Callable[..., None], cmd_line: str, cwd: str) -> None:
    for word in [word for word in list(_headers) if word in cmd_line]:
        with _header_lock:
            _header_uses[word] += 1
            pays = _header_uses[word] > _KERNELS_WITHOUT_HEADER
            header = _headers[word]() if pays else os.devnull
        cmd_line = cmd_line.replace(word, shlex.quote(header))
    try:
        original(cmd_line, cwd)
    except Exception as error:
        _last_failure.text = str(error)
        raise


def _verdict(trial: Callable[[], bool]) -> tuple[bool, bool]:
    """Whether a trial passes, and whether that will last. A lack of memory or of room may not."""
    _last_failure.text = ""
    if trial():
        return True, True
    if _last_failure.text:
        return False, bool(_REFUSED.search(_last_failure.text))
    start = time.monotonic()
    works = trial()  # It has compiled, so this only loads it again.
    return works, works or time.monotonic() - start < _SECONDS_OF_A_HUNG_LOAD


@_patches.wrap(cpu_vec_isa.VecISA, "check_build", "self code")
def _try_instructions(original: Callable[[Any, str], bool], isa: Any, code: str) -> bool:
    """Each trial compiles, and then loads the result in a new process."""
    trial = functools.partial(original, isa, code)
    options = " ".join([isa.build_arch_flags(), *isa.build_macro()])
    loader = [os.environ.get(name, "") for name in ("LD_LIBRARY_PATH", "LD_PRELOAD")]
    with without_wrapper():
        try:
            found = _TRIALS.get_or_claim(f"{options}\nloader = {loader}\n{_toolchain()}{code}")
        except NotCachedError:
            return trial()
        if isinstance(found, bytes):
            return found == b"works"
        try:
            works, lasts = _verdict(trial)
            if lasts:
                _put(found, b"works" if works else b"fails")
            else:
                found.give_up(b"a trial of vector instructions was cut short", b"")
            return works
        finally:
            found.release()


def install(_: list[str] | None) -> None:
    _patches.apply()

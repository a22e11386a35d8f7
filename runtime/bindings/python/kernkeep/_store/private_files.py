"""Files for a tool that wants paths: on this node, for this process, and gone after their use."""

from __future__ import annotations

import atexit
import contextlib
import fcntl
import itertools
import os
import shutil
import tempfile
import weakref
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL
_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW

# This process's directory in each place, by process id and place. It holds a lock on each, by which
# others tell it from the directory of a process that was killed.
_directories: dict[tuple[int, str], str] = {}
_numbers = itertools.count()


def _prefix() -> str:
    # A temporary directory may be on NFS, where one host does not see another's locks.
    return f"kernkeep-files-{os.uname().nodename.replace('/', '_')}-{os.geteuid()}-"


def _sweep(place: str) -> None:
    """Removes the directories of this user's processes that have ended."""
    prefix = _prefix()
    for name in os.listdir(place):
        if not name.startswith(prefix):
            continue
        with contextlib.suppress(OSError):
            descriptor = os.open(f"{place}/{name}", _DIRECTORY)
            try:
                if os.fstat(descriptor).st_uid == os.geteuid():
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(f"{place}/{name}")
            finally:
                os.close(descriptor)


def _remove_directory(owner: int, place: str, directory: str) -> None:
    if owner == os.getpid():
        shutil.rmtree(directory, ignore_errors=True)
        with contextlib.suppress(OSError):
            _sweep(place)  # Forked workers end without running their exit handlers.


def _make_directory(place: str) -> str:
    if os.statvfs(place).f_flag & os.ST_NOEXEC:
        raise PermissionError(f"{place} is mounted noexec")
    _sweep(place)
    while True:
        directory = tempfile.mkdtemp(prefix=_prefix(), dir=place)
        try:
            descriptor = os.open(directory, _DIRECTORY)
        except FileNotFoundError:
            continue
        with contextlib.suppress(OSError):  # Where no one can lock, no one sweeps.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        if os.path.isdir(directory):  # Another process may have swept it before it was locked.
            atexit.register(_remove_directory, os.getpid(), place, directory)
            return directory
        os.close(descriptor)


def _make_folder(place: str) -> str:
    key = (os.getpid(), place)
    name = next(_numbers)
    # Sites remove a user's temporary files at logout, or by age.
    with contextlib.suppress(KeyError, FileNotFoundError):
        os.mkdir(folder := f"{_directories[key]}/{name}", 0o700)
        return folder
    _directories[key] = directory = _make_directory(place)
    os.mkdir(folder := f"{directory}/{name}", 0o700)
    return folder


def _remove_folder(owner: int, folder: str, paths: list[str]) -> None:
    if owner == os.getpid():
        with contextlib.suppress(OSError):
            for path in paths:
                os.unlink(path)
            os.rmdir(folder)


class _Folder:
    """A new directory, which goes with this object."""

    def __init__(self, place: str) -> None:
        self._path = _make_folder(place)
        self._files: list[str] = []
        weakref.finalize(self, _remove_folder, os.getpid(), self._path, self._files)

    def write(self, name: str, data: bytes | memoryview) -> PrivatePath:
        path = f"{self._path}/{name}"
        descriptor = os.open(path, _NEW_FILE, 0o600)
        try:
            self._files.append(path)
            done = os.write(descriptor, data)
            while done < len(data):
                done += os.write(descriptor, memoryview(data)[done:])
        finally:
            os.close(descriptor)
        private = PrivatePath(path)
        private.folder = self
        return private


class PrivatePath(str):
    """The path of a file that stays for as long as this object, or any other of its folder."""

    folder: _Folder

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def _is_half_empty(place: str) -> bool:
    try:
        usage = os.statvfs(place)
    except OSError:
        return False
    return 2 * usage.f_bavail >= usage.f_blocks


def _places() -> Iterator[str]:
    # Memory first: on a cluster, TMPDIR is often on a shared file system. But a container has
    # little of it, and once it is full the host's own shared memory gets SIGBUS.
    memory_first = _is_half_empty("/dev/shm")
    if memory_first:
        yield "/dev/shm"
    if (chosen := os.environ.get("TMPDIR", "")).startswith("/"):
        yield chosen
    yield "/tmp"
    if not memory_first:
        yield "/dev/shm"


def write_files(files: Mapping[str, bytes | memoryview]) -> dict[str, PrivatePath]:
    """Writes files of these names side by side, where they may be loaded as code."""
    for name in files:
        if "/" in name or name in ("", ".", ".."):
            raise ValueError(f"{name!r} is not the name of a file")
    failures = []
    for place in _places():
        try:
            folder = _Folder(place)
            return {name: folder.write(name, data) for name, data in files.items()}
        except OSError as failure:
            failures.append(f"{place}: {failure}")
    raise OSError("there is no place for private files; set TMPDIR\n" + "\n".join(failures))

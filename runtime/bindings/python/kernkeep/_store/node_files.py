"""The files that JITs want: one private directory for the user on each node, which may vanish.

It holds numbered generations. A process uses the latest, and keeps a shared lock on it for life,
since a JIT may come back to a path at any time. Once the latest is too large, new processes begin
the next, and one that is no longer locked is removed.
"""

from __future__ import annotations

import atexit
import contextlib
import fcntl
import os
import shutil
import stat
import tempfile
import time
from typing import NamedTuple

_MOST_BYTES = 10**9
_LARGEST_SHARE = 0.1  # Of its file system.
# Whatever else fills a place comes first: a full /dev/shm kills the host's own users with SIGBUS.
_LEAST_FREE_BYTES = 64 << 20
_SECONDS_BETWEEN_MEASURES = 60
_LOCAL_TYPES = {"ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs", "zfs", "tmpfs", "rootfs", "overlay"}
_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class _Held(NamedTuple):
    """A directory that is open for good, so that no other can get its inode's number."""

    path: str
    status: os.stat_result

    def is_there(self) -> bool:
        try:
            return os.path.samestat(os.stat(self.path), self.status)
        except OSError:
            return False


_held: dict[str | None, _Held] = {}  # By the value of TMPDIR.


def _is_local(place: str) -> bool:
    device = os.stat(place).st_dev
    number = f"{os.major(device)}:{os.minor(device)}"
    with open("/proc/self/mountinfo", errors="replace") as mounts:
        for fields in map(str.split, mounts):
            if fields[2] == number:
                return fields[fields.index("-") + 1] in _LOCAL_TYPES
    return True  # Only local ones, such as a subvolume of Btrfs, have devices that are not listed.


def _can_hold_code(place: str) -> bool:
    try:
        usage = os.statvfs(place)
    except OSError:
        return False
    is_usable = not usage.f_flag & (os.ST_NOEXEC | os.ST_RDONLY)
    return is_usable and usage.f_bavail * usage.f_frsize >= _LEAST_FREE_BYTES


def _make_private(root: str) -> None:
    with contextlib.suppress(FileExistsError):
        os.mkdir(root, 0o700)
    status = os.lstat(root)
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o022:
        raise PermissionError(f"{root} is not yours alone")
    if status.st_mode & 0o077:  # After it vanished, a JIT made it again.
        os.chmod(root, 0o700)


def _bytes_in(folder: str) -> int:
    total = 0
    with contextlib.suppress(OSError), os.scandir(folder) as items:
        for item in items:
            with contextlib.suppress(OSError):
                total += item.stat(follow_symlinks=False).st_blocks * 512
                total += _bytes_in(item.path) if item.is_dir(follow_symlinks=False) else 0
    return total


def _is_full(generation: str) -> bool:
    """The time of the directory itself says when it was last measured."""
    if abs(time.time() - os.stat(generation).st_mtime) < _SECONDS_BETWEEN_MEASURES:
        return False
    os.utime(generation)
    usage = os.statvfs(generation)
    share = _LARGEST_SHARE * usage.f_blocks * usage.f_frsize
    return _bytes_in(generation) > min(_MOST_BYTES, share)


def _remove_unless_held(generation: str) -> None:
    with contextlib.suppress(OSError):
        descriptor = os.open(generation, _DIRECTORY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(generation)
        finally:
            os.close(descriptor)


def _hold(path: str) -> _Held:
    descriptor = os.open(path, _DIRECTORY)
    with contextlib.suppress(OSError):  # Where no one can lock, no one removes.
        fcntl.flock(descriptor, fcntl.LOCK_SH)
    return _Held(path, os.fstat(descriptor))


def _join(root: str) -> _Held:
    while True:
        _make_private(root)
        with contextlib.suppress(FileNotFoundError):  # Another process has just removed it.
            numbers = [int(name) for name in os.listdir(root) if name.isdecimal()]
            latest = max(numbers, default=0)
            if not numbers or _is_full(f"{root}/{latest}"):
                latest += 1
                with contextlib.suppress(FileExistsError):
                    os.mkdir(f"{root}/{latest}", 0o700)
            held = _hold(f"{root}/{latest}")
            for number in set(numbers) - {latest}:
                _remove_unless_held(f"{root}/{number}")
            if held.is_there():
                return held


def _remove_own(owner: int, folder: str) -> None:
    if owner == os.getpid():
        shutil.rmtree(folder, ignore_errors=True)


def _choose(chosen: str | None) -> _Held:
    usual = ["/tmp", "/var/tmp", "/dev/shm"]
    candidates = [os.path.abspath(chosen), *usual] if chosen else usual
    for place in filter(_can_hold_code, candidates):
        with contextlib.suppress(OSError):
            if _is_local(place):
                return _join(f"{place}/kernkeep-{os.geteuid()}")
    # No place suits sharing, so this process has a directory to itself.
    own = tempfile.mkdtemp(prefix="kernkeep-", dir=next(filter(_can_hold_code, candidates), None))
    atexit.register(_remove_own, os.getpid(), own)
    return _join(own)


def directory() -> str:
    """Ask before each compile: if it has vanished, this makes it again. Raises OSError."""
    chosen = os.environ.get("TMPDIR")
    held = _held.get(chosen)
    if held is None or not held.is_there():
        held = _held[chosen] = _choose(chosen)
    return held.path


def write(path: str, data: bytes | memoryview) -> None:
    """Gives `path` these contents, all at once. A file that has them is left as it is."""
    with contextlib.suppress(OSError), open(path, "rb", buffering=0) as file:
        if file.read() == data:
            return
    folder = os.path.dirname(path)
    os.makedirs(folder, 0o700, exist_ok=True)
    # Not in `folder` itself, all of whose files Inductor takes for a kernel's.
    descriptor, temporary = tempfile.mkstemp(prefix=".", dir=os.path.dirname(folder))
    try:
        with open(descriptor, "wb") as target:
            target.write(data)
        os.replace(temporary, path)
    except BaseException:
        os.unlink(temporary)
        raise

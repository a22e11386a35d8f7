"""The cache and the loader, for a project that has its own compiler."""

from __future__ import annotations

from _thread import _local  # threading.local, without the cost of importing threading.
from typing import TYPE_CHECKING, NoReturn

from .. import _core
from .._compile import Kernel, checked_words
from .._runtime import Runtime, native_runtime

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    Bytes = bytes | bytearray | memoryview


class _Producers(_local):
    """The entries whose producers are running on this thread, which the library cannot see."""

    def __init__(self) -> None:
        self.entries: set[tuple[Runtime | None, tuple[bytes, bytes]]] = set()


_producers = _Producers()


def _encoded(text: str | Bytes, name: str) -> bytes:
    if isinstance(text, str):
        return text.encode("utf-8", "surrogatepass")
    if not isinstance(text, bytes | bytearray | memoryview):
        raise TypeError(f"{name} must be str or bytes, not {type(text).__name__}")
    return bytes(text)


def _checked(data: Bytes, name: str) -> Bytes:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise TypeError(f"{name} must be bytes, not {type(data).__name__}")
    return data


def _texts(namespace: str | bytes, identity: str | Bytes) -> tuple[bytes, bytes]:
    return _encoded(namespace, "namespace"), _encoded(identity, "identity")


class Claim:
    """The turn to make one entry, from `get_or_claim`. Others wait until it ends.

    It ends with `put` or `release`, at the end of a `with` block, when it is dropped, or when the
    process dies.
    """

    __module__ = "kernkeep"

    def __init__(self, native: _core.Claim) -> None:
        self._native = native

    def put(self, data: Bytes) -> bytes:
        """Store `data`, and return what everyone gets: it, or the bytes of one who was first.

        Parameters
        ----------
        data : bytes
            The entry.

        Raises
        ------
        ValueError
            If the claim has ended.
        """
        own = bytes(_checked(data, "the entry"))
        first = self._native.put(own)
        return own if first is None else first

    def release(self) -> None:
        """Pass the turn on, unless the claim has ended."""
        self._native.release()

    def __enter__(self) -> Claim:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Claim holds in one process only")


def find(
    namespace: str | bytes, identity: str | Bytes, *, runtime: Runtime | None = None
) -> bytes | None:
    """The bytes stored under this namespace and identity, or None. It never waits.

    Parameters
    ----------
    namespace : str or bytes
        Your compiler and its version, such as "myjit-2.1".
    identity : str or bytes
        Everything else that shapes the bytes, as for `get_or_create`.
    runtime : Runtime, optional
        Used in place of the default one.
    """
    return _core.find_entry(native_runtime(runtime), *_texts(namespace, identity))


def get_or_claim(
    namespace: str | bytes, identity: str | Bytes, *, runtime: Runtime | None = None
) -> bytes | Claim:
    """`get_or_create` in two calls: the stored bytes, or else a Claim on making them.

    It waits and raises in the same way, but a thread never waits for a claim that it took itself.

    Parameters
    ----------
    namespace : str or bytes
        Your compiler and its version, such as "myjit-2.1".
    identity : str or bytes
        Everything else that shapes the bytes, as for `get_or_create`.
    runtime : Runtime, optional
        Used in place of the default one.
    """
    native, texts = native_runtime(runtime), _texts(namespace, identity)
    if (runtime, texts) in _producers.entries:
        name = texts[0].decode(errors="replace")
        raise ValueError(f"the producer of {name!r} asked for the entry that it is producing")
    found = _core.get_or_claim(native, *texts)
    return found if isinstance(found, bytes) else Claim(found)


def get_or_create(
    namespace: str | bytes,
    identity: str | Bytes,
    produce: Callable[[], Bytes],
    *,
    runtime: Runtime | None = None,
) -> bytes:
    """The stored bytes, or else those of `produce()`: made once among all who share the cache.

    Other threads run while it waits for another's `produce`, and Ctrl-C ends the wait. A fault of
    the cache is never an error.

    Parameters
    ----------
    namespace : str or bytes
        Your compiler and its version, such as "myjit-2.1".
    identity : str or bytes
        Everything else that shapes the bytes: source, options and target. Text counts as its UTF-8.
    produce : callable
        Runs on the calling thread. What it raises passes through, and is not remembered.
    runtime : Runtime, optional
        Used in place of the default one.

    Raises
    ------
    NotCachedError
        On a miss when compiling is switched off.
    ValueError
        If `produce` asks for the entry that it is producing.
    """
    if not callable(produce):
        raise TypeError(f"produce must be a function, not {type(produce).__name__}")
    entry = runtime, _texts(namespace, identity)
    found = get_or_claim(*entry[1], runtime=runtime)
    if isinstance(found, bytes):
        return found
    with found:
        try:
            _producers.entries.add(entry)
            made = produce()
        finally:
            _producers.entries.discard(entry)
        return found.put(_checked(made, "the result of produce"))


def load(data: Bytes, entry: str | Iterable[str]) -> Kernel:
    """Load a shared object from any compiler, once in a process for equal bytes.

    Parameters
    ----------
    data : bytes
        The contents of its file.
    entry : str or list of str
        A symbol that it exports, or several.

    Raises
    ------
    Error
        If the bytes are not a whole shared object for this machine, or a library that it needs is
        missing.
    """
    entries = checked_words(entry, "entry")
    if not entries:
        raise ValueError("name at least one entry")
    return Kernel(entries, _core.load_object(bytes(_checked(data, "data")), entries))

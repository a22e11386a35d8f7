"""Kernels and reductions for all the ranks of an mpi4py communicator. See docs/clusters.md."""

from __future__ import annotations

import inspect
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from mpi4py import MPI

from . import _compile, _core, _store
from ._partial import as_results, read_piece, read_placement
from ._runtime import Runtime, native_runtime

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

__all__ = ["Communicator"]

_Result = TypeVar("_Result")


class Communicator:
    """Works on a duplicate of `comm`, so that its messages never meet yours.

    Making one and every method are collective: all ranks call them, in the same order, on one
    thread at a time. A method returns on all ranks or raises the same exception on all, with each
    failing rank, its host and its causes. The Communicator stays usable afterwards.

    Parameters
    ----------
    comm : mpi4py.MPI.Intracomm, optional
        The ranks; by default, all.
    runtime : Runtime, optional
        For the methods that are given none, in place of the default one.
    """

    def __init__(
        self, comm: MPI.Intracomm = MPI.COMM_WORLD, *, runtime: Runtime | None = None
    ) -> None:
        if not MPI.Is_initialized() or MPI.Is_finalized():
            raise ValueError("a Communicator can be made only while MPI is running")
        if isinstance(comm, MPI.Comm) and comm == MPI.COMM_NULL:
            raise ValueError("the communicator is MPI.COMM_NULL")
        if not isinstance(comm, MPI.Comm) or comm.Is_inter():
            raise TypeError(f"comm must be an intracommunicator of mpi4py, not {comm!r}")
        self._native: _core.Communicator | None = _core.Communicator(comm.Dup())
        self._runtime = runtime
        self.together(lambda: native_runtime(runtime))

    def free(self) -> None:
        """Free the duplicate now. So do the end of a `with` block and dropping the object."""
        self._native = None

    def __enter__(self) -> Communicator:
        return self

    def __exit__(self, *_: object) -> None:
        self.free()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Communicator holds in one process only")

    @contextmanager
    def _setting_up(self) -> Iterator[_core.Communicator]:
        """If the block raises, the other ranks get the same exception from their next call."""
        native = self._native
        if native is None:
            raise ValueError("the Communicator has been freed")
        try:
            yield native
        except Exception as failure:
            native.together(failure)
        except BaseException as ending:  # Such as SystemExit, which must still end this rank.
            with suppress(Exception):
                native.together(ending)
            raise

    def _with_runtime(self, keywords: dict[str, Any]) -> dict[str, Any]:
        return keywords | {"runtime": keywords.get("runtime") or self._runtime}

    def reduce(
        self,
        a: Any,
        op: Any,
        axis: int | Sequence[int] | None = None,
        *,
        offsets: int | Sequence[int] | None = None,
        shape: int | Sequence[int] | None = None,
        **keywords: Any,
    ) -> Any:
        """`kernkeep.reduce` of the array of which each rank has the piece `a`.

        Every rank gets the whole result, with the same bits.

        Parameters
        ----------
        a : array_like or Expression
            This rank's piece.
        op : str or Reducer, or a list of those
            Mergeable operations.
        axis : int or tuple of int, optional
            As for `kernkeep.reduce`.
        offsets, shape : tuple of int, optional
            Where the piece's first element lies, and the shape of the whole. The pieces may then be
            any blocks, or empty, but must not overlap or leave a gap. Without them, the pieces are
            joined in rank order along the first reduced axis, or if all axes are reduced, have any
            shapes.
        **keywords : optional
            Those of `kernkeep.reduce`, but for `out`.
        """
        with self._setting_up() as native:
            piece = read_piece(a, op, axis, self._with_runtime(keywords))
            placement = read_placement(offsets, shape)
        return as_results(op, native.reduce(piece, placement))

    def prepare(
        self, a: Any, op: Any, axis: int | Sequence[int] | None = None, **keywords: Any
    ) -> None:
        """Load the kernels that this rank's own `kernkeep.reduce` of these arguments will need.

        One rank reads the cache or compiles, and the others get the bytes in messages.
        """
        with self._setting_up() as native:
            piece = _core.Call(a=a, op=op, axis=axis, **self._with_runtime(keywords))
        native.prepare(piece)

    def compile(
        self,
        source: str,
        entry: str | Iterable[str],
        *,
        runtime: Runtime | None = None,
        **keywords: Any,
    ) -> _compile.Kernel:
        """`kernkeep.compile`, done in the same way. The ranks may ask for different kernels."""
        with self._setting_up() as native:
            own = native_runtime(runtime or self._runtime)
            call = inspect.signature(_compile.compile).bind(source, entry, **keywords)
            call.apply_defaults()
            recipe, entries = _compile.read_recipe(call.arguments, own)
        return _compile.Kernel(entries, native.compile(own, recipe, entries))

    def get_or_create(
        self,
        namespace: str | bytes,
        identity: str | _store.Bytes,
        produce: Callable[[], _store.Bytes],
        *,
        runtime: Runtime | None = None,
    ) -> bytes:
        """`kernkeep.get_or_create`, done in the same way. `produce` must not be collective."""
        with self._setting_up() as native:
            if not callable(produce):
                raise TypeError(f"produce must be a function, not {type(produce).__name__}")
            own = native_runtime(runtime or self._runtime)
            name, text = _store._texts(namespace, identity)
        return native.get_or_create(
            own, name, text, lambda: bytes(_store._checked(produce(), "the result of produce"))
        )

    def together(self, work: Callable[[], _Result]) -> _Result:
        """Return `work()`, which must not be collective. If it raises on any rank, all raise."""
        with self._setting_up() as native:
            result = work()
        native.together(None)
        return result

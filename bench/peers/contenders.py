"""Those who compete.

Each takes a Case, does any set-up, and returns a callable that computes the result, or None if it
has no way to.
"""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import kernkeep as kk
import numba as nb
import numpy as np
from numba_loops import FOLDS, columns, gather_gufunc, loops
from scipy import sparse
from workloads import Array, Case, Fn, Q

Job = Callable[[], Any] | None


def numba_fused(c: Case) -> Job:
    """Hand-written loops that read each value in place."""
    if not c.has_loops:
        return None
    if c.mesh:
        args = np.atleast_2d(c.data), *c.mesh, np.diff(c.mesh[0]).max()
        return lambda: loops(c.op)[2](*args).reshape(c.data.shape)
    if c.data.ndim == 2 and c.axis == 0:
        run = columns(c.op) if c.op in FOLDS else None
        return run and partial(run, c.data, nb.get_num_threads())
    return None if c.op == "argmax" else partial(loops(c.op)[c.data.ndim - 1], c.data)


def numba_gather(c: Case) -> Job:
    """The strategy uxarray uses: threads split the leading axes only."""
    return partial(gather_gufunc(c.op), c.data, *c.mesh) if c.mesh else None


def numpy_plain(c: Case) -> Job:
    """NumPy reductions; on a mesh, take() followed by ufunc.reduceat()."""
    if not c.mesh:
        kwargs = {"dtype": np.float64} if c.cast else {}
        return partial(getattr(np, c.op), c.data, axis=c.axis, **kwargs)
    (offsets, ix), counts = c.mesh, np.diff(c.mesh[0])
    add, low, high = (
        partial(u.reduceat, indices=offsets[:-1], axis=-1) for u in (np.add, np.minimum, np.maximum)
    )

    def var(g: Array) -> Any:
        return add((g - np.repeat(add(g) / counts, counts, -1)) ** 2) / counts

    ops: dict[str, Fn] = {"sum": add, "min": low, "max": high, "var": var}
    ops |= {"mean": lambda g: add(g) / counts, "ptp": lambda g: high(g) - low(g)}
    ops |= {"std": lambda g: np.sqrt(var(g))}
    return (lambda: ops[c.op](c.data.take(ix, -1))) if c.op in ops else None


def nan_library(module: str, c: Case) -> Job:
    """bottleneck and numbagg, which mostly offer NaN-skipping forms only."""
    if c.mesh or c.data.dtype == bool:
        return None
    lib = importlib.import_module(module)
    fn = getattr(lib, c.op, None) or getattr(lib, "nan" + c.op)
    kwargs = {"ddof": 0} if c.op.endswith(("var", "std")) else {}
    return partial(fn, c.data, axis=c.axis, **kwargs)


def scipy_sparse(c: Case) -> Job:
    """A prebuilt weight matrix: 32-bit indices, sums in the dtype of the data."""
    if not c.mesh or c.op not in ("sum", "mean"):
        return None
    (offsets, ix), counts = (a.astype(np.int32) for a in c.mesh), np.diff(c.mesh[0])
    weights = np.repeat(1 / counts, counts) if c.op == "mean" else np.ones(len(ix))
    matrix = sparse.csr_array((weights.astype(c.data.dtype), ix, offsets))
    return lambda: (matrix @ c.data.T).T


def kernkeep(c: Case) -> Job:
    """Groups is set-up, like SciPy's matrix."""
    fn = getattr(kk.Groups(*c.mesh) if c.mesh else kk, c.op)
    args = (c.data, Q) if c.op == "percentile" else (c.data,)
    return partial(fn, *args, axis=c.axis, **({"dtype": np.float64} if c.cast else {}))


CONTENDERS: dict[str, Callable[[Case], Job]] = {
    "numpy": numpy_plain,
    "bottleneck": partial(nan_library, "bottleneck"),
    "numbagg": partial(nan_library, "numbagg"),
    "scipy": scipy_sparse,
    "numba-gather": numba_gather,
    "numba-fused": numba_fused,
    "kernkeep": kernkeep,
}
THREADED = {"numbagg", "numba-gather", "numba-fused", "kernkeep"}

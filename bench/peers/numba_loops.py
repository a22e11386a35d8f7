"""Hand-written Numba: what a careful user writes who has no library to call.

A reducer reads x[lo:hi], or x[ix[lo:hi]] when ix is given, with w as scratch. Sums are float64 and
may be reordered so that they vectorise.
"""

from functools import cache, partial
from typing import Any

import numba as nb
import numpy as np
from workloads import Array, Fn, Q

FASTMATH = {"reassoc", "nsz", "contract"}
jit: Fn = partial(nb.njit, fastmath=FASTMATH, error_model="numpy")
inline: Fn = partial(jit, forceinline=True)
U: Fn = np.uint64  # unsigned indices skip the negative-index check
Signed: Fn = np.int64


@cache
def reducer(op: str) -> Any:
    """Compile-time specialisation of one window reduction."""
    skip_nan, spread = op.startswith("nan"), op.endswith(("var", "std"))
    q = Q / 100 if op == "percentile" else 0.5
    root = op.endswith("std")
    at = inline(lambda x, ix, j: x[j] if ix is None else x[U(ix[j])])

    def moment(x: Array, ix: Any, lo: int, hi: int, _w: Array) -> Any:
        total, count = 0.0, 0
        for j in range(U(lo), U(hi)):
            keep = not (skip_nan and np.isnan(at(x, ix, j)))
            total += at(x, ix, j) if keep else 0.0
            count += keep
        if not spread:
            return total if op == "sum" else total / count
        mean, total = total / count, 0.0
        for j in range(U(lo), U(hi)):
            d = at(x, ix, j) - mean
            total += 0.0 if skip_nan and np.isnan(d) else d * d
        return np.sqrt(total / count) if root else total / count

    def extreme(x: Array, ix: Any, lo: int, hi: int, _w: Array) -> Any:
        low = high = at(x, ix, U(lo))
        nan = False
        for j in range(U(lo), U(hi)):
            v = at(x, ix, j)
            low, high, nan = min(low, v), max(high, v), nan | np.isnan(v)
        result = low if op == "min" else high if op == "max" else high - low
        return np.nan if nan else result

    def rank(x: Array, ix: Any, lo: int, hi: int, w: Array) -> Any:
        n, nan = hi - lo, False
        for j in range(n):
            w[j] = at(x, ix, U(lo + j))
            nan |= np.isnan(w[j])
        k, left, right = int(q * (n - 1)), 0, n - 1
        while left < right and not nan:  # branch-free quickselect; slow on ties
            pivot, w[k], s = w[k], w[right], U(left)
            for j in range(U(left), U(right)):
                v = w[j]
                w[j], w[s] = w[s], v
                s += U(v < pivot)
            w[right], w[s], m = w[s], pivot, Signed(s)
            left, right = (m + 1 if m <= k else left), (m - 1 if m >= k else right)
        above = w[min(k + 1, n - 1)]
        for j in range(k + 2, n):
            above = min(above, w[j])
        return np.nan if nan else w[k] + (above - w[k]) * (q * (n - 1) - k)

    kinds = dict.fromkeys(("min", "max", "ptp"), extreme)
    return inline((kinds | {"median": rank, "percentile": rank}).get(op, moment))


@cache
def loops(op: str) -> tuple[Fn, Fn, Fn]:
    """Drivers for whole vectors, matrix rows and CSR windows."""
    f = reducer(op)

    def rows(a: Array) -> Array:
        (m, n), out = a.shape, np.empty(len(a))
        for p in nb.prange(16):
            w = np.empty(n, a.dtype)
            for i in range(p * m // 16, (p + 1) * m // 16):
                out[i] = f(a[i], None, 0, n, w)
        return out

    def windows(a: Array, offsets: Array, ix: Array, widest: int) -> Array:
        m, out = len(offsets) - 1, np.empty(a.shape)
        for p in nb.prange(16):
            w = np.empty(widest, a.dtype)
            for t in range(len(a)):
                x, y = a[t], out[t]
                for i in range(p * m // 16, (p + 1) * m // 16):
                    y[i] = f(x, ix, offsets[i], offsets[i + 1], w)
        return out

    whole = jit(lambda a: f(a, None, 0, len(a), np.empty_like(a)))
    return whole, jit(rows, parallel=True), jit(windows, parallel=True)


# One step down a column: state (s, t), value x, row i. "var" is Welford's update.
FOLDS: dict[str, Fn] = {
    "sum": lambda s, t, x, i: (s + x, t),
    "min": lambda s, t, x, i: (np.minimum(s, x), t),
    "argmax": lambda s, t, x, i: (max(s, x), i if x > s else t),
    "nanmean": lambda s, t, x, i: (s + (0 if np.isnan(x) else x), t + 1 - np.isnan(x)),
    "var": lambda s, t, x, i: (s + (x - t) ** 2 * (i / (i + 1)), t + (x - t) / (i + 1)),
}


@cache
def columns(op: str) -> Any:
    """Sweep a matrix in memory order, each thread owning a band of columns."""
    start, step = {"min": np.inf, "argmax": -np.inf}.get(op, 0.0), inline(FOLDS[op])
    index, mean, var = op == "argmax", op == "nanmean", op == "var"

    def run(a: Array, parts: int) -> Array:
        (m, n), out = a.shape, np.empty(a.shape[1])
        for p in nb.prange(parts):
            lo, hi = p * n // parts, (p + 1) * n // parts
            s, t = np.full(hi - lo, start), np.zeros(hi - lo)
            for i in range(m):
                row = a[i][lo:hi]
                for j in range(len(row)):
                    s[j], t[j] = step(s[j], t[j], row[j], float(i))
            out[lo:hi] = t if index else s / t if mean else s / m if var else s
        return out

    return jit(run, parallel=True, fastmath=FASTMATH | {"arcp"})


@cache
def gather_gufunc(op: str) -> Any:
    """Copy each window to a buffer and call NumPy's reduction on it."""
    fn = getattr(np, op)
    f = nb.njit((lambda w: fn(w, Q)) if op == "percentile" else (lambda w: fn(w)))

    def kernel(x: Array, offsets: Array, ix: Array, out: Array) -> None:
        w = np.empty((offsets[1:] - offsets[:-1]).max())
        for i in range(len(x)):
            lo, n = offsets[i], offsets[i + 1] - offsets[i]
            for j in range(n):
                w[j] = x[ix[lo + j]]
            out[i] = f(w[:n])

    types = [f"void({t}[:], i8[:], i8[:], f8[:])" for t in ("f4", "f8")]
    return nb.guvectorize(types, "(n),(m),(k)->(n)", target="parallel")(kernel)

"""The fixed, seeded table of reduction workloads.

A workload is named op/dtype/layout/axisN, or op/dtype/[STEPSx]CELLS/kNEIGHBOURS[/shuffled][/dry]
for CSR neighbour lists on a sphere, or op/dtype/ocean/lists for a real mesh. "cast" is int64 data
reduced as float64; "dry" data is 90% zeros, like rainfall. Inputs to nan* operations hold 5% NaN
and the rest none, so that NaN-skipping libraries can compete.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, spatial

Array = NDArray[Any]
Fn = Callable[..., Any]

SYNTHETIC = """
sum/f4/32Ki/axis0 sum/i4/32Ki/axis0 var/f8/32Ki/axis0 min/f4/32Ki/axis0
argmax/f4/32Ki/axis0 nanmean/f8/32Ki/axis0 median/f8/32Ki/axis0
sum/f4/square/axis0 sum/f4/square/axis1 mean/f8/square/axis1 min/i4/square/axis0
var/f8/square/axis0 var/f8/square/axis1 argmax/f4/square/axis0
nanmean/f4/square/axis0 nanstd/f8/square/axis1 median/f4/square/axis1
sum/f8/short/axis1 min/f4/short/axis1 var/f8/short/axis1 median/f4/short/axis1
sum/f4/sliced/axis0 mean/f8/sliced/axis1 sum/i8/cast/axis1 var/i8/cast/axis0
mean/f8/40000/k7 mean/f8/160000/k30 mean/f8/160000/k30/shuffled sum/f8/160000/k120
min/f4/160000/k30 ptp/f8/160000/k7 std/f8/160000/k30
median/f8/160000/k7 median/f8/40000/k120 percentile/f8/40000/k30
mean/f4/24x40000/k30 mean/f8/24x160000/k7 mean/f8/24x160000/k7/shuffled
max/f4/24x40000/k30 var/f8/24x40000/k30 median/f4/24x40000/k7
median/f4/40000/k30/dry
""".split()  # noqa: SIM905
NINE = ("mean", "sum", "min", "max", "ptp", "std", "var", "median", "percentile")
OCEAN_DATA = Path(__file__).resolve().parents[3] / "shared/data/ocean"
OCEAN = [f"{op}/f8/ocean/lists" for op in NINE] if OCEAN_DATA.is_dir() else []
SHAPES = {"32Ki": (32768,), "short": (1_000_000, 8)}  # any other is 4096 x 4096
Q = 90.0  # the percentile taken


@dataclass(frozen=True)
class Case:
    """Reduce `data` along `axis`, or its last axis over the rows of `mesh`."""

    op: str
    data: Array
    axis: int = -1
    cast: bool = False
    mesh: tuple[Array, Array] | None = None  # int64 (offsets, indices)


@lru_cache(maxsize=2)
def sphere_mesh(cells: int, k: int, shuffled: bool) -> tuple[Array, Array]:
    """About k neighbours (self included) per point of a Fibonacci sphere."""
    i = np.arange(cells)
    z, lon = 1 - (2 * i + 1) / cells, i * np.pi * (3 - 5**0.5)
    xyz = np.c_[np.sqrt(1 - z * z) * np.cos(lon), np.sqrt(1 - z * z) * np.sin(lon), z]
    order = np.random.default_rng(1).permutation(cells)
    tree = spatial.KDTree(xyz[order if shuffled else spatial.KDTree(xyz).indices])
    a, b = tree.query_pairs(2 * (k / cells) ** 0.5, output_type="ndarray").T
    rows, cols = np.r_[a, b, i], np.r_[b, a, i]
    graph = sparse.csr_array((np.ones(rows.size, bool), (rows, cols)))
    return graph.indptr.astype(np.int64), graph.indices.astype(np.int64)


def make_case(name: str) -> Case:
    """Build the inputs that a workload name describes."""
    op, dtype, layout, where, *flags = name.split("/")
    if layout == "ocean":
        names = ("temperature", "offsets", "indices")
        field, offsets, indices = (np.load(OCEAN_DATA / f"{name}.npy") for name in names)
        return Case(op, field.astype(dtype), mesh=(offsets, indices))
    rng = np.random.default_rng(0)
    if where.startswith("k"):
        shape = tuple(map(int, layout.split("x")))
        mesh = sphere_mesh(shape[-1], int(where[1:]), "shuffled" in flags)
        field = rng.uniform(200, 320, shape).astype(dtype)
        if "dry" in flags:
            field[rng.random(shape) < 0.9] = 0
        return Case(op, field, mesh=mesh)
    data = rng.uniform(200, 320, SHAPES.get(layout, (4096, 4096))).astype(dtype)
    if op.startswith("nan"):
        data[rng.random(data.shape) < 0.05] = np.nan
    view = data[::2, 1::3] if layout == "sliced" else data
    return Case(op, view, int(where[-1]), layout == "cast")


def error(c: Case, result: Any) -> float:
    """Largest relative error against NumPy in float64 (sampled on a mesh)."""
    fn = partial(np.percentile, q=Q) if c.op == "percentile" else getattr(np, c.op)
    data = c.data.astype(np.float64)
    if c.mesh:
        (offsets, ix), cells = c.mesh, range(0, data.shape[-1], 397)
        windows = (data[..., ix[offsets[i] : offsets[i + 1]]] for i in cells)
        want, result = np.array([fn(w, axis=-1) for w in windows]).T, result[..., cells]
    else:
        want = fn(data, axis=c.axis)
    return float(np.max(np.abs(result - want) / np.maximum(np.abs(want), 1)))

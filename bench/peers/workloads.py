"""The fixed, seeded table of reduction workloads.

A workload is named op/dtype/layout/axisN, or op/dtype/[STEPSx]CELLS/kNEIGHBOURS[/shuffled][/dry]
for CSR neighbour lists on a sphere, or op/dtype/ocean/lists for a real mesh. "cast" is int64 data
reduced as float64; "dry" data is 90% zeros, like rainfall. Inputs to nan* operations hold 5% NaN
and the rest none, so that NaN-skipping libraries can compete. A layout is a name, or a shape such
as 400000x13; booleans are true half of the time.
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
# Few columns, middle axes, booleans and tiny inputs. Only the libraries compete in these.
SHAPES = """
sum/f8/3000000x3/axis0 nanstd/f4/1000000x7/axis0 max/f8/2000000x2/axis0 sum/f8/400000x13/axis0
mean/f4/200x50x1000/axis1 sum/f8/100000x20x4/axis1 sum/b1/20000000/axis0 any/b1/20000000/axis0
nanmean/f8/100/axis0 nanmax/f8/10x10/axis1
""".split()  # noqa: SIM905
NINE = ("mean", "sum", "min", "max", "ptp", "std", "var", "median", "percentile")
OCEAN_DATA = Path(__file__).resolve().parents[3] / "shared/data/ocean"
OCEAN = [f"{op}/f8/ocean/lists" for op in NINE] if OCEAN_DATA.is_dir() else []
LAYOUTS = {"32Ki": (32768,), "short": (1_000_000, 8)}  # any other name is 4096 x 4096
Q = 90.0  # the percentile taken


@dataclass(frozen=True)
class Case:
    """Reduce `data` along `axis`, or its last axis over the rows of `mesh`."""

    op: str
    data: Array
    axis: int = -1
    cast: bool = False
    mesh: tuple[Array, Array] | None = None  # int64 (offsets, indices)
    has_loops: bool = True  # Whether numba_loops.py was written for it.

    @property
    def tolerance(self) -> float:
        """The libraries add a million float32 in that type, and should still compete."""
        return 1e-4 if self.has_loops else 1e-3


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
    named = not layout.replace("x", "").isdigit()
    shape = LAYOUTS.get(layout, (4096, 4096)) if named else tuple(map(int, layout.split("x")))
    data: Array = rng.uniform(200, 320, shape) if named else rng.random(shape)
    data = data < 0.5 if dtype == "b1" else data.astype(dtype)
    if op.startswith("nan"):
        data[rng.random(data.shape) < 0.05] = np.nan
    view = data[::2, 1::3] if layout == "sliced" else data
    return Case(op, view, int(where[-1]), layout == "cast", has_loops=named)


def checker(c: Case) -> Callable[[Any], float]:
    """Gives a result's largest relative error against NumPy in float64 (sampled on a mesh)."""
    fn = partial(np.percentile, q=Q) if c.op == "percentile" else getattr(np, c.op)
    data = c.data.astype(np.float64)
    if not c.mesh:
        return partial(error, fn(data, axis=c.axis))
    (offsets, ix), cells = c.mesh, range(0, data.shape[-1], 397)
    windows = (data[..., ix[offsets[i] : offsets[i + 1]]] for i in cells)
    want = np.array([fn(w, axis=-1) for w in windows]).T
    return lambda result: error(want, result[..., cells])


def error(want: Any, result: Any) -> float:
    return float(
        np.max(np.abs(np.asarray(result, np.float64) - want) / np.maximum(np.abs(want), 1))
    )

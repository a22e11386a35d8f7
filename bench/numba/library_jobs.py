"""Small jobs of libraries that use Numba, none of which knows of kernkeep.

It runs the one that its argument names, and prints a digest of the results.
"""

import hashlib
import sys
from typing import Any

import numpy as np

random = np.random.default_rng(0)


def numbagg_job() -> list[Any]:
    import numbagg

    a, labels = random.normal(size=(50, 1000)), random.integers(12, size=1000)
    return [
        numbagg.nanmean(a, axis=1),
        numbagg.nanstd(a, axis=1),
        numbagg.move_mean(a, window=9),
        numbagg.move_exp_nanmean(a, alpha=0.1),
        numbagg.group_nanmean(a, labels, axis=1),
        numbagg.ffill(a),
    ]


def numbagg_quantile_job() -> list[Any]:
    """The same, and a function that takes longer to compile than all of those."""
    import numbagg

    return [*numbagg_job(), numbagg.nanquantile(random.normal(size=(50, 1000)), 0.9, axis=1)]


def stumpy_job() -> list[Any]:
    import stumpy

    return [stumpy.stump(random.normal(size=1000), 50).astype(float)]


def uxarray_job() -> list[Any]:
    import uxarray

    grid = uxarray.Grid.from_structured(
        lon=np.arange(-175.0, 180, 10), lat=np.arange(-75.0, 80, 10)
    )
    values = uxarray.UxDataArray(random.normal(size=grid.n_face), dims="n_face", uxgrid=grid)
    results = [grid.face_areas, grid.face_face_connectivity, values.integrate()]
    return [result.values for result in results]


def umap_job() -> list[Any]:
    import umap

    return [umap.UMAP(n_epochs=20, random_state=0).fit_transform(random.normal(size=(500, 10)))]


JOBS = {
    "numbagg": numbagg_job,
    "numbagg-quantile": numbagg_quantile_job,
    "stumpy": stumpy_job,
    "uxarray": uxarray_job,
    "umap": umap_job,
}

if __name__ == "__main__":
    print(hashlib.sha256(b"".join(each.tobytes() for each in JOBS[sys.argv[1]]())).hexdigest())

import pickle

import dask
import dask.array as da
import kernkeep as kk
import numpy as np
import pandas as pd
import pytest
from checks import assert_same
from conftest import ROOT

PANDAS_NAMES = ("sum", "mean", "std", "min", "max", "median")
FUSED = ["nanmean", "nanstd", "nanargmax"]


@pytest.mark.parametrize(("size", "center"), [(5, False), (30, True), (901, True), (None, False)])
def test_the_ocean_has_the_statistics_that_pandas_finds(size, center):
    path = ROOT.parent / "shared/data/ocean/temperature_nan.npy"
    if not path.exists():
        pytest.skip(f"{path} is absent")
    field = np.load(path).astype(np.float64)
    table = pd.DataFrame(field.T)
    theirs = table.expanding(3) if size is None else table.rolling(size, 3, center=center)
    ops = [f"nan{name}" for name in PANDAS_NAMES] + ["nanquantile"]
    *ours, upper = kk.Windows(size, center=center).reduce(field, ops, min_count=3, ddof=1, q=0.9)
    for name, result in zip(PANDAS_NAMES, ours, strict=True):
        # pandas subtracts as it goes, which leaves noise in a deviation.
        assert_same(result, getattr(theirs, name)().to_numpy().T, rtol=1e-9, atol=1e-6)
    assert_same(upper, theirs.quantile(0.9).to_numpy().T, rtol=1e-12, atol=1e-14)


def test_a_method_is_reduce_with_windows():
    a = np.array([[1.0, 2.0, 4.0], [8.0, 16.0, 32.0]])
    windows = pickle.loads(pickle.dumps(kk.Windows(3, center=True)))
    assert repr(windows) == "kernkeep.Windows(3, center=True)"
    assert_same(windows.sum(a), np.array([[3.0, 7, 6], [24, 56, 48]]))
    assert_same(kk.sum(a, 0, windows=kk.Windows()), a.cumsum(0))
    assert kk.Windows(10**30).sum(a, out=a) is a
    assert a.tolist() == [[1, 3, 7], [8, 24, 56]]


def test_masks_weights_and_expressions_apply():
    x, keep = np.array([1.0, 2.0, 4.0, 8.0]), np.array([True, False, True, True])
    squares = kk.expression("x * x", x=x)
    result = kk.Windows(2).mean(squares, where=keep, weights=np.array([1.0, 1, 1, 3]))
    assert result.tolist() == [1, 1, 16, 52]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: kk.Windows(0), ValueError, "at least 1, not 0"),
        (lambda: kk.Windows(2.5), TypeError, "integer, not 2.5"),
        (lambda: kk.Windows(center=True), ValueError, "need a size"),
        (lambda: kk.Windows(2).sum(np.eye(2), axis=(0, 1)), ValueError, "one axis, not 2"),
        (lambda: kk.sum([1], windows=2), TypeError, "kernkeep.Windows, not int"),
        (lambda: kk.sum([1], windows=kk.Windows(), groups=kk.Groups([0, 1])), ValueError, "groups"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("chunks", [(40, 1, 2, 0, 3, 54), (7,) * 14 + (2,), (100,)])
@pytest.mark.parametrize(
    "windows", [kk.Windows(9), kk.Windows(24, center=True), kk.Windows(500), kk.Windows()], ids=repr
)
def test_dask_matches_memory_for_uneven_chunks(windows, chunks):
    rng = np.random.default_rng(0)
    a = np.where(rng.random((100, 40)) < 0.2, np.nan, rng.normal(size=(100, 40)))
    lazy = da.from_array(a, chunks=(chunks, 20))
    for ops in (FUSED, ["nanquantile"]):
        options = {"axis": 0, "fill": -1, "min_count": 2, "q": [0.2, 0.5]}
        results = dask.compute(*windows.reduce(lazy, ops, **options))
        for got, want in zip(results, windows.reduce(a, ops, **options), strict=True):
            assert_same(got, want, rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("windows", [kk.Windows(3), kk.Windows()])
def test_dask_keeps_every_axis_of_q(windows):
    line, q = np.arange(6.0), [[0.1, 0.2], [0.5, 0.6]]
    lazy = windows.quantile(da.from_array(line, chunks=2), q)
    assert_same(lazy.compute(), windows.quantile(line, q))


def test_dask_broadcasts_masks_and_weights():
    rng = np.random.default_rng(1)
    a, weights = rng.normal(size=(3, 50)), rng.random(50)
    keep = np.array([[True], [False], [True]])
    for windows in (kk.Windows(4), kk.Windows()):
        got = windows.mean(da.from_array(a, chunks=(2, 7)), where=keep, weights=weights)
        assert_same(got.compute(), windows.mean(a, where=keep, weights=weights), rtol=1e-12)


@pytest.mark.parametrize("windows", [kk.Windows(9), kk.Windows()], ids=repr)
def test_dask_keeps_the_axis_in_chunks(windows):
    assert windows.sum(da.ones(1000, chunks=100)).chunks == ((100,) * 10,)


@pytest.mark.parametrize("center", [False, True])
def test_dask_refuses_no_window_that_only_its_margins_leave_empty(center):
    a = np.array([1, 2, np.nan, 4, np.nan, 6, 7, 8.0])
    windows = kk.Windows(3, center=center)
    for chunks in (3, 4):
        assert_same(windows.nanargmax(da.from_array(a, chunks)).compute(), windows.nanargmax(a))


@pytest.mark.parametrize(
    ("windows", "op"), [(kk.Windows(9), "mean"), (kk.Windows(), "mean"), (kk.Windows(), "median")]
)
def test_a_graph_prepares_its_kernels_though_the_other_axis_has_unknown_chunks(windows, op):
    runtime = kk.Runtime()

    def kernels():
        return runtime.stats().compiles + runtime.stats().hits

    a = np.random.default_rng(2).random((60, 600))
    columns = da.from_array(a, chunks=(30, 300))[:, da.ones(600, chunks=300) > 0]
    lazy = windows.reduce(columns.map_blocks(np.ascontiguousarray), op, 0, runtime=runtime)
    prepared = kernels()
    result = lazy.compute()
    assert kernels() == prepared
    assert_same(result, windows.reduce(a, op, 0), rtol=1e-12)


def test_the_graph_of_a_running_total_has_as_many_layers_for_any_number_of_chunks():
    few, many = (kk.Windows().sum(da.ones(count, chunks=1)) for count in (10, 100))
    assert len(many.dask.layers) == len(few.dask.layers)
    assert len(many.dask) <= 10 * len(few.dask)
    # Dask's ordering takes time by the square of the tasks that have no inputs.
    assert sum(not inputs for inputs in many.dask.get_all_dependencies().values()) == 100
    assert_same(many.compute(scheduler="synchronous"), np.arange(1.0, 101))

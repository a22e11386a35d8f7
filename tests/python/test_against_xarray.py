"""The accessor beside xarray itself, on objects and calls that are drawn from a seed."""

import operator
import warnings

import dask
import kernkeep.xarray  # noqa: F401
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import FULL
from xarray.groupers import BinGrouper, TimeResampler

# Each operation and type needs kernels of its own, so the short form has few.
OPERATIONS = ["mean", "std", "max", "quantile"]
if FULL:
    OPERATIONS += ["sum", "prod", "var", "min", "median", "count"]
SEEDS = range(90 if FULL else 10)


@pytest.fixture(autouse=True)
def plain_xarray():
    """With its accelerators, xarray's own types and order of dimensions vary."""
    options = {"use_flox": False, "use_numbagg": False, "use_bottleneck": False}
    with xr.set_options(**options), dask.config.set(scheduler="sync"), warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # NumPy's, about slices of NaN.
        yield


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def some_of(rng, dims, least=1):
    return [str(dim) for dim in rng.permutation(list(dims))[: rng.integers(least, len(dims) + 1)]]


def draw_array(rng, sizes, dims, name):
    values = rng.normal(size=[sizes[dim] for dim in dims])
    values[rng.random(values.shape) < pick(rng, [0, 0.2, 0.8])] = np.nan
    return xr.DataArray(values, dims=dims, name=name, attrs={"units": f"of {name}"})


def draw_object(rng):
    """A DataArray or a Dataset with `time` and up to two more dimensions, in any order."""
    sizes = {"time": int(rng.integers(4, 12)), "y": int(rng.integers(1, 5)), "x": 3}
    dims = [str(dim) for dim in rng.permutation(["time", *some_of(rng, ["y", "x"], least=0)])]
    obj = draw_array(rng, sizes, dims, "a")
    if rng.random() < 0.4:
        other = draw_array(rng, sizes, some_of(rng, dims), "b")
        obj = xr.Dataset({"a": obj, "b": other}, attrs={"title": "both"})
    calendar = pick(rng, ["standard", "standard", "noleap", "360_day"])
    times = xr.date_range("2001-01-20", periods=sizes["time"], freq="17D", calendar=calendar)
    obj = obj.assign_coords(
        time=("time", times, {"axis": "T"}),
        kind=("time", rng.choice(["wet", "dry", "icy"], sizes["time"]), {"long_name": "Kind"}),
        height=2.0,
    )
    if "y" in dims:  # x has no coordinate.
        zones = rng.choice([1.5, 2.5, np.nan], (sizes["y"], sizes["time"]))
        zones[0, 0] = 1.5
        obj = obj.assign_coords(y=np.arange(sizes["y"]) * 10.0, zone=(("y", "time"), zones))
    return obj


def draw_call(rng):
    name = pick(rng, OPERATIONS)
    keywords = {"keep_attrs": pick(rng, [None, None, False])}
    if name != "count":
        keywords["skipna"] = pick(rng, [None, None, False])
    if name in ("std", "var"):
        keywords["ddof"] = pick(rng, [0, 1])
    if name == "quantile":
        keywords["q"] = pick(rng, [0.3, [0.1, 0.75]])
        del keywords["keep_attrs"]  # Xarray's quantiles keep them whatever it says.
    return name, keywords


def maybe_chunked(rng, obj):
    if rng.random() < 0.6:
        return obj
    chunks = {dim: int(rng.integers(2, size + 2)) for dim, size in obj.sizes.items()}
    return obj.chunk(chunks).assign_coords(obj.coords)


def assert_alike(got, want, lazy=False):
    """The same dimensions, coordinates, names, attributes and types, and close values."""
    assert bool(got.chunks or dask.is_dask_collection(got)) == lazy
    got = got.compute()
    xr.testing.assert_allclose(got, want, rtol=1e-12, atol=1e-13)
    xr.testing.assert_identical(xr.zeros_like(got), xr.zeros_like(want))
    if isinstance(got, xr.Dataset):
        assert dict(got.dtypes) == dict(want.dtypes)
    else:
        assert got.dtype == want.dtype


@pytest.mark.parametrize("seed", SEEDS)
def test_a_reduction_equals_xarrays(seed):
    rng = np.random.default_rng([1, seed])
    obj, (name, keywords) = draw_object(rng), draw_call(rng)
    keywords["dim"] = pick(rng, [None, "time", some_of(rng, obj.dims), some_of(rng, obj.dims)])
    ours = maybe_chunked(rng, obj)
    got = getattr(ours.kk, name)(**keywords)
    assert_alike(got, getattr(obj, name)(**keywords), lazy=ours is not obj)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_grouped_reduction_equals_xarrays(seed):
    rng = np.random.default_rng([2, seed])
    obj, (name, keywords) = draw_object(rng), draw_call(rng)
    choices = ["time.month", "time.season", "kind", obj.kind == "wet", ["kind", "time.month"]]
    choices += [{"time": TimeResampler("10D")}]
    if "y" in obj.dims:
        choices += ["zone", "zone", {"y": BinGrouper([-1, 5, 6, 25])}]
    by = pick(rng, choices)
    if isinstance(by, dict) and "time" in by:
        # Xarray keeps these, wrongly, if there happen to be as many groups as times.
        obj = obj.drop_vars(["kind", "zone"], errors="ignore")
    keywords["dim"] = pick(rng, [None, None, None, ...])
    ours = maybe_chunked(rng, obj)
    got = getattr(ours.kk.groupby(by), name)(**keywords)
    assert_alike(got, getattr(obj.groupby(by), name)(**keywords), lazy=ours is not obj)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_rolling_reduction_equals_xarrays(seed):
    rng = np.random.default_rng([3, seed])
    obj, (name, keywords) = draw_object(rng), draw_call(rng)
    keywords.pop("skipna", None)
    if keywords.pop("q", None):
        name = "median"
    if name == "count":  # Xarray's also changes other variables, and the coordinates' attributes.
        obj, keywords = obj["a"] if isinstance(obj, xr.Dataset) else obj, {}
    size = int(rng.integers(1, 7))
    window = {pick(rng, ["time", *obj.dims]): size, "center": pick(rng, [False, True])}
    window["min_periods"] = pick(rng, [None, int(rng.integers(1, size + 1))])
    ours = maybe_chunked(rng, obj)
    got = getattr(ours.kk.rolling(**window), name)(**keywords)
    assert_alike(got, getattr(obj.rolling(**window), name)(**keywords), lazy=ours is not obj)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_weights_and_masks_are_aligned_by_name_and_label(seed):
    rng = np.random.default_rng([4, seed])
    obj = draw_object(rng)
    obj = obj["a"] if isinstance(obj, xr.Dataset) else obj
    obj = obj.drop_vars("zone", errors="ignore")  # Xarray's `where` may transpose it.

    def companion():
        dims = some_of(rng, obj.dims)
        coords = {dim: obj[dim].values for dim in dims if dim in obj.indexes}
        array = xr.DataArray(rng.random([obj.sizes[dim] for dim in dims]), coords, dims)
        return array, array.isel({dim: slice(None, None, -1) for dim in coords})

    (weights, turned_weights), (chance, turned_chance) = companion(), companion()
    name, dims = pick(rng, ["mean", "std", "sum"] if FULL else ["mean"]), some_of(rng, obj.dims)
    ours = maybe_chunked(rng, obj)
    got = getattr(ours.kk, name)(dims, weights=turned_weights, where=turned_chance < 0.7)
    want = getattr(obj.where(chance < 0.7).weighted(weights), name)(dims, keep_attrs=True)
    assert_alike(got, want, lazy=ours is not obj)


# Each takes an object and a source of chance. It gives a function of that object or its accessor.


def resample(obj, rng):
    name, keywords = draw_call(rng)
    period = {"time": pick(rng, ["MS", "QS-DEC", "40D", "10D"])}
    period |= pick(rng, [{}, {"closed": "right", "label": "right"}])
    # Xarray keeps other coordinates of time, wrongly, if there are as many periods as times.
    return lambda x: getattr(x.resample(**period), name)(**keywords).drop_vars(
        ["kind", "zone"], errors="ignore"
    )


def weighted(obj, rng):
    dims = [*some_of(rng, obj.dims), *pick(rng, [[], [], ["region"]])]
    sizes = {**obj.sizes, "region": 2}
    coords = {dim: obj[dim].values for dim in dims if dim in obj.indexes}
    weights = xr.DataArray(rng.random([sizes[dim] for dim in dims]), coords, dims)
    if "time" in dims and rng.random() < 0.5:
        weights = weights.isel(time=slice(1, None))
    name = pick(rng, ["mean", "std", "sum", "var"] if FULL else ["mean"])
    # Xarray refuses a dimension that neither some variable nor the weights have.
    shared = dict.fromkeys([*(obj["b"] if isinstance(obj, xr.Dataset) else obj).dims, *dims])
    dim = pick(rng, [None, some_of(rng, shared), some_of(rng, shared)])
    # Xarray may transpose this coordinate.
    return lambda x: getattr(x.weighted(weights), name)(dim).drop_vars("zone", errors="ignore")


def groupby_bins(obj, rng):
    name, keywords = draw_call(rng)
    by = xr.DataArray(np.arange(obj.sizes["time"]) * 3 % 7, {"time": obj.time.values}, name="n")
    by = pick(rng, [by, "zone"]) if "y" in obj.dims else by
    bins = pick(
        rng, [{"bins": [0, 2, 3, 3.5]}, {"bins": [0, 2, 9], "right": False, "labels": ["lo", "hi"]}]
    )
    return lambda x: getattr(x.groupby_bins(by, **bins), name)(**keywords)


def anomalies(obj, rng):
    by = pick(rng, ["time.month", "kind"])
    combine = pick(rng, [operator.sub, operator.truediv, operator.gt])
    return lambda x: combine(x.groupby(by), x.groupby(by).mean())


def cumsum(obj, rng):
    name = pick(rng, ["cumsum", "cumprod"] if FULL else ["cumsum"])
    dim, skipna = pick(rng, [None, "time", some_of(rng, obj.dims)]), pick(rng, [None, False])
    return lambda x: getattr(x, name)(dim, skipna=skipna)


def cumulative(obj, rng):
    name, least = pick(rng, ["mean", "max"]), pick(rng, [1, 3])
    return lambda x: getattr(x.cumulative("time", min_periods=least), name)()


def coarsen(obj, rng):
    name = pick(rng, ["mean", "max", "std"])
    blocks = {
        dim: int(rng.integers(1, min(obj.sizes[dim], 3) + 1)) for dim in some_of(rng, obj.dims)
    }
    options = {"boundary": "trim", "side": pick(rng, ["left", "right"])}
    options["coord_func"] = {"time": "min", "kind": "max", "y": "mean", "zone": "max"}
    return lambda x: getattr(x.coarsen(blocks, **options), name)()


def fill(obj, rng):
    name, dim, limit = (
        pick(rng, ["ffill", "bfill"]),
        pick(rng, list(obj.dims)),
        pick(rng, [None, 1, 2]),
    )

    def with_pandas(array):  # Xarray's own needs bottleneck or numbagg.
        if dim not in array.dims:
            return array
        rows = np.apply_along_axis(
            lambda row: getattr(pd.Series(row), name)(limit=limit), array.get_axis_num(dim), array
        )
        return array.copy(data=rows)

    def call(x):
        if isinstance(x, xr.Dataset):
            return x.map(with_pandas, keep_attrs=True)
        return with_pandas(x) if isinstance(x, xr.DataArray) else getattr(x, name)(dim, limit)

    return call


def idxmax(obj, rng):
    name, skipna = pick(rng, ["idxmin", "idxmax"]), pick(rng, [None, None, False])
    dim = pick(rng, list(obj.indexes))
    has_it = isinstance(obj, xr.DataArray) or dim in obj["b"].dims
    return lambda x: getattr(x, name)(dim, skipna=skipna) if has_it else x.max(dim)


def keywords(obj, rng):
    dim, options = some_of(rng, obj.dims), pick(rng, [{"keepdims": True}, {"dtype": "float64"}])
    return lambda x: x.mean(dim, **options)


SPELLINGS = [resample, weighted, groupby_bins, anomalies, cumsum, cumulative, coarsen, fill]
SPELLINGS += [idxmax, keywords]


@pytest.mark.parametrize("seed", SEEDS if FULL else SEEDS[:4])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_xarrays_own_spelling_gives_its_result(spelling, seed):
    rng = np.random.default_rng([5, SPELLINGS.index(spelling), seed])
    obj = draw_object(rng)
    call, ours = spelling(obj, rng), maybe_chunked(rng, obj)
    assert_alike(call(ours.kk), call(obj), lazy=ours is not obj)

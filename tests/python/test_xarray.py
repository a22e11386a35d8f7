"""Single cases of the accessor: its errors, unusual types, and what it adds to xarray."""

import inspect
import runpy
import sys
import weakref

import kernkeep.xarray
import numpy as np
import pandas as pd
import pint
import pytest
import xarray as xr
from conftest import FULL, ROOT
from test_against_xarray import assert_alike, plain_xarray  # noqa: F401
from test_documented import undocumented
from xarray.groupers import UniqueGrouper

DAYS = pd.date_range("2001-01-30", periods=4)
COUNTS = xr.DataArray([3, 1, 4, 2], {"time": DAYS}, name="n")
LAZY_OR_NOT = pytest.mark.parametrize(
    "kind", [lambda obj: obj, lambda obj: obj.chunk(3)], ids=["numpy", "dask"]
)


class Meshed(xr.DataArray):
    """Passes its own state on as UXarray's arrays do."""

    __slots__ = ("mesh",)

    def _replace(self, *arguments, **keywords):
        result = super()._replace(*arguments, **keywords)
        result.mesh = self.mesh
        return result


class Survey(xr.Dataset):
    __slots__ = ()


@pytest.mark.parametrize(
    "call",
    [
        lambda kk: kk.mean(),
        lambda kk: kk.resample(time="MS").mean(),
        lambda kk: kk.rolling(time=2).mean(),
        lambda kk: kk.coarsen(time=2).mean(),
        lambda kk: kk.weighted(COUNTS).mean(),
        lambda kk: kk.groupby("time.month") - kk.groupby("time.month").mean(),
        lambda kk: kk.bfill("time"),
        lambda kk: kk.idxmax("time"),
    ],
)
def test_a_subclass_is_kept(call):
    array, dataset = Meshed(COUNTS * 1.0), Survey({"n": COUNTS * 1.0})
    array.mesh = "triangles"
    assert call(array.kk).mesh == "triangles"
    assert type(call(dataset.kk)) is Survey
    xr.testing.assert_identical(xr.DataArray(call(array.kk)), call((COUNTS * 1.0).kk))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda kk: kk.interp(time=DAYS), AttributeError),
        (lambda kk: kk.groupby("time.month").map(abs), AttributeError),
        (lambda kk: kk.rolling(time=2).construct("window"), AttributeError),
        (lambda kk: kk.weighted(COUNTS).quantile(0.5), TypeError),
        (lambda kk: kk.mean(axis=0), TypeError),
        (lambda kk: kk.groupby("time.month").mean() - kk.groupby("time.month"), TypeError),
        (lambda kk: kk.rolling(time=2, x=2), ValueError),
        (lambda kk: kk.groupby("time.month").mean([]), ValueError),
        (lambda kk: kk.groupby("time.month", restore_coord_dims=True), TypeError),
        (lambda kk: kk.groupby_bins(COUNTS, 2, squeeze=True), TypeError),
        (lambda kk: kk.resample(time="MS", restore_coord_dims=True), TypeError),
        (lambda _: (COUNTS + 1j).kk.mean(), TypeError),
        (lambda _: (COUNTS > 1).shift(time=1).kk.sum(), TypeError),
    ],
)
def test_what_is_missing_points_to_xarray(call, error):
    with pytest.raises(error, match="use xarray's own method"):
        call(COUNTS.kk)


def test_integers_become_floats_only_where_a_result_may_be_missing():
    assert_alike(COUNTS.kk.groupby("time.month").max(), COUNTS.groupby("time.month").max())
    assert_alike(COUNTS.kk.rolling(time=2).max(), COUNTS.rolling(time=2).max())
    assert_alike(COUNTS.kk.rolling(time=2).count(), COUNTS.rolling(time=2).count())
    months = {"time.month": UniqueGrouper(labels=[1, 2, 3])}
    np.testing.assert_array_equal(COUNTS.kk.groupby(months).max(), [3, 4, np.nan])
    assert np.isnan(COUNTS.kk.max(where=COUNTS > 9))


def test_a_min_count_that_is_sure_to_be_met_leaves_integers_whole_on_dask():
    lazy = COUNTS.chunk(3)
    assert_alike(lazy.kk.sum(min_count=4), COUNTS.sum(min_count=4), lazy=True)
    by_month = lazy.kk.resample(time="MS").sum(min_count=1)
    assert_alike(by_month, COUNTS.resample(time="MS").sum(min_count=1), lazy=True)
    assert lazy.kk.sum(min_count=5).isnull()
    assert lazy.kk.resample(time="MS").sum(min_count=3).isnull().all()


def test_groups_can_be_counted_and_picked():
    months = COUNTS.kk.groupby("time.month")
    assert len(months) == 2
    xr.testing.assert_identical(months[2], COUNTS[2:])


def test_a_dataset_drops_text_and_averages_times_as_xarray_does():
    both = xr.Dataset({"n": COUNTS, "note": ("time", list("abcd")), "site": ("s", ["here"])})
    both["seen"] = ("time", DAYS.where(COUNTS.values > 1).as_unit("ns"))
    xr.testing.assert_identical(both.kk.mean("time"), both.mean("time"))


@pytest.mark.parametrize("name", ["mean", *["sum"] * FULL])
def test_weights_and_masks_reach_the_variables_that_lack_their_dimensions(name):
    both = xr.Dataset({"n": COUNTS * 1.0, "depth": ("y", [1.0, 2]), "level": 5.0})
    weights, mask = COUNTS + 0.5, COUNTS > 3
    got = getattr(both.kk, name)("time", weights=weights)
    xr.testing.assert_allclose(got, getattr(both.weighted(weights), name)("time"))
    xr.testing.assert_allclose(both.kk.sum("y", weights=weights), (both * weights).sum("y"))
    for dim in both.dims:
        got = getattr(both.kk, name)(dim, where=mask)
        xr.testing.assert_equal(got, getattr(both.where(mask), name)(dim))
    got = getattr(both.kk.groupby("time.month"), name)(where=mask)
    want = getattr(both.where(mask).groupby("time.month"), name)()
    xr.testing.assert_equal(got, want)


TEXTS = xr.Dataset(
    {
        "n": COUNTS * 1.0,
        "crs": ((), "EPSG:4326", {"grid_mapping_name": "latitude_longitude"}),
        "site": ("s", ["here", "there"]),
        "note": ("time", ["b", "", "d", "c"]),
        "gappy": ("time", np.array(["x", None, None, "y"], object)),
    }
)


@pytest.mark.parametrize("name", ["max", "count", *["all"] * FULL])
def test_a_dataset_orders_and_counts_text_as_xarray_does(name):
    for of_ours, of_theirs, dim in [
        (TEXTS.kk, TEXTS, None),
        (TEXTS.kk, TEXTS, "time"),
        (TEXTS.chunk(time=3).kk, TEXTS, "time"),
        (TEXTS.kk.groupby("time.month"), TEXTS.groupby("time.month"), None),
    ]:
        got, want = getattr(of_ours, name)(dim).compute(), getattr(of_theirs, name)(dim)
        xr.testing.assert_identical(got, want)
        assert dict(got.dtypes) == dict(want.dtypes)


def test_text_has_positions_windows_and_masks_but_no_range():
    note = TEXTS.note
    assert note.kk.argmax() == 2
    assert_identical = xr.testing.assert_identical
    assert_identical(note.kk.groupby("time.month").last(), note.groupby("time.month").last())
    assert_identical(note.kk.rolling(time=2).max(), note.rolling(time=2).max())
    assert note.kk.max(where=(COUNTS < 4).chunk(2)).compute() == "c"
    assert note.kk.max(where=COUNTS > 9).isnull()
    assert list(TEXTS.kk.ptp("time")) == ["n", "crs", "site"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda kk: kk.mean("lat"), ValueError, r"\['lat'\] are not among the dimensions"),
        (lambda kk: kk.quantile("time"), ValueError, "q must be one number .* not 'time'"),
        (lambda kk: kk.quantile(), TypeError, r"Accessor.quantile\(\): missing .* 'q'"),
        (lambda kk: kk.max(weights=COUNTS), TypeError, "unexpected keyword argument 'weights'"),
        (lambda kk: kk.mean(weights=[1, 2]), TypeError, "weights must be a DataArray"),
        (lambda kk: kk.mean(weights=COUNTS[1:]), ValueError, "no value for time=2001-01-30"),
        (lambda kk: kk.mean(weights=COUNTS[[0, 1, 1]]), ValueError, "01-31.* more than once"),
        (lambda kk: kk.mean(weights=COUNTS * np.nan), ValueError, "weights cannot be NaN"),
        (lambda kk: kk.mean(where=COUNTS), TypeError, "where must be an array of bool"),
        (lambda kk: kk.mean(where=xr.DataArray([True], dims="z")), ValueError, r"\['z'\]"),
        (lambda kk: kk.groupby(), ValueError, "either a group or groupers"),
        (lambda kk: kk.groupby(np.arange(4)), TypeError, "a name or a DataArray"),
        (lambda kk: kk.groupby("time.day").mean([]), ValueError, "the labels' dimensions"),
        (lambda kk: kk.rolling(time=2, x=2), ValueError, "one dimension"),
        (lambda kk: kk.rolling(time=2, min_periods=0), ValueError, "at least 1"),
    ],
)
def test_a_wrong_call_is_told_why(call, error, message):
    with pytest.raises(error, match=message):
        call(COUNTS.kk)


def test_the_accessor_does_not_keep_its_array_alive():
    temporary = COUNTS + 1
    values = weakref.ref(temporary.data)
    assert temporary.kk.max() == 5
    del temporary
    assert values() is None


def test_every_method_has_its_signature_and_documents_it():
    assert str(inspect.signature(COUNTS.kk.std)) == (
        "(dim=None, *, ddof=0, skipna=None, weights=None, where=None, min_count=None, "
        "dtype=None, keepdims=False, keep_attrs=None)"
    )
    for name in kernkeep.xarray.__all__:
        methods = inspect.getmembers(getattr(kernkeep.xarray, name), inspect.isfunction)
        assert [n for n, method in methods if not n.startswith("_") and undocumented(method)] == []


def test_the_climate_example_finds_the_warming_and_draws_it(tmp_path, monkeypatch, capsys):
    plot = tmp_path / "plot.png"
    monkeypatch.setattr(sys, "argv", ["climate.py", str(plot)])
    example = runpy.run_path(str(ROOT / "docs/examples/climate.py"), run_name="__main__")
    assert capsys.readouterr().out == "13.7 °C in the first year, 14.6 °C in the last\n"
    assert plot.read_bytes().startswith(b"\x89PNG")

    field = example["made_up_temperature"](days=400, rows=3)
    want = runpy.run_path(str(ROOT / "bench/climate_analysis.py"))["analyse_with_xarray"](field)
    xr.testing.assert_allclose(example["analyse"](field), want, atol=1e-4)


def test_na_in_a_nullable_variable_is_skipped():
    column = xr.DataArray(pd.array([1, None, 3], dtype="Int64"), dims="x")
    assert (column.kk.mean().item(), column.kk.sum().item()) == (2, 4)


def test_a_mask_also_holds_for_a_variable_without_the_reduced_dimension():
    series = xr.DataArray([[1.0, 2.0], [3.0, 4.0]], dims=("time", "x"))
    both = xr.Dataset({"series": series, "still": series.isel(time=0)})
    keep = xr.DataArray([True, False], dims="x")
    xr.testing.assert_equal(both.kk.mean("time", where=keep), both.where(keep).mean("time"))


@pytest.mark.parametrize("labels", [[5, 5, 7], [7, 6, 5], [0, 1, 2]])
def test_labels_named_like_a_dimension_without_a_coordinate_become_its_coordinate(labels):
    bare = xr.DataArray([1.0, 2.0, 4.0], dims="x")
    for by in (xr.DataArray(labels, dims="x", name="x"), "x"):
        assert_alike(bare.kk.groupby(by).mean(), bare.groupby(by).mean())
    assert bare.kk.groupby(x=UniqueGrouper(labels=[0, 2])).mean().x.values.tolist() == [0, 2]


@pytest.mark.parametrize("lazy", [False, True], ids=["numpy", "dask"])
def test_a_position_among_nothing_but_nan_is_refused_in_the_accessors_terms(lazy):
    gaps = COUNTS.where(COUNTS.time.dt.month == 1)
    gaps = gaps.chunk(3) if lazy else gaps
    assert gaps.kk.argmax().compute() == 0
    for reductions in (gaps[2:].kk, gaps.kk.groupby("time.month")):
        with pytest.raises(ValueError, match=r"^argmax found a slice that is all NaN.*min_count=1"):
            reductions.argmax().compute()
        assert reductions.argmax(min_count=1).isnull().any()
    with pytest.raises(ValueError, match="max has no values, as 'time' has length 0"):
        gaps[:0].kk.max()


@LAZY_OR_NOT
def test_a_position_in_a_window_counts_from_its_start(kind):
    values = xr.DataArray([[3, 1, 4, 4, 2, 9, 0], [np.nan, 5, np.nan, 2, 7, 1, 8]], dims=("y", "x"))
    for windows in (
        lambda x: x.rolling(x=3),
        lambda x: x.rolling(x=4, center=True, min_periods=2),
        lambda x: x.cumulative("x"),
    ):
        got = windows(kind(values).kk).argmax().compute()
        xr.testing.assert_identical(got, windows(values).argmax())


@LAZY_OR_NOT
@pytest.mark.parametrize("dim", [["x", "y"], ("y",), ...])
def test_a_position_over_a_list_of_dimensions_has_an_index_for_each(kind, dim):
    tied = np.arange(24.0).reshape(2, 3, 4) * 5 % 7
    field = xr.DataArray(tied, {"y": [10, 20]}, ("y", "z", "x"), "n", {"units": "m"})
    got, want = kind(field).kk.argmax(dim), field.argmax(dim)
    assert list(got) == list(want)
    for name in want:
        xr.testing.assert_identical(got[name].compute(), want[name])


def test_a_variable_with_a_time_zone_is_told_so():
    with pytest.raises(TypeError, match="time zone"):
        xr.DataArray(DAYS.tz_localize("CET").array, dims="x").kk.mean()


def test_a_mask_leaves_large_integers_whole_or_says_that_it_cannot():
    large = COUNTS + 1700000000123456789
    for result in (
        large.kk.max(where=COUNTS < 4),
        large.kk.max(min_count=1) - 1,
        large.kk.groupby("time.month").max(where=COUNTS < 4)[0],
        large.kk.rolling(time=2, min_periods=1).max()[1],
        large.chunk(3).kk.rolling(time=2, min_periods=1).max()[1].compute(),
    ):
        assert (result.dtype, result.item()) == (np.int64, large[0].item())
    assert COUNTS.chunk(3).kk.max(where=COUNTS < 4).compute() == 3
    with pytest.raises(ValueError, match="1700000000123456792 would be rounded"):
        large.chunk(3).kk.max(where=COUNTS < 4).compute()


def test_xarrays_switches_for_grouping_may_be_given_as_off():
    for call in (
        lambda x: x.groupby("time.month", squeeze=False),
        lambda x: x.groupby_bins(COUNTS.rename("size"), 2, restore_coord_dims=False),
        lambda x: x.resample(time="MS", restore_coord_dims=None),
    ):
        xr.testing.assert_identical(call(COUNTS.kk).sum(), call(COUNTS).sum())


@pytest.mark.parametrize("weights", ["int64", "uint64", "uint8"])
@pytest.mark.parametrize("values", ["int64", "uint64"])
def test_a_weighted_sum_has_xarrays_type_for_any_signs(values, weights):
    large, ones = COUNTS.astype(values) + 2**60, xr.ones_like(COUNTS, weights)
    got, want = large.kk.weighted(ones).sum(), large.weighted(ones).sum()
    assert (got.dtype, got.item()) == (want.dtype, want.item())


@LAZY_OR_NOT
def test_integers_with_whole_weights_have_a_whole_sum(kind):
    both = xr.Dataset({"large": COUNTS + 2**55, "real": COUNTS * 0.5})
    got, want = kind(both).kk.weighted(COUNTS).sum().compute(), both.weighted(COUNTS).sum()
    assert (got.large.dtype, got.large.item()) == (np.int64, 10 * 2**55 + 30)
    xr.testing.assert_identical(got, want)


@LAZY_OR_NOT
@pytest.mark.parametrize("calendar", ["360_day", *["noleap"] * FULL])
def test_a_dataset_averages_the_dates_of_cftime(kind, calendar):
    dates = xr.date_range("2001-02-27", periods=4, calendar=calendar, use_cftime=True)
    both = xr.Dataset({"n": COUNTS * 1.0, "seen": ("time", dates.values)})
    xr.testing.assert_identical(kind(both).kk.mean().compute(), both.mean())
    xr.testing.assert_identical(kind(both).kk.max().compute(), both.max())
    got = kind(both).kk.groupby("time.month").mean().compute()
    xr.testing.assert_identical(got, both.groupby("time.month").mean())
    assert kind(both).seen.kk.median().compute() == both.seen.quantile(0.5)
    assert both.seen.where(COUNTS < 2).kk.mean() == dates[1]
    with pytest.raises(TypeError, match="sum is not defined for dates"):
        both.kk.sum()


Quantity = pint.UnitRegistry(force_ndarray_like=True).Quantity


@pytest.mark.parametrize("units", ["km", "degC"])
@pytest.mark.parametrize("name", ["mean", "std", "var", "max", "count", "prod"])
def test_the_units_of_pint_are_kept(name, units):
    lengths = COUNTS.copy(data=Quantity(COUNTS.values * 1.0, units))
    pairs = [(lengths.kk, lengths)]
    if name != "prod":
        pairs += [(lengths.kk.groupby("time.month"), lengths.groupby("time.month"))]
    for ours, theirs in pairs:
        got, want = getattr(ours, name)().data, getattr(theirs, name)().data
        assert getattr(got, "units", None) == getattr(want, "units", None)
        np.testing.assert_allclose(*(getattr(each, "magnitude", each) for each in (got, want)))


def test_a_quantity_may_be_masked_lazy_or_a_weight():
    gappy = xr.DataArray(Quantity(np.ma.array([1.0, 100, 4], mask=[0, 1, 0]), "km"))
    assert gappy.kk.mean().data == gappy.mean().data == Quantity(2.5, "km")
    lazy = COUNTS.copy(data=Quantity(COUNTS.chunk(3).data, "km"))
    assert lazy.kk.max().compute().data == Quantity(4, "km")
    hours = COUNTS.copy(data=Quantity(np.full(4, 2.0), "h"))
    assert COUNTS.kk.sum(weights=hours).data == Quantity(20, "h")
    assert COUNTS.kk.mean(weights=hours).data == 2.5


def test_a_nan_weight_in_a_dask_array_is_refused_when_it_is_computed():
    lazy = COUNTS.kk.mean(weights=COUNTS.where(COUNTS > 1).chunk(3))
    with pytest.raises(ValueError, match="weights cannot be NaN"):
        lazy.compute()


@LAZY_OR_NOT
@pytest.mark.parametrize("sign", [1, -1])
def test_a_mean_of_durations_is_the_nearest_tick(kind, sign):
    seconds = xr.DataArray(sign * np.array([1, 2, 2, 6], "m8[s]"))
    assert kind(seconds).kk.mean().compute() == seconds.mean() == sign * np.timedelta64(3, "s")


def test_a_dimension_that_is_grouped_by_itself_keeps_its_other_coordinates():
    named = COUNTS.assign_coords(name=("time", list("abcd"), {"long_name": "Name"}))
    assert_alike(named.kk.groupby("time").mean(), named.groupby("time").mean())
    # Xarray would leave these in their old order.
    assert named[[2, 0, 3, 1]].kk.groupby("time").mean()["name"].values.tolist() == list("abcd")


@LAZY_OR_NOT
def test_the_label_of_an_extreme_keeps_its_time_zone(kind):
    days = pd.date_range("2020", periods=3, tz="Asia/Tokyo")
    field = xr.DataArray([[1.0, 5, 2], [1, 2, 3]], {"y": [0, 1], "time": days})
    assert list(kind(field).kk.idxmax("time").compute().data) == [days[1], days[2]]
    assert kind(field[0]).kk.idxmax().compute().item() == days[1]


def test_dates_of_cftime_are_found_after_a_chunk_of_none():
    dates = xr.date_range("2001", periods=3, calendar="noleap")
    seen = xr.Dataset({"seen": ("time", np.array([np.nan, np.nan, *dates], object))})
    assert seen.chunk(time=2).kk.mean().compute().seen == dates[1]

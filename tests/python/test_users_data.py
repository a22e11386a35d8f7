"""Masked arrays, times and nullable columns, beside numpy.ma, NumPy and pandas."""

import datetime
import pickle
import sys
import tracemalloc
from fractions import Fraction

import dask.array as da
import kernkeep as kk
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from checks import assert_same
from conftest import FULL
from dask.callbacks import Callback
from hypothesis import given
from hypothesis import strategies as st

# The middle row is wholly masked, and a NaN hides under the mask.
MASKED = np.ma.array(
    [[1.0, np.nan, 4.0, 9.0], [5.0, 6.0, 7.0, 8.0], [2.0, 1e30, 1e30, 1e30]],
    mask=[[0, 1, 0, 0], [1, 1, 1, 1], [0, 1, 1, 1]],
)
GROUPS = kk.Groups([0, 1, 1, 4])


def assert_masked_alike(got, want):
    assert isinstance(got, np.ma.MaskedArray)
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    np.testing.assert_array_equal(np.ma.getmaskarray(got), np.ma.getmaskarray(want))
    np.testing.assert_allclose(got.filled(0), want.filled(0), rtol=1e-14)


@pytest.mark.parametrize("lazy", [False, True], ids=["numpy", "dask"])
def test_a_masked_array_gives_the_results_of_numpy_ma(lazy):
    values = da.from_array(MASKED, chunks=(2, 4)) if lazy else MASKED
    names = ["sum", "mean", "max", "median", "std"]
    results = kk.reduce(values, names, axis=1, ddof=1)
    assert [isinstance(result, da.Array) for result in results] == [lazy] * len(names)
    for name, got in zip(names, da.compute(*results), strict=True):
        keywords = {"ddof": 1} if name == "std" else {}
        assert_masked_alike(got, getattr(np.ma, name)(MASKED, axis=1, **keywords))


def test_a_result_without_axes_is_a_scalar_or_the_masked_constant():
    assert_same(kk.mean(MASKED[0]), MASKED[0].mean())
    assert kk.mean(MASKED[1]) is np.ma.masked
    assert np.ma.is_masked(kk.mean(da.from_array(MASKED[1], chunks=2)).compute())
    assert kk.count(MASKED[1]) == 0


def test_masked_integers_keep_their_type_and_groups_without_values_are_masked():
    values = np.ma.array([7, 2**62 + 1, 3, 2**63 - 1], mask=[1, 0, 0, 1])
    assert GROUPS.max(values).tolist() == [None, None, 2**62 + 1]
    assert GROUPS.max(np.ma.array(values.data)).tolist() == [7, None, 2**63 - 1]
    lazy = GROUPS.max(da.from_array(values, chunks=4))
    assert lazy.compute().tolist() == [None, None, 2**62 + 1]


@pytest.mark.parametrize("lazy", [False, True], ids=["numpy", "dask"])
def test_windows_of_too_few_values_that_are_not_masked_are_masked(lazy):
    values = da.from_array(MASKED, chunks=(3, 2)) if lazy else MASKED
    (moving, running) = da.compute(kk.Windows(2).sum(values), kk.Windows().sum(values, min_count=2))
    assert moving.tolist() == [[1, 1, 4, 13], [None] * 4, [2, 2, None, None]]
    assert running.tolist() == [[None, None, 5, 14], [None] * 4, [None] * 4]


def test_masked_values_are_left_out_of_weighted_lists_and_of_labels_over_two_axes():
    lists = kk.Groups([0, 3, 4], [0, 1, 2, 1]).weighted([1, 5, 3, 1])
    assert lists.mean(MASKED[0]).tolist() == [13 / 4, None]
    regions = kk.Groups.from_labels([[0, 0, 0, 2], [1, 1, 1, 2], [0, 1, 1, 2]])
    assert regions.sum(MASKED).tolist() == [7, None, 9]


def test_min_count_masks_and_fill_or_initial_leave_nothing_masked():
    assert kk.sum(MASKED, 1, min_count=2).tolist() == [14, None, None]
    assert kk.sum(MASKED, 1, min_count=2, fill=-1).tolist() == [14, -1, -1]
    assert kk.sum(MASKED, 1, initial=1).tolist() == [15, 1, 3]


def test_a_nan_that_is_not_masked_is_a_value_unless_it_is_skipped():
    values = np.ma.array([[np.nan, 1.0], [2.0, 3.0]], mask=[[0, 1], [0, 0]])
    assert np.isnan(kk.mean(values, 1)[0])
    assert kk.nanmean(values, 1).tolist() == [None, 2.5]


def test_each_quantile_of_a_list_is_masked():
    want = [[1, None, 2], [9, None, 2]]
    assert kk.quantile(MASKED, [0, 1], axis=1).tolist() == want
    assert kk.quantile(da.from_array(MASKED, chunks=2), [0, 1], 1).compute().tolist() == want


def test_where_weights_mean_and_out_may_be_masked_too():
    assert kk.sum(MASKED, 1, where=MASKED > 1).tolist() == [13, None, 2]
    assert_same(kk.sum(np.ones((3, 4)), 1, where=MASKED > 1), np.array([2.0, 0, 1]))
    values = np.arange(12.0).reshape(3, 4)
    assert kk.mean(values, 1, weights=MASKED).tolist() == [35 / 14, None, 8]
    centre = MASKED.mean(1, keepdims=True)
    assert_masked_alike(kk.var(MASKED, 1, mean=centre), MASKED.var(1))
    out = np.ma.zeros(3)
    assert kk.sum(MASKED, 1, out=out) is out
    assert out.tolist() == [14, None, 2]
    with pytest.raises(TypeError, match="out must be a masked array"):
        kk.sum(MASKED, 1, out=np.zeros(3))


@pytest.mark.parametrize("lazy", [False, True], ids=["numpy", "dask"])
def test_masked_weights_lie_along_the_axes_that_others_do(lazy):
    values = np.arange(12.0).reshape(3, 4)
    for axis, weights in [((1, 0), MASKED.T), (0, MASKED[:, 0]), (1, MASKED[0]), (0, MASKED[0])]:
        want = kk.sum(values, axis, weights=weights.filled(0))
        got = kk.sum(values, axis, weights=da.from_array(weights, chunks=2) if lazy else weights)
        np.testing.assert_array_equal(np.ma.filled(da.compute(got)[0], 0), want)
    square = values[:, :3]
    assert kk.mean(square, 0, weights=MASKED[:, 0]).tolist() == [16 / 3, 19 / 3, 22 / 3]
    with pytest.raises(ValueError, match="two ways"):
        kk.sum(square, 0, weights=MASKED[:, 0])
    with pytest.raises(ValueError, match=r"weights of shape \(4, 3\) do not fit"):
        kk.sum(values, weights=MASKED.T)


def test_a_variable_that_reads_as_a_masked_array_is_one():
    class Variable:
        def __array__(self, dtype=None, copy=None):
            return MASKED

    assert kk.sum(Variable(), 1).tolist() == [14, None, 2]


def test_an_array_with_nothing_masked_serves_as_labels_or_weights():
    groups = kk.Groups.from_labels(np.ma.array([0, 1, 0], mask=False))
    assert_same(groups.sum([1.0, 2.0, 3.0], weights=np.ma.ones(3)), np.array([4.0, 2.0]))


def test_masked_chunks_of_unknown_size_are_reduced():
    rows = da.from_array(MASKED, chunks=(2, 4))[da.from_array(np.array([0, 1, 1]) > 0, chunks=2)]
    assert kk.sum(rows, 1).compute().tolist() == [None, 2]


def test_a_filter_that_hides_the_masks_from_dask_is_told_what_to_do():
    lazy = da.from_array(MASKED[2], chunks=2)
    with pytest.raises(TypeError, match=r"after a filter.*dask\.array\.ma\.masked_array"):
        kk.sum(lazy[lazy > 1]).compute()
    assert kk.sum(da.ma.masked_array(lazy[lazy > 1])).compute() == 2


DATES = np.array(
    [
        ["2021-03-04T05:06:07.000000001", "2021-03-01", "2021-03-09T00:00:00.000000003"],
        ["2021-03-02", "NaT", "2021-03-05"],
        ["NaT", "NaT", "NaT"],
    ],
    "M8[ns]",
)
DURATIONS = np.array([[-7, 2, -3], [5, "NaT", 8], ["NaT"] * 3], "m8[s]")


@pytest.mark.parametrize("times", [DATES, DURATIONS], ids=["datetime64", "timedelta64"])
def test_nat_spreads_through_the_plain_forms_as_in_numpy(times):
    names = ["min", "max", "argmax", "ptp"]
    names += ["sum", "mean", "median"] if times.dtype.kind == "m" else []
    for name, got in zip(names, kk.reduce(times, names, axis=1), strict=True):
        assert_same(got, getattr(np, name)(times, axis=1))
    assert_same(kk.last(times, 1), times[:, -1])


@pytest.mark.parametrize("kind", [np.asarray, da.from_array], ids=["numpy", "dask"])
def test_nat_is_told_from_the_ticks_beside_it(kind):
    ticks = [[1 - 2**63, 2**63 - 1], [2**63 - 1, -(2**63)], [1 - 2**63, 1 - 2**63]]
    times = np.array(ticks).view("m8[ns]")
    least = times[0, 0]
    assert_same(np.asarray(kk.argmax(kind(times), 1)), times.argmax(1))
    assert_same(np.asarray(kk.max(kind(times), 1, initial=least)), times.max(1))
    assert np.isnat(np.asarray(kk.sum(kind(times[1, [0, 0, 1]]))))  # It is no overflow.
    for name in ("mean", "median", "std"):
        assert np.isnat(np.asarray(kk.reduce(kind(times[1:]), name, 1))).tolist() == [1, 0]


@pytest.mark.parametrize("times", [DATES, DURATIONS], ids=["datetime64", "timedelta64"])
@pytest.mark.parametrize("name", ["max", "mean", "median", "std"])
def test_nat_is_skipped_as_in_pandas(times, name):
    got = kk.reduce(times, f"nan{name}", axis=1, ddof=1)
    want = np.array([getattr(pd.Series(row), name)().to_numpy() for row in times], got.dtype)
    assert got.dtype.kind == ("m" if name == "std" else times.dtype.kind)
    np.testing.assert_array_equal(np.isnat(got), [False, False, True])
    # Pandas computes with float64, which holds these dates to 256 ns.
    assert np.abs(got - want)[:2].astype(int).max() <= (256 if times is DATES else 0)


def test_the_mean_and_quantiles_of_dates_keep_their_nanoseconds():
    start = np.datetime64("2026-01-01T00:00:00.000000001")
    dates = start + np.array([0, 2, 10])
    assert_same(kk.mean(dates), start + 4)
    assert_same(kk.quantile(dates, [0.25, 0.5]), start + np.array([1, 2]))
    ends = np.array(["1700-01-01", "2200-01-01"], "M8[ns]")  # Their difference overflows.
    assert_same(kk.quantile(ends, [0, 1]), ends)


def test_a_tie_in_a_quantile_of_dates_does_not_depend_on_other_groups():
    days = np.array(["2000-01-01", "2000-01-02", "2000-01-05", "2000-01-05"], "M8[D]")
    assert_same(kk.quantile(days[:2], 0.5), days[1])
    assert_same(kk.Groups([0, 2, 4]).quantile(days, 0.5), days[1:3])


def test_no_times_have_no_extreme_as_in_numpy():
    none = np.array([], "M8[D]")
    with pytest.raises(ValueError, match="max"):
        kk.max(none)
    assert np.isnat(kk.mean(none))
    assert np.isnat(kk.std(none))
    assert np.isnat(kk.Groups([0, 0]).max(none)).tolist() == [True]
    assert kk.Windows(2).max(none).shape == kk.max(none.reshape(0, 1), 1).shape == (0,)


def test_times_take_groups_fill_initial_masks_and_dask():
    second = np.timedelta64(1, "s")
    assert kk.count(DATES, 1).tolist() == [3, 2, 0]
    assert_same(kk.nansum(DURATIONS, 1), np.array([-8, 13, 0], "m8[s]"))
    assert_same(kk.nansum(DURATIONS, 1, min_count=3), np.array([-8, "NaT", "NaT"], "m8[s]"))
    assert_same(kk.nanmean(DURATIONS, 1, fill=np.timedelta64(1, "m"))[2], 60 * second)
    assert_same(kk.nanmax(DURATIONS, 1, initial=3 * second), np.array([3, 8, 3], "m8[s]"))
    assert_same(kk.Groups([0, 0, 3]).max(DURATIONS[0]), np.array(["NaT", 2], "m8[s]"))
    assert kk.max(np.ma.array(DATES[1], mask=[0, 1, 0])) == DATES[1, 2]
    assert_same(kk.nanmax(DURATIONS.astype(">m8[s]"), 1), np.array([2, 8, "NaT"], "m8[s]"))
    lazy = kk.nanmean(da.from_array(DATES, chunks=(2, 3)), 1)
    assert lazy.dtype == DATES.dtype
    assert_same(lazy.compute(), kk.nanmean(DATES, 1))


def test_nat_is_gone_once_it_has_left_a_window():
    durations = np.array([1, "NaT", 3, 6], "m8[s]")
    assert_same(kk.Windows(2).max(durations), np.array([1, "NaT", "NaT", 6], "m8[s]"))
    assert_same(kk.Windows(2).nanmax(durations), np.array([1, 1, 3, 6], "m8[s]"))


def exact_mean_of(ticks):
    return int(Fraction(sum(ticks), len(ticks)))  # Towards zero.


def exact_median_of(ticks):
    return exact_mean_of(sorted(ticks)[(len(ticks) - 1) // 2 : len(ticks) // 2 + 1])


@pytest.mark.parametrize("kind", ["M8[ns]", *["m8[ns]"] * FULL])
@given(
    ticks=st.lists(st.integers(1 - 2**63, 2**63 - 1), min_size=1, max_size=9),
    seed=st.integers(0, 99),
)
def test_means_and_medians_of_times_are_exact(kind, ticks, seed):
    times = np.array(ticks).view(kind)
    labels = np.random.default_rng(seed).integers(-1, 3, len(ticks))
    parts = [[t for t, own in zip(ticks, labels, strict=True) if own == n] for n in range(3)]
    windows = [ticks[max(end - 3, 0) : end] for end in range(1, len(ticks) + 1)]
    for name, exact in (("mean", exact_mean_of), ("median", exact_median_of)):
        for domain, each in ((kk.Groups.from_labels(labels, 3), parts), (kk.Windows(3), windows)):
            want = np.array([exact(part) if part else -(2**63) for part in each]).view(kind)
            assert_same(domain.reduce(times, name), want)
            assert_same(domain.reduce(da.from_array(times, 4), name).compute(), want)


def test_a_time_alone_is_its_own_mean_and_median_whatever_lies_beside_it():
    dates = np.array([["2021-03-04T05:06:07.123456789"], ["1900-01-01"]], "M8[ns]")
    longest = np.array([[pd.Timedelta.max.to_numpy()], [pd.Timedelta.min.to_numpy()]])
    for times in (dates, longest):
        for got in kk.reduce(times, ["median", "mean", "quantile"], 1, q=0.3):
            assert_same(got, times[:, 0])
    assert_same(kk.mean(longest[0], weights=[3]), longest[0, 0])


def test_the_std_of_dates_keeps_its_nanoseconds_whatever_lies_beside_them():
    starts = np.array(["NaT", "1900-01-01", "2021-03-04T05:06:07.123456789"], "M8[ns]")
    dates = (starts[:, None] + np.array([0, 30, 60])).ravel()
    want = np.array(["NaT", 30, 30], "m8[ns]")
    for each in (dates, da.from_array(dates, 2)):
        assert_same(np.asarray(kk.nanstd(each.reshape(3, 3), 1, ddof=1)), want)
        assert_same(np.asarray(kk.Windows(3).nanstd(each, ddof=1))[2::3], want)
    pairs = np.ma.array(dates[3:].reshape(2, 3), mask=[[0, 1, 1], [0, 0, 0]])
    assert kk.std(pairs, 1, ddof=1).tolist() == [None, 30]


@pytest.mark.parametrize("kind", [np.asarray, da.from_array], ids=["numpy", "dask"])
def test_a_time_that_its_type_cannot_hold_is_an_error(kind):
    long = np.array([73_000, 73_000, -73_000], "m8[D]").astype("m8[ns]")
    assert np.asarray(kk.sum(kind(long))) == long[0]
    for call in (
        lambda a: kk.sum(a[:2]),
        lambda a: kk.sum(a[:1], initial=long[0]),
        lambda a: kk.sum(a[:1], weights=[2]),
        lambda a: kk.ptp(a),
        lambda a: kk.Windows().nansum(a),
        lambda a: kk.Groups.from_labels([0, 0, 1]).sum(a),
    ):
        with pytest.raises(OverflowError, match=r"too large for timedelta64\[ns\]"):
            np.asarray(call(kind(long)))


@pytest.mark.parametrize("name", ["mean", "nanmean", "std"])
def test_dates_on_dask_take_memory_for_a_few_chunks(name):
    start = np.datetime64("2021-03-04T05:06:07.000000001")
    dates = (da.arange(6400, chunks=100) * 2 + start.astype(int)).view("M8[ns]")
    held = []

    def count_chunks(key, result, graph, state, *_):
        held.append(sum(getattr(value, "nbytes", 0) == 800 for value in state["cache"].values()))

    with Callback(posttask=count_chunks):
        result = kk.reduce(dates, name).compute(scheduler="synchronous")
    assert result == (np.timedelta64(3695, "ns") if name == "std" else start + 6399)
    assert max(held) <= 8


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kk.sum(DATES), r"sum is not defined for datetime64\[ns\]"),
        (lambda: kk.nanvar(DURATIONS), "nanvar is not defined for timedelta64"),
        (lambda: kk.exact_nansum(DURATIONS), "exact_nansum is not defined for timedelta64"),
        (lambda: kk.prod(DURATIONS), "prod is not defined"),
        (lambda: kk.reduce(DATES, kk.Reducer("?", "mine")), "mine is not defined"),
        (lambda: kk.mean(DATES, dtype=float), "dtype cannot be given"),
        (lambda: kk.max(DATES, fill=np.timedelta64(1, "s")), "fill must be one datetime64"),
    ],
)
def test_what_times_do_not_define_is_refused(call, message):
    with pytest.raises(TypeError, match=message):
        call()


def test_a_time_zone_is_named_as_the_reason_for_refusing_times():
    column = pd.Series([None, "2020-01-01"], dtype="datetime64[ns, CET]")
    arrow = column.astype("timestamp[ns, tz=CET][pyarrow]")
    for values in (column, column.array, pd.Index(column), column.to_frame(), list(column), arrow):
        with pytest.raises(TypeError, match=r"time zone, CET.*tz_convert"):
            kk.nanmax(values)


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "boolean", "int64[pyarrow]"])
def test_na_is_skipped_or_else_makes_the_result_nan(dtype):
    column = pd.Series([1, None, 0, 1], dtype=dtype)
    for values in (column, column.array, pd.DataFrame({"x": column})):
        got = kk.reduce(values, ["nansum", "nanmean", "count"])
        assert got == (column.sum(), column.mean(), column.count())
        assert np.isnan(kk.sum(values))


@pytest.mark.parametrize("last", [None, 5], ids=["with NA", "without"])
@pytest.mark.parametrize("dtype", ["Int64", "int64[pyarrow]", *["UInt8", "Float32"] * FULL])
def test_na_counts_as_nan(dtype, last):
    column = pd.Series([200, 3, last, 7], dtype=dtype)
    names = ["nansum", "nanmax", "max", "nanmean", "nanargmin", "argmax", "count", "last"]
    if FULL:
        names = [name for name in kk.__all__ if type(getattr(kk, name)) is type(kk.sum)]
        names.remove("reduce")
    for name in names:
        want = kk.reduce(np.asarray(column), name, q=0.5)
        if not np.isnan(want):
            want = want.astype(kk.reduce(np.asarray(column.dropna()), name, q=0.5).dtype)
        for values in (column, column.array, pd.Index(column), column.to_frame()):
            assert_same(kk.reduce(values, name, q=0.5), want)


B = 1700000000123456789
LARGE = [B, B + 1, None, B + 3]


@pytest.mark.parametrize(
    "column",
    [pd.array(LARGE, "Int64"), pd.Series(LARGE, dtype="int64[pyarrow]"), pa.array(LARGE)],
    ids=["pandas", "pandas on Arrow", "Arrow"],
)
def test_na_leaves_integers_whole_unless_a_result_is_missing(column):
    whole = np.array([B, B + 3])
    assert_same(kk.nanmin(column), whole[0])
    assert_same(kk.nansum(column), np.int64(3 * B + 4))
    assert_same(kk.Groups.from_labels([0, 0, 1, 1]).nanmin(column), whole)
    assert_same(kk.Groups([0, 2, 4]).nanfirst(column), whole)
    assert_same(kk.Groups.from_labels([0, 0, -1, 1]).min(column), whole)
    assert_same(kk.Windows(2).nanmax(column), B + np.array([0, 1, 1, 3]))
    assert_same(kk.max(column, where=[True, True, False, False]), np.int64(B + 1))
    assert kk.Groups([0, 2, 4]).argmax(column).tolist() == [1, 2]
    assert_same(kk.Groups([0, 2, 4]).min(column), np.array([B, np.nan]))
    assert_same(kk.Groups([0, 2, 3]).nanmin(column), np.array([B, np.nan]))
    assert_same(kk.Groups([0, 2, 3]).nanmin(column, fill=-1), np.array([B, -1]))
    assert_same(kk.Groups([0, 2, 3]).nanmin(column, fill=0.5), np.array([B, 0.5]))
    with pytest.raises(TypeError, match="cannot hold NA"):
        kk.Partial(column, "nanmin")


@pytest.mark.parametrize("dtype", ["boolean", "Float64", *["Int8"] * FULL])
def test_any_and_all_skip_na_as_in_pandas(dtype):
    for first in (False, True):
        column = pd.Series([first, None], dtype="boolean").astype(dtype)
        assert kk.reduce(column, ["any", "all"]) == (column.any(), column.all()) == (first, first)
    assert not kk.any(pa.array([False, None]))


def test_integers_with_na_are_not_rounded_where_that_changes_no_type():
    column = pd.Series([2**60, None, 2**60 + 1, -(2**61)], dtype="Int64")
    assert_same(kk.nansum(column, dtype=np.int64), np.int64(1))
    assert_same(kk.exact_nansum(column), np.float64(1))
    assert_same(kk.nanargmax(column), np.int64(2))


def test_a_table_of_mixed_nullable_columns_is_reduced():
    table = pd.DataFrame({"n": pd.array([1, None], "Int8"), "b": pd.array([None, True])})
    table["x"] = [0.5, 2.0]
    assert_same(kk.nansum(table, 0), np.array([1, 1, 2.5]))


def test_weights_of_entries_give_a_masked_variance_its_freedom():
    groups = kk.Groups([0, 2], [0, 1]).weighted([5.0, 5.0])
    assert groups.var(np.ma.array([1.0, 3.0]), ddof=2).tolist() == [1.25]


def test_a_masked_call_copies_neither_the_entries_nor_their_weights():
    entries = 100_000
    groups = kk.Groups([0, entries], np.arange(entries) % 2).weighted(np.ones(entries))
    values = np.ma.array([1.0, 3.0])
    assert pickle.loads(pickle.dumps(groups)).var(values) == groups.var(values) == [1]
    tracemalloc.start()
    try:
        groups.var(values)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < entries


def test_too_few_times_give_the_fill_even_if_one_is_nat():
    days = np.array(["2020-01-01", "NaT"], "M8[D]")
    assert kk.max(days, min_count=9, fill=days[0]) == days[0]
    assert kk.argmax(days, min_count=9, fill=-1) == -1
    assert np.isnat(kk.max(days, min_count=2, fill=days[0]))


def test_a_program_may_block_the_import_of_pandas(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert kk.sum([1.0, 2.0]) == 3


@pytest.mark.parametrize("name", ["initial", "fill"])
@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("M8[ns]", np.datetime64("9999-12-31")),
        ("M8[ns]", "0001-01-01"),
        ("M8[ns]", datetime.datetime.max),
        ("M8[D]", pd.Timestamp("2020-01-01T12")),
        ("m8[s]", np.timedelta64(1500, "ms")),
        ("m8[us]", datetime.timedelta.max),
        ("m8[s]", np.uint64(2**64 - 1)),
    ],
)
def test_a_given_time_that_the_unit_would_change_is_refused(name, dtype, value):
    with pytest.raises(ValueError, match=f"{name} .* does not fit"):
        kk.min(np.array([1, 2], dtype), **{name: value})


@pytest.mark.parametrize(
    "value",
    ["1970", np.datetime64(0, "ns"), datetime.date(1970, 1, 1), datetime.datetime(1970, 1, 1), 0],
)
def test_a_given_time_may_have_another_unit(value):
    assert kk.min(np.array([1, 2], "M8[s]"), initial=value) == np.datetime64(0, "s")

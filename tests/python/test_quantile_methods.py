"""NumPy's thirteen quantile methods, against NumPy itself."""

import dask.array as da
import kernkeep as kk
import numpy as np
import pytest
from checks import assert_same
from numpy.lib.stride_tricks import sliding_window_view

PICKING = ["lower", "higher", "nearest", "inverted_cdf", "closest_observation"]
METHODS = [
    *PICKING,
    *("linear", "midpoint", "averaged_inverted_cdf", "interpolated_inverted_cdf"),
    *("hazen", "weibull", "median_unbiased", "normal_unbiased"),
]
# For small sizes, many of these lie on a jump or a rounding error away from one.
Q = np.concatenate([np.arange(121) / 120, np.linspace(0, 1, 29), [1e-300, 1 - 2.0**-53]])

every_method = pytest.mark.parametrize("method", METHODS)


def assert_as_numpy(got, want, method):
    assert_same(got, want, atol=0 if method in PICKING else 2000 * np.spacing(want.dtype.type(1)))


def draw(*shape):
    """Whole numbers below 500, with ties."""
    return np.random.default_rng(shape).integers(-500, 500, shape) // 50 * 50.0


@every_method
def test_one_row_of_any_length_gives_numpys_values(method):
    for length in [*range(1, 14), 40, 300, 20_000]:
        for a in draw(length), draw(length) + np.linspace(0, 1, length):
            for q in (Q, 0.35, 0, 1) if method != "linear" else (Q, 0.35):
                want = np.quantile(a, q, method=method)
                assert_as_numpy(kk.quantile(a, q, method=method), want, method)


@every_method
@pytest.mark.filterwarnings("ignore:All-NaN")
def test_columns_with_any_number_of_nans_give_numpys_values(method):
    for length in 12, 300:
        a = draw(length, 20) + np.random.default_rng(0).random((length, 20))
        a[np.triu_indices(min(length, 20), 1, 20)] = np.nan
        for op in "percentile", "nanpercentile":
            want = getattr(np, op)(a, 100 * Q, axis=0, method=method)
            assert_as_numpy(getattr(kk, op)(a, 100 * Q, axis=0, method=method), want, method)


@every_method
@pytest.mark.parametrize("dtype", ["f4", "u1", "i8"])
def test_result_types_are_numpys(method, dtype):
    a = (np.abs(draw(11)) // 2).astype(dtype)
    # With a float32 q, NumPy interpolates integers in float32.
    for q in 0.3, [0.3, 0.5], np.float32(0.25) if dtype == "f4" else np.float64(0.25):
        assert_as_numpy(kk.quantile(a, q, method=method), np.quantile(a, q, method=method), method)


@pytest.mark.parametrize("method", PICKING)
def test_a_picked_value_is_exact_in_any_type(method):
    large = 2**63 - 1 - np.arange(9)
    for a in large, large % 3 == 0:
        assert_same(kk.quantile(a, Q, method=method), np.quantile(a, Q, method=method))
    with pytest.raises(ValueError, match="give a fill"):
        kk.quantile(large[:0], 0.5, method=method)
    assert kk.quantile(large[:0], 0.5, method=method, fill=-1) == -1


@every_method
def test_groups_and_windows_take_a_method(method):
    a = draw(900) + np.linspace(0, 1, 900)
    offsets = np.cumsum(np.arange(20))
    want = [np.quantile(part, Q, method=method) for part in np.split(a, offsets)[1:-1]]
    assert_as_numpy(kk.Groups(offsets).quantile(a, Q, method=method), np.stack(want, 1), method)
    for size in 6, 600:
        want = np.quantile(sliding_window_view(a, size), [0.25, 0.5], axis=1, method=method)
        got = kk.Windows(size).quantile(a, [0.25, 0.5], method=method)
        assert_as_numpy(got[:, size - 1 :], want, method)


def test_in_a_list_and_on_dask_the_median_keeps_its_own_method_and_type():
    a = np.array([8, 1, 4, 2])
    lazy = kk.reduce(da.from_array(a, 2), ["quantile", "median"], q=0.5, method="lower")
    picked, median = da.compute(*lazy)
    assert (picked, picked.dtype, median, median.dtype) == (2, "i8", 3, "f8")


def test_no_method_costs_a_compile(tmp_path):
    runtime = kk.Runtime(cache_dir=tmp_path)
    results = {kk.quantile(np.arange(7) ** 2, 0.3, method=m, runtime=runtime) for m in METHODS}
    assert len(results) > 5
    assert runtime.stats().compiles == 1


@pytest.mark.parametrize("method", ["hazel", 3, "\ud800"])
def test_an_unknown_method_is_refused(method):
    with pytest.raises(ValueError, match="method"):
        kk.quantile([1.0], 0.5, method=method)


@pytest.mark.parametrize("method", ["lower", "higher", "nearest", "midpoint", "inverted_cdf"])
def test_a_float32_q_jumps_where_numpys_does(method):
    tens = np.arange(0, 101, 10.0)
    assert kk.quantile(tens, np.float32(0.7), method="lower") == 70
    q = (np.arange(101) / 100).astype(np.float32)
    for a in (tens, np.arange(101.0)):
        want = np.quantile(a, q, method=method)
        assert_same(kk.quantile(a, q, method=method), want)
        assert_same(kk.quantile(da.from_array(a, 7), q, method=method).compute(), want)
        assert_same(kk.Groups([0, len(a)]).quantile(a, q, method=method)[:, 0], want)
        assert_same(kk.Windows().quantile(a, q, method=method)[:, -1], want)
        percent = np.arange(101, dtype=np.float32)
        want = np.percentile(a, percent, method=method)
        assert_same(kk.percentile(a, percent, method=method), want)

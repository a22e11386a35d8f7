"""How weights line up with values, in memory and on Dask."""

import itertools

import dask.array as da
import kernkeep as kk
import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("error")
SQUARE = np.arange(1.0, 10).reshape(3, 3)
W = np.array([1.0, 2.0, 5.0])
KINDS = pytest.mark.parametrize(
    "kind", [np.asarray, lambda a: da.from_array(a, chunks=2)], ids=["numpy", "dask"]
)


@KINDS
def test_weights_shaped_like_the_reduced_axis_lie_along_it(kind):
    for weights in (W, kind(W)):
        assert np.asarray(kk.mean(kind(SQUARE), 0, weights=weights)).tolist() == [5.5, 6.5, 7.5]


@KINDS
@pytest.mark.parametrize("shape", [(3, 3, 3), (2, 3, 4), (3, 1, 3)])
def test_weights_line_up_as_in_numpys_average(kind, shape):
    random = np.random.default_rng(0)
    a = random.random(shape)
    for axes in [(0,), (-2,), (2,), *itertools.permutations(range(3), 2), (2, 0, 1)]:
        weights = random.random([shape[axis] for axis in axes])
        got = kk.mean(kind(a), axes, weights=kind(weights))
        np.testing.assert_allclose(got, np.average(a, axes, weights), rtol=1e-13)


def test_weights_line_up_with_the_axis_of_groups():
    assert kk.Groups([0, 3]).mean(SQUARE, 0, weights=W).tolist() == [[5.5, 6.5, 7.5]]


@KINDS
@pytest.mark.parametrize("op", ["sum", ["mean", "nansum"]])
def test_a_sum_that_could_be_read_both_ways_is_refused(kind, op):
    with pytest.raises(ValueError, match=r"\(3, 1\).*\(1, 3\)"):
        kk.reduce(kind(SQUARE), op, 0, weights=W)


@KINDS
@pytest.mark.parametrize(
    "domain", [kk, kk.Groups.from_labels([0, 0]), kk.Windows(2)], ids=["axes", "labels", "windows"]
)
@pytest.mark.parametrize("op", ["mean", "nanvar"])
def test_weights_that_would_cancel_are_refused(kind, domain, op):
    for weights in (W, kind(W), np.ma.array(W, mask=[0, 1, 0])):
        with pytest.raises(ValueError, match=r"cancel.*\(2, 1\).*\(1, 3\)"):
            domain.reduce(kind(SQUARE[:2]), op, 0, weights=weights)


def test_no_chunk_reads_the_weights_otherwise_than_the_whole():
    a, weights = np.arange(12.0).reshape(3, 4), np.arange(1.0, 5)
    for chunks in (1, 2, 3):
        lazy = da.from_array(a, chunks)
        assert kk.sum(lazy, 0, weights=weights).compute().tolist() == (a.sum(0) * weights).tolist()
        np.testing.assert_allclose(kk.mean(lazy, 0, weights=W), np.average(a, 0, W), rtol=1e-14)


@KINDS
def test_a_sum_with_one_reading_is_silent(kind):
    assert np.asarray(kk.sum(kind(SQUARE[:, :2]), 0, weights=W)).tolist() == [44, 52]
    assert np.asarray(kk.sum(kind(SQUARE), 0, weights=W[None])).tolist() == [12, 30, 90]
    assert np.asarray(kk.sum(kind(SQUARE), 1, weights=W)).tolist() == [20, 44, 68]
    assert np.asarray(kk.sum(kind(SQUARE[:2]), 0, weights=W)).tolist() == [5, 14, 45]

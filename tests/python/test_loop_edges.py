"""Sizes on either side of those at which the planner or a kernel changes its way."""

import kernkeep as kk
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def whole_numbers(*shape, dtype="f8"):
    return np.random.default_rng(shape).integers(-1000, 1000, shape).astype(dtype)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_short_rows_of_every_length_are_sorted(dtype):
    for length in range(1, 259):
        rows = whole_numbers(19, length, dtype=dtype)
        every_rank = np.linspace(0, 1, length)
        assert_allclose(kk.quantile(rows, every_rank, axis=1).T, np.sort(rows), atol=1e-3)


@pytest.mark.parametrize("dtype", ["i1", "f4", "f8"])
def test_rows_keep_their_places_whichever_way_they_are_read(dtype):
    for count in (1, 2, 5, 15, 16, 37):
        for length in (3, 4, 31, 32, 127, 128):
            rows = whole_numbers(count, length).astype("i8").astype(dtype)
            mean, position = kk.reduce(rows, ["mean", "argmax"], axis=1)
            assert_allclose(mean, rows.mean(axis=1, dtype="f8"), rtol=1e-6)
            assert_array_equal(position, rows.argmax(axis=1))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_rows_of_middle_length_give_the_same_bits_fused_or_alone(dtype):
    rows = np.random.default_rng(0).lognormal(0, 8, (37, 100)).astype(dtype)
    fused, _ = kk.reduce(rows, ["mean", "argmax"], axis=1)
    assert_array_equal(kk.mean(rows, axis=1), fused)


@pytest.mark.parametrize("shape", [(8191, 17), (8192, 17), (8192, 128)])
def test_medians_of_long_columns(shape):
    matrix = whole_numbers(*shape)
    assert_array_equal(kk.median(matrix, axis=0), np.median(matrix, axis=0))


def test_a_short_middle_axis():
    block = whole_numbers(1000, 20, 4)
    assert_array_equal(kk.sum(block, axis=1), block.sum(axis=1))

"""Weights shaped like the reduced axes line up with them, as in numpy.average."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

SQUARE = np.arange(1.0, 10).reshape(3, 3)
WEIGHTS = np.array([1.0, 2, 5])


def test_a_mean_down_a_square(kk):
    assert kk.reduce("mean", SQUARE, "--axis", 0, "--weights", WEIGHTS).tolist() == [5.5, 6.5, 7.5]


@pytest.mark.parametrize("axes", [(0,), (-2,), (0, 1), (2, 0)])
def test_any_axes_in_the_order_given(kk, field, axes):
    weights = np.random.default_rng(2).random([field.shape[axis] for axis in axes])
    result = kk.reduce("mean", field, f"--axis={axes}", "--weights", weights)
    assert_allclose(result, np.average(field, axes, weights))


@pytest.mark.parametrize(("index", "axis"), [("1, ::2", 0), ("..., ::2, 3", -1)])
def test_they_line_up_with_the_whole_file_and_are_sliced_with_it(kk, field, index, axis):
    weights = np.arange(1.0, 7)
    result = kk.reduce("mean", field, "--slice", index, "--axis", axis, "--weights", weights)
    assert_allclose(result, np.average(eval(f"field[{index}]"), axis, weights[::2]))


def test_groups_along_the_first_axis(kk):
    groups = ["--labels", np.array([0, 1, 1]), "--axis", 0]
    result = kk.reduce("mean", SQUARE, *groups, "--weights", WEIGHTS)
    assert_allclose(result, [SQUARE[0], np.average(SQUARE[1:], 0, WEIGHTS[1:])])


@pytest.mark.parametrize("operations", ["sum", "mean,sum"])
def test_a_sum_that_reads_both_ways_is_refused(kk, operations):
    message = kk.refusal("reduce", operations, SQUARE, "--axis", 0, "--weights", WEIGHTS)
    assert "(3, 1)" in message
    assert "(1, 3)" in message
    assert kk.reduce("sum", SQUARE[:, :2], "--axis", 0, "--weights", WEIGHTS).tolist() == [44, 52]


def test_weights_that_would_cancel_are_refused(kk):
    values, weights = np.ones((3, 4)), np.arange(4.0)
    assert "cancel" in kk.refusal("reduce", "mean", values, "--axis", 0, "--weights", weights)
    assert "cancel" in kk.refusal(
        "reduce", "std", values[None], "--window", 2, "--weights", WEIGHTS[:, None]
    )

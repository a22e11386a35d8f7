import numpy as np
import pytest


@pytest.mark.parametrize(
    ("typed", "sums"),
    [
        (["--window", "2"], [1, 3, 6, 12]),
        (["--window=3", "--center"], [3, 7, 14, 12]),
        (["--window", "ALL"], [1, 3, 7, 15]),
        (["--window", "3", "--min-count", "3", "--fill", "0"], [0, 0, 7, 14]),
    ],
)
def test_windows_move_along_the_last_axis(kk, typed, sums):
    assert kk.reduce("sum", np.array([[1.0, 2, 4, 8]]), *typed).tolist() == [sums]


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        (["--window", "0"], "at least 1, not 0"),
        (["--window", "week"], "--window"),
        (["--center"], "--center needs a --window"),
        (["--window", "2", "--axis", "0,1"], "one axis, not 2"),
    ],
)
def test_a_bad_window_is_a_mistake_of_usage(kk, typed, complaint):
    assert complaint in kk.refusal("reduce", "sum", np.eye(2), *typed, status=2)

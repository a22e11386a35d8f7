"""Exact sums against Python's rationals, and on Dask."""

import math
from fractions import Fraction

import dask.array as da
import kernkeep as kk
import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

FINITE = st.floats(allow_nan=False, allow_infinity=False)


def rounded(number):
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


@given(st.lists(FINITE, min_size=1), st.lists(FINITE), st.randoms(use_true_random=False))
def test_results_are_the_rational_ones_rounded_once(kept, cancelled, random):
    values = [*kept, *cancelled, *(-x for x in cancelled)]
    random.shuffle(values)
    total = sum(map(Fraction, kept))
    assert kk.reduce(values, ["exact_sum", "exact_nanmean"]) == (
        rounded(total),
        rounded(total / len(values)),
    )


def test_each_term_of_an_expression_is_rounded_and_then_summed():
    x, y = np.random.default_rng(0).lognormal(0, 20, (2, 5000))
    assert kk.exact_sum(kk.expression("x * y - y", x=x, y=y)) == math.fsum(x * y - y)


def test_a_narrow_dtype_is_reached_in_one_rounding_with_wider_weights_too():
    result = kk.exact_sum(np.ones(3, "f4"), dtype="f4", weights=[1, 2.0**-24, 2.0**-100])
    assert (result.dtype, result) == ("f4", 1 + 2.0**-23)


@pytest.mark.parametrize("chunks", [-1, (1, -1), (-1, 500), (7, 1111), ((1, 46), (3000, 1, 139))])
def test_the_oceans_weighted_total_has_the_same_bits_in_any_chunks(chunks):
    folder = ROOT.parent / "shared/data/ocean"
    if not folder.is_dir():
        pytest.skip(f"{folder} is absent")
    temperature, area = np.load(folder / "temperature.npy"), np.load(folder / "area.npy")
    total = sum(map(Fraction, (temperature * area).ravel()))
    mean = total / (len(temperature) * sum(map(Fraction, area)))
    lazy = kk.reduce(da.from_array(temperature, chunks), ["exact_sum", "exact_mean"], weights=area)
    assert da.compute(*lazy) == (float(total), float(mean))

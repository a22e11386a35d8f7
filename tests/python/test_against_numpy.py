"""Every function against NumPy 2: values, result types, and exception types."""

import itertools
import warnings
from typing import NamedTuple

import kernkeep as kk
import numpy as np
import pytest
from checks import assert_same
from conftest import FULL
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

TOTALS = ["sum", "prod", "nansum", "nanprod"]
SPREADS = ["var", "std", "nanvar", "nanstd"]
EXTREMES = ["min", "max", "nanmin", "nanmax"]
POSITIONS = ["argmin", "argmax", "nanargmin", "nanargmax"]
QUANTILES = ["quantile", "percentile", "nanquantile", "nanpercentile"]
ORDERED = [*QUANTILES, "median", "nanmedian"]
TAKE_DTYPE = [*TOTALS, *SPREADS, "mean", "nanmean"]
TAKE_WHERE = [*TAKE_DTYPE, *EXTREMES, "any", "all"]
OPS = [*TAKE_WHERE, *POSITIONS, *ORDERED, "ptp", "count"]
FLOATS = ["f2", "f4", "f8"]
OTHERS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]


class Kernels(NamedTuple):
    """What is compiled in. Hypothesis varies the rest, so a test costs a few compiles."""

    op: str
    stored: str
    masked: bool = False
    dtype: str | None = None


def kernels_to_test():
    floats, others = itertools.cycle(FLOATS), itertools.cycle(OTHERS)
    for position, op in enumerate(OPS):
        masked, dtype = op in TAKE_WHERE, "f8" if op in TAKE_DTYPE else None
        if FULL:
            yield from (Kernels(op, stored) for stored in FLOATS + OTHERS)
            yield Kernels(op, ">f4", masked)
            yield Kernels(op, ">i2", masked, dtype)
        else:
            yield Kernels(op, "<>"[position % 4 == 1] + next(floats), masked and position % 3 == 0)
            if op in ("sum", "mean", "var", "max", "argmin", "median", "quantile", "ptp", "any"):
                yield Kernels(
                    op, next(others), masked and position % 3 == 1, dtype if position % 2 else None
                )


@st.composite
def laid_out(draw, values):
    """The same values with permuted, stepped and reversed strides, perhaps unaligned."""
    rank = values.ndim
    order = draw(st.permutations(range(rank)))
    steps = [draw(st.sampled_from([1, 1, -1, 2])) for _ in range(rank)]
    shape = [values.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    offset = draw(st.integers(0, 1))
    memory = np.full(int(np.prod(shape)) * values.itemsize + offset, 0x7F, np.uint8)
    view = np.ndarray(shape, values.dtype, memory, offset)
    view = view[(..., *(slice(None, None, step) for step in steps))].transpose(np.argsort(order))
    view[...] = values
    view.flags.writeable = False
    return view


@st.composite
def inputs(draw, op, stored):
    """Small multiples of a half, so that there are ties, and nothing overflows part of the way."""
    # NumPy has no one answer for the order statistics of an empty array.
    lengths = st.sampled_from([3, 1, 2, 5, 17, 40] + ([] if op in ORDERED else [0]))
    shape = draw(st.lists(lengths, max_size=4).filter(lambda shape: np.prod(shape) <= 700))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    dtype = np.dtype(stored)
    if dtype.kind != "f":
        values = random.integers(
            -4 if dtype.kind == "i" else 0, 2 if dtype.kind == "b" else 5, shape
        )
    else:
        values = np.array(random.integers(-4, 5, shape) / 2)
        values[random.random(shape) < draw(st.sampled_from([0, 0.05, 0.7]))] = np.nan
        if op not in [*ORDERED, "nanargmin", "nanargmax"]:  # See "Differences from NumPy".
            values[random.random(shape) < draw(st.sampled_from([0, 0, 0.05]))] = np.inf
    return draw(laid_out(np.array(values, dtype)))


@st.composite
def keywords_for(draw, kernels, a):
    op, choices = kernels.op, {"keepdims": st.booleans()}
    axes = [st.none()]
    if a.ndim:
        axes.append(st.integers(-a.ndim, a.ndim - 1))
        if op not in POSITIONS:
            axes.append(arrays.valid_tuple_axes(a.ndim, min_size=int(op in ORDERED)))
    choices["axis"] = st.one_of(axes[::-1])
    if op in SPREADS:
        choices["ddof"] = st.sampled_from([1, 0, 0.5, 3])
    if op in TOTALS + EXTREMES:
        choices["initial"] = st.integers(0, 3)
    required = {}
    if op in QUANTILES:
        q = st.integers(0, 8).map(lambda n: n / 8 * (100 if "percent" in op else 1))
        required["q"] = q | st.lists(q, min_size=1, max_size=3)
    if kernels.dtype:
        required["dtype"] = st.just(kernels.dtype)
    if kernels.masked:
        shapes = st.integers(0, a.ndim).map(lambda dropped: a.shape[dropped:])
        required["where"] = arrays.arrays(bool, shapes)
        if op in EXTREMES:
            required["initial"] = choices.pop("initial")
    return draw(st.fixed_dictionaries(required, optional=choices))


def numpy_result(op, a, keywords):
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        if op == "count":
            return np.sum(~np.isnan(a), **keywords)
        if op in QUANTILES and a.dtype == bool:  # NumPy cannot subtract these.
            a = a.astype(np.uint8)
        # Several of NumPy's NaN-skipping forms are wrong or fail for byte-swapped input.
        return np.asarray(getattr(np, op)(a.astype(a.dtype.newbyteorder("=")), **keywords))[()]


@pytest.mark.parametrize("kernels", list(kernels_to_test()), ids=lambda k: "-".join(map(str, k)))
@given(data=st.data())
def test_a_function_gives_what_numpy_gives(kernels, data):
    a = data.draw(inputs(kernels.op, kernels.stored))
    keywords = data.draw(keywords_for(kernels, a))
    function = getattr(kk, kernels.op)
    try:
        want = numpy_result(kernels.op, a, keywords)
    except (ValueError, TypeError) as error:
        # An empty bool array is wrong for ptp in two ways, and we look at the type first.
        bad_type = isinstance(error, TypeError) or (kernels.op == "ptp" and a.dtype == bool)
        with pytest.raises(TypeError if bad_type else ValueError):
            function(a, **keywords)
        return

    got = function(a, **keywords)
    if want.dtype.kind == "f":
        dtype = want.dtype
        if kernels.op in QUANTILES:  # NumPy's type changes if a slice holds only NaN.
            dtype = numpy_result(kernels.op, np.zeros_like(a), keywords).dtype
        # NumPy's type, with the values that it finds in float64.
        with np.errstate(over="ignore"):
            want = numpy_result(kernels.op, a.astype(float), keywords).astype(dtype)
        assert_same(got, want, rtol=max(2 * float(np.finfo(want.dtype).eps), 1e-13), atol=1e-13)
    else:
        assert_same(got, want)

    out = np.zeros((*want.shape, 2), got.dtype)[..., 0]
    assert function(a, out=out, **keywords) is out
    np.testing.assert_array_equal(out, got)


def test_every_reduction_that_numpy_has_is_compared():
    assert set(OPS) - {"count"} == {name for name in kk._core.__all__ if hasattr(np, name)}

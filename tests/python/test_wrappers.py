"""Arrays of other libraries, and objects that only wrap one."""

import collections
import types

import kernkeep as kk
import numpy as np
import pandas as pd
import pint
import pyarrow as pa
import pytest
import xarray as xr

MASKED = np.ma.array([1.0, 100.0, 3.0], mask=[0, 1, 0])


@pytest.mark.parametrize(
    "values",
    [
        pa.array([1, None, 3]),
        pa.array([1.0, None, 3.0]),
        pa.chunked_array([[1, None], [3]]),
        [pa.array([1, None]), pa.array([None, 3])],
        pd.array([1, None, 3], "Int64"),
        pd.Series([1, None, 3], dtype="float64[pyarrow]"),
        xr.DataArray([1, np.nan, 3], {"mask": ("x", [True, True, True])}, "x"),
    ],
    ids=lambda values: type(values).__name__,
)
def test_a_missing_value_is_nan_as_numpy_converts_it(values):
    assert kk.nanmean(values) == 2


def test_arrow_booleans_make_a_mask_unless_one_is_missing():
    assert kk.sum([1.0, 2.0], where=pa.array([False, True])) == 2
    for where in (pa.array([True, None]), pa.array([1, None])):
        with pytest.raises(TypeError, match="where must be an array of bool"):
            kk.sum([1.0, 2.0], where=where)


def test_dlpack_serves_an_object_that_refuses_numpys_conversion():
    class Tensor:
        def __array__(self, dtype=None, copy=None):
            raise TypeError

        def __dlpack__(self, **keywords):
            return np.arange(3.0).__dlpack__(**keywords)

    assert kk.sum(Tensor()) == 3


class Variable:
    def __array__(self, dtype=None, copy=None):
        return MASKED


class Exported(Variable):
    def __dlpack__(self, **keywords):
        return MASKED.data.__dlpack__(**keywords)


class Quantity:
    mask = MASKED.mask

    def __array__(self, dtype=None, copy=None):
        return MASKED.data


@pytest.mark.parametrize(
    "values",
    [
        [Variable(), Variable()],
        collections.UserList([MASKED]),
        [Exported()],
        Quantity(),
        types.SimpleNamespace(
            __array_interface__=MASKED.data.__array_interface__ | {"mask": ~MASKED.mask}
        ),
    ],
    ids=["list of wrappers", "other sequence", "dlpack", "mask attribute", "array interface"],
)
def test_no_conversion_drops_a_mask(values):
    with pytest.raises(TypeError, match="masked array"):
        kk.sum(values)


def test_no_conversion_drops_units():
    class Length(np.ndarray):  # As Astropy's quantities are.
        unit = "km"

    kilometres = pint.get_application_registry().Quantity
    for values in (
        kilometres(MASKED.data, "km"),
        kilometres(MASKED, "km"),
        [kilometres(1.0, "km")],
        xr.DataArray(kilometres(MASKED.data, "km")),
        MASKED.data.view(Length),
    ):
        with pytest.raises(TypeError, match="a has units"):
            kk.mean(values)
        with pytest.raises(TypeError, match="weights has units"):
            kk.sum(MASKED.data, weights=values)

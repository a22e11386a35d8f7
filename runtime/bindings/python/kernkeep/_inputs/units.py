"""The quantities of pint, as their magnitudes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from .._operations import Operation


def is_quantity(data: Any) -> bool:
    return hasattr(type(data), "magnitude") and hasattr(type(data), "units")


def magnitude(data: Any) -> Any:
    return data.magnitude if is_quantity(data) else data


def with_units(result: Any, row: Operation, values: Any, weights: Any, count: int | None) -> Any:
    """`result` in the units that pint gives it. `count` values make each, if that is known."""
    quantities = [each for each in (values, weights) if is_quantity(each)]
    if not quantities or row.yields in ("index", "truth"):
        return result
    make = type(quantities[0])
    sample = make(np.ones(2), values.units if is_quantity(values) else "")
    # Pint is asked, since it has rules for units with an offset, such as degrees Celsius.
    name = row.plain.removeprefix("exact_")
    units = getattr(np, name)(sample).units if name in ("sum", "var", "std") else sample.units
    if name == "ptp":
        units = (sample - sample).units
    elif name == "sum" and is_quantity(weights):
        units = units * weights.units
    elif name == "prod" and not sample.unitless:
        if count is None:
            raise TypeError(f"products of different numbers of {units} have no common unit")
        units = units**count
    return make(result, units)

"""One reduction of xarray's variables: names become axes, and xarray's defaults become keywords."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from .. import _core
from .._expression import expression
from .._inputs import calendars, text, times, units
from .._inputs.arrays import elementwise, is_masked
from .._inputs.masked import with_nan
from .._operations import Operation, built_in_operations
from .._reduce import reduce_marked

if TYPE_CHECKING:
    from collections.abc import Collection, Hashable, Mapping, Sequence

INSTEAD = "For what .kk lacks, leave it out to use xarray's own method"

_SKIPPING = {row.plain: row.name for row in built_in_operations() if row.skips_nan}


def aligned(obj: Any, other: Any, name: str) -> Any:
    """The variable of `other`, a DataArray, in the order of the labels of `obj`."""
    if not isinstance(other, xr.DataArray):
        raise TypeError(f"{name} must be a DataArray, not {type(other).__name__}")
    if foreign := [dim for dim in other.dims if dim not in obj.dims]:
        raise ValueError(f"{name} has the dimensions {foreign}, but the data only {list(obj.dims)}")
    for dim in other.dims:
        ours, theirs = obj.indexes.get(dim), other.indexes.get(dim)
        if ours is not None and theirs is not None and not ours.equals(theirs):
            if not theirs.is_unique:
                raise ValueError(
                    f"{name} cannot be aligned with the data, since it has "
                    f"{dim}={theirs[theirs.duplicated()][0]} more than once"
                )
            positions = theirs.get_indexer(ours)
            if (positions < 0).any():
                raise ValueError(f"{name} has no value for {dim}={ours[positions < 0][0]}")
            other = other.isel({dim: positions})
        if other.sizes[dim] != obj.sizes[dim]:
            raise ValueError(
                f"{name} has {other.sizes[dim]} values along {dim!r}, not {obj.sizes[dim]}"
            )
    return other.variable


def spread_over(variable: Any, sizes: Mapping[Hashable, int]) -> Any:
    """The variable, repeated along those of these dimensions that it lacks. Nothing is copied."""
    if sizes.keys() <= set(variable.dims):
        return variable
    return variable.set_dims({**variable.sizes, **sizes})


def _data_along(variable: Any, dims: Sequence[Hashable]) -> Any:
    """Its array, with an axis for each of `dims`."""
    data = variable.transpose(*(dim for dim in dims if dim in variable.dims)).data
    return data[(..., *(slice(None) if dim in variable.dims else None for dim in dims))]


def _is_plain_numbers(variable: Any) -> bool:
    return isinstance(variable.dtype, np.dtype) and variable.dtype.kind in "biuf"


def _is_whole(variable: Any) -> bool:
    """Whether it has integers or booleans, none of which can be missing."""
    is_integer = _is_plain_numbers(variable) and variable.dtype.kind != "f"
    return is_integer and not is_masked(units.magnitude(variable.data))


def _read_q(q: Any) -> Any:
    try:
        fractions = np.asarray(q, np.float64)
        if fractions.ndim <= 1:
            return fractions
    except (TypeError, ValueError):
        pass
    raise ValueError(f"q must be one number or a list of them, not {q!r}")


def _checked_weights(weights: Any) -> Any:
    if np.isnan(weights).any():
        raise ValueError("weights cannot be NaN; use weights.fillna(0)")
    return weights


def _checked_positions(name: str, positions: Any) -> Any:
    if np.ma.is_masked(positions):
        raise ValueError(f"{name} found a slice that is all NaN; with min_count=1 it gives NaN")
    return np.ma.getdata(positions)


@dataclass
class NamedCall:
    """The arguments of one method of the accessor, apart from the dimensions."""

    row: Operation
    skipna: bool | None
    min_count: int | None
    keep_attrs: bool
    keepdims: bool
    companions: dict[str, Any]
    """The variables of `weights` and `where`."""
    keywords: dict[str, Any]
    """What goes to the engine as it is."""
    keeps_integers: bool = False
    """Whether integers with whole weights have a whole sum. The engine's is a float64."""

    @classmethod
    def read(
        cls,
        obj: Any,
        row: Operation,
        skipna: bool | None = None,
        min_count: int | None = None,
        keep_attrs: bool | None = None,
        keepdims: bool = False,
        **keywords: Any,
    ) -> NamedCall:
        given = {name: keywords.pop(name, None) for name in ("weights", "where")}
        companions = {n: aligned(obj, other, n) for n, other in given.items() if other is not None}
        if row.takes_q:
            keywords["q"] = _read_q(keywords["q"])
        if keywords.get("method") == "linear":
            del keywords["method"]
        if keep_attrs is None:
            keep_attrs = xr.get_options()["keep_attrs"] is not False
        return cls(row, skipna, min_count, keep_attrs, keepdims, companions, keywords)

    @property
    def q_dims(self) -> tuple[str, ...]:
        """The dimension that a list of quantiles adds."""
        return (self.row.name,) if self.row.takes_q and self.keywords["q"].ndim else ()

    @property
    def q_coords(self) -> dict[str, Any]:
        return {self.row.name: self.keywords["q"]} if self.row.takes_q else {}

    @property
    def gives_positions(self) -> bool:
        return self.row.yields == "index" and not self.row.has_identity

    def drops(self, variable: Any) -> bool:
        """Whether a Dataset leaves this variable out, as it does text from a mean."""
        if not text.is_text(variable) or text.suits_text(self.row):
            return False
        return calendars.first_date(variable.data) is None

    def spread(self, variable: Any) -> Any:
        """The variable, with every dimension that the weights and the mask have."""
        for companion in self.companions.values():
            variable = spread_over(variable, companion.sizes)
        return variable

    def in_dataset(self, variable: Any) -> Any:
        """As in xarray, numbers meet the weights and the mask even if they lack the dimensions."""
        return self.spread(variable) if _is_plain_numbers(variable) else variable

    def attrs_of(self, source: Any) -> dict[Any, Any]:
        return dict(source.attrs) if self.keep_attrs else {}

    def on_no_dims(self, variable: Any) -> Any:
        """What a Dataset makes of a variable that has none of the reduced dimensions."""
        keeps_values = self.row.yields in ("total", "real", "same") and not self.row.takes_ddof
        if self.companions and _is_plain_numbers(variable):
            least = 1 if keeps_values and variable.ndim else None
            return replace(self, min_count=least).along(variable, ())
        where = self.companions.get("where")
        if where is not None and set(where.dims) <= set(variable.dims) and not self.drops(variable):
            return replace(self, min_count=None, companions={"where": where}).along(variable, ())
        if keeps_values and variable.ndim:
            return xr.Variable(variable.dims, variable.data, self.attrs_of(variable))
        if self.drops(variable):
            return variable
        return replace(self, min_count=None, companions={}).along(variable, ())

    def along(self, variable: Any, dims: Collection[Hashable]) -> Any:
        """The variable that is left when these dimensions are reduced."""
        variable = self.spread(variable)
        kept = (*self.q_dims, *(dim for dim in variable.dims if dim not in dims))
        result = xr.Variable(kept, self.run(variable, dims), self.attrs_of(variable))
        return result.set_dims((*self.q_dims, *variable.dims)) if self.keepdims else result

    def run(
        self, variable: Any, dims: Collection[Hashable], has_gaps: bool = False, **domain: Any
    ) -> Any:
        """The array of results. `has_gaps` says that the domain leaves some without values."""
        if not domain:
            self._refuse_empty(variable, dims)
        keywords = self.keywords | domain
        keywords["axis"] = tuple(axis for axis, dim in enumerate(variable.dims) if dim in dims)
        count = math.prod(variable.shape[axis] for axis in keywords["axis"])
        if not self._has_enough(variable, int(not has_gaps) if domain else count):
            keywords["min_count"] = self.min_count
        given = {name: _data_along(each, variable.dims) for name, each in self.companions.items()}
        keywords |= {name: units.magnitude(data) for name, data in given.items()}
        if (weights := keywords.get("weights")) is not None and weights.dtype.kind == "f":
            keywords["weights"] = elementwise(
                _checked_weights, getattr(weights, "_meta", weights), weights
            )

        data, restore = variable.data, None
        if (origin := calendars.first_date(data)) is not None:
            data, restore = calendars.convert(data, origin, self.row)
        elif text.is_text(variable) and text.suits_text(self.row):
            data, restore = text.convert(variable, self.row)
        numbers = units.magnitude(data)
        if isinstance(numbers.dtype, np.dtype) and numbers.dtype.kind not in "biufmM":
            times.refuse_zones(numbers)
            raise TypeError(f"{self.row.name} takes no values of type {numbers.dtype}. {INSTEAD}")
        if self.keeps_integers and _is_whole(variable) and _is_whole(self.companions["weights"]):
            common = np.result_type(numbers.dtype, keywords["weights"].dtype)
            if common.kind != "f":  # No integer type holds both uint64 and negative numbers.
                wide = "uint64" if common.kind == "u" else "int64"
                numbers = expression(f"x * {wide}(w)", x=numbers, w=keywords.pop("weights"))
        skips = self.skips_nan(variable.dtype)
        op = _SKIPPING.get(self.row.name, self.row.name) if skips else self.row.name
        result = self._reduce(numbers, op, keywords, has_gaps)
        if restore is not None:
            return restore(result)

        if self.row.plain == "prod" and units.is_quantity(data):
            leaves_out = domain or "where" in keywords or (skips and variable.isnull().any())
            return units.with_units(result, self.row, data, None, None if leaves_out else count)
        return units.with_units(result, self.row, data, given.get("weights"), count)

    def _has_enough(self, variable: Any, fewest: int) -> bool:
        """Whether `min_count` is sure to be met, so that integers can stay integers on Dask."""
        has_all = _is_whole(variable) and "where" not in self.companions
        return has_all and self.min_count in range(fewest + 1)

    def _reduce(self, data: Any, op: str, keywords: dict[str, Any], has_gaps: bool) -> Any:
        """As in xarray, a missing result is NaN."""
        row = self.row
        may_be_empty = has_gaps or "where" in keywords
        wants_nan = keywords.get("min_count") or (may_be_empty and not row.has_identity)
        has_nan = data.dtype.kind == "f" and row.yields not in ("index", "truth")
        is_duration = data.dtype.kind == "m" and row.plain == "mean"
        if has_nan or not (wants_nan or self.gives_positions or is_duration):
            result = _core.reduce(data, op, **keywords)
            return with_nan(result) if is_masked(result) else result
        # Xarray rounds a mean of durations to the tick on either side, and NumPy towards zero.
        result = reduce_marked(data, op, keywords, to_nearest=is_duration)
        if self.gives_positions and not wants_nan:
            return elementwise(partial(_checked_positions, row.name), np.empty(0, int), result)
        return with_nan(result)

    def _refuse_empty(self, variable: Any, dims: Collection[Hashable]) -> None:
        empty = [dim for dim in dims if variable.sizes.get(dim) == 0]
        if empty and not self.row.has_identity and self.row.yields != "real":
            raise ValueError(f"{self.row.name} has no values, as {empty[0]!r} has length 0")

    def skips_nan(self, dtype: Any) -> bool:
        """By default as in xarray."""
        if self.skipna is not None:
            return bool(self.skipna)
        if isinstance(dtype, np.dtype) and dtype.kind in "mM":
            return self.row.name in ("mean", "first", "last")
        return not isinstance(dtype, np.dtype) or dtype.kind in "fO"

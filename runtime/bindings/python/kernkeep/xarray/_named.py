"""One reduction of xarray's variables: names become axes, and xarray's defaults become keywords."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from .. import _core
from .._inputs.arrays import is_lazy
from .._inputs.text import is_text, reduce_text, suits_text
from .._operations import Operation, built_in_operations, domain_of, elementwise

if TYPE_CHECKING:
    from collections.abc import Collection, Hashable, Mapping, Sequence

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


def _read_q(q: Any) -> Any:
    try:
        fractions = np.asarray(q, np.float64)
        if fractions.ndim <= 1:
            return fractions
    except (TypeError, ValueError):
        pass
    raise ValueError(f"q must be one number or a list of them, not {q!r}")


def _refuse_all_nan(name: str, positions: Any) -> Any:
    if (positions < 0).any():
        raise ValueError(f"{name} found a slice that is all NaN; with min_count=1 it gives NaN")
    return positions


@dataclass
class NamedCall:
    """The arguments of one method of the accessor, apart from the dimensions."""

    row: Operation
    skipna: bool | None
    min_count: int | None
    keep_attrs: bool
    companions: dict[str, Any]
    """The variables of `weights` and `where`."""
    keywords: dict[str, Any]
    """What goes to the engine as it is."""

    @classmethod
    def read(
        cls,
        obj: Any,
        row: Operation,
        skipna: bool | None = None,
        min_count: int | None = None,
        keep_attrs: bool | None = None,
        **keywords: Any,
    ) -> NamedCall:
        given = {name: keywords.pop(name, None) for name in ("weights", "where")}
        companions = {n: aligned(obj, other, n) for n, other in given.items() if other is not None}
        weights = companions.get("weights")
        if weights is not None and not is_lazy(weights.data) and weights.isnull().any():
            raise ValueError("weights cannot be NaN; use weights.fillna(0)")
        if row.takes_q:
            keywords["q"] = _read_q(keywords["q"])
        if keywords.get("method") == "linear":
            del keywords["method"]
        if keep_attrs is None:
            keep_attrs = xr.get_options()["keep_attrs"] is not False
        return cls(row, skipna, min_count, keep_attrs, companions, keywords)

    @property
    def q_dims(self) -> tuple[str, ...]:
        """The dimension that a list of quantiles adds."""
        return (self.row.name,) if self.row.takes_q and self.keywords["q"].ndim else ()

    @property
    def q_coords(self) -> dict[str, Any]:
        return {self.row.name: self.keywords["q"]} if self.row.takes_q else {}

    def drops(self, variable: Any) -> bool:
        """Whether a Dataset leaves this variable out, as it does text from a mean."""
        return is_text(variable) and not suits_text(self.row)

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
        return xr.Variable(kept, self.run(variable, dims), self.attrs_of(variable))

    def run(
        self, variable: Any, dims: Collection[Hashable], has_gaps: bool = False, **domain: Any
    ) -> Any:
        """The array of results. `has_gaps` says that the domain leaves some without values."""
        if is_text(variable) and suits_text(self.row):
            return reduce_text(
                variable, self.row, lambda numbers: self.run(numbers, dims, has_gaps, **domain)
            )
        keywords = self.keywords | domain
        keywords["axis"] = tuple(axis for axis, dim in enumerate(variable.dims) if dim in dims)
        for name, companion in self.companions.items():
            keywords[name] = _data_along(companion, variable.dims)
        skips = self._skips_nan(variable.dtype)
        op = _SKIPPING.get(self.row.name, self.row.name) if skips else self.row.name
        keywords["min_count"] = self.min_count
        least = self.min_count or 0
        if not self.row.has_identity and (has_gaps or "where" in keywords):
            least = max(least, 1)
        if least and not self._can_be_nan(variable.dtype):
            # Integers have no NaN, so they become floats, as they do in xarray.
            result = _core.reduce(variable.data, op, fill=0, **keywords)
            counted = {"where": keywords.get("where", True), **domain_of(keywords)}
            values = variable.data if skips else variable.notnull().data
            return np.where(_core.count(values, **counted) >= least, result, np.nan)

        if not domain:
            self._refuse_empty(variable, dims)
        if not least and skips and self.row.yields == "index" and not self.row.has_identity:
            # The engine's own refusal asks for a `fill`, which the accessor does not have.
            positions = _core.reduce(variable.data, op, fill=-1, **keywords)
            return elementwise(
                partial(_refuse_all_nan, self.row.name), np.empty(0, np.int64), positions
            )
        return _core.reduce(variable.data, op, **keywords)

    def _refuse_empty(self, variable: Any, dims: Collection[Hashable]) -> None:
        empty = [dim for dim in dims if variable.sizes.get(dim) == 0]
        if empty and not self.row.has_identity and self.row.yields != "real":
            raise ValueError(f"{self.row.name} has no values, as {empty[0]!r} has length 0")

    def _skips_nan(self, dtype: np.dtype[Any]) -> bool:
        if self.skipna is not None or self.row.skips_nan:
            return bool(self.skipna) or self.row.skips_nan
        # Xarray skips NaT by default only for these.
        nullable = not isinstance(dtype, np.dtype)
        return (
            nullable
            or dtype.kind == "f"
            or (dtype.kind in "mM" and self.row.name in ("mean", "first", "last"))
        )

    def _can_be_nan(self, dtype: np.dtype[Any]) -> bool:
        if self.row.yields in ("index", "truth"):
            return False
        # A quantile's method may pick one of the values, and then keeps their type.
        return dtype.kind in "fmM" or (self.row.yields == "real" and "method" not in self.keywords)

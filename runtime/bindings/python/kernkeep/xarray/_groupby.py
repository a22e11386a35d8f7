"""`groupby`, `groupby_bins` and `resample`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import xarray as xr

from ._methods import Reductions, like
from ._named import INSTEAD, spread_over

if TYPE_CHECKING:
    from collections.abc import Callable, Hashable

    from ._labels import Labels
    from ._named import NamedCall


class GroupBy(Reductions):
    """The groups of an object, from `.kk.groupby`. A group that has no members gives NaN.

    Arithmetic, as in `groups - groups.mean()`, reduces nothing, and is xarray's own.
    """

    _over = "of each group"
    _without = ("keepdims",)
    # Otherwise NumPy would take this for one value, in `array - groups`.
    __array_ufunc__ = None

    def __init__(self, obj: Any, labels: Labels, theirs: Callable[[], Any]) -> None:
        self._theirs = theirs
        self._obj = obj
        self._labels = labels

    def __iter__(self) -> Any:
        return iter(self._theirs())

    def __len__(self) -> int:
        return len(self._theirs())

    def __getitem__(self, label: Any) -> Any:
        return self._theirs()[label]

    def _apply(self, call: NamedCall, dim: Any) -> Any:
        labels = self._labels
        dims = list(labels.codes.dims) if dim is None else self._dims(dim)
        if not set(labels.codes.dims) <= set(dims):
            raise ValueError(
                f"dim must include the labels' dimensions, {list(labels.codes.dims)}. {INSTEAD}"
            )
        if taken := [name for name in labels.sizes if name in self._obj.dims and name not in dims]:
            raise ValueError(f"the labels are named like a dimension that remains: {taken}")
        coords = self._coords_without(call, dims).assign(labels.coords)
        if isinstance(self._obj, xr.DataArray) and not call.row.takes_q:
            coords = coords.assign(labels.other_coords(self._obj, dims))
        return self._map(call, dims, lambda variable: self._reduce(call, dims, variable), coords)

    def _reduce(self, call: NamedCall, dims: list[Hashable], variable: Any) -> Any:
        labels = self._labels
        has_gaps = not labels.occupied.data.all()
        if set(dims).isdisjoint(variable.dims):
            result = spread_over(call.on_no_dims(variable), labels.sizes)
        elif set(labels.codes.dims).isdisjoint(variable.dims):  # Then every group is the same.
            result = spread_over(call.along(variable, dims), labels.sizes)
        else:
            result = self._by_labels(call, dims, variable, has_gaps)
        if has_gaps:
            attrs, result = result.attrs, result.where(labels.occupied)
            result.attrs = attrs
        return result.transpose(*self._order(call, result))

    def _by_labels(
        self, call: NamedCall, dims: list[Hashable], variable: Any, has_gaps: bool
    ) -> Any:
        labels = self._labels
        variable = spread_over(call.spread(variable), labels.codes.sizes)
        grouped = [each for each in variable.dims if each in dims]
        groups = labels.groups_over(grouped, variable.sizes)
        data = call.run(variable, grouped, has_gaps, groups=groups)
        # The groups take the place of the first of their axes.
        first = variable.dims.index(grouped[0])
        kept = [each for each in variable.dims if each not in dims]
        before, after = [*call.q_dims, *kept[:first]], kept[first:]
        shape = (*data.shape[: len(before)], *labels.sizes.values(), *data.shape[len(before) + 1 :])
        return xr.Variable(
            [*before, *labels.sizes, *after], data.reshape(shape), call.attrs_of(variable)
        )

    def _order(self, call: NamedCall, result: Any) -> list[Hashable]:
        """Where xarray puts the new dimensions."""
        new, labelled = list(self._labels.sizes), self._labels.codes.dims
        q_dims = [each for each in call.q_dims if each in result.dims]
        kept = [each for each in result.dims if each not in (*new, *q_dims)]
        if isinstance(self._obj, xr.Dataset):
            return [*new, *q_dims, *kept] if len(new) == 1 else [*q_dims, *kept, *new]
        if len(new) > 1:
            return [*kept, *q_dims, *new]
        if len(labelled) > 1:
            return [*kept, *new, *q_dims]
        places = [new[0] if each == labelled[0] else each for each in self._obj.dims]
        return [*(each for each in places if each in result.dims), *q_dims]


def _passed_on(name: str) -> Callable[[GroupBy, Any], Any]:
    return lambda self, other: like(self._obj, getattr(self._theirs(), name)(other))


def _refuse_on_the_right(self: GroupBy, other: Any) -> Any:
    """A DataArray has by now dropped its labels, as it waits only for xarray's own groups."""
    raise TypeError(f"the groups of .kk must be on the left of an operator. {INSTEAD}")


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"):
    setattr(GroupBy, f"__{_name}__", _passed_on(f"__{_name}__"))
    setattr(GroupBy, f"__r{_name}__", _refuse_on_the_right)
for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    setattr(GroupBy, f"__{_name}__", _passed_on(f"__{_name}__"))

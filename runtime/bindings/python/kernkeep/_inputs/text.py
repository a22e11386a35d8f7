"""Xarray's variables of text or other objects, as numbers that the engine can reduce."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .arrays import is_lazy

if TYPE_CHECKING:
    from collections.abc import Callable

    from .._operations import Operation


def is_text(variable: Any) -> bool:
    return variable.dtype.kind not in "biufcmM"


def suits_text(row: Operation) -> bool:
    """Whether the operation needs no arithmetic."""
    return row.yields in ("same", "index", "truth")


def reduce_text(variable: Any, row: Operation, reduce: Callable[[Any], Any]) -> Any:
    """The array of results, given `reduce`, which makes that of a variable of numbers."""
    if row.yields == "truth":
        return reduce(variable.astype(bool))
    if row.has_identity:  # A count needs no order, and so can stay lazy.
        present = variable.notnull()
        return reduce(present.astype(np.float64).where(present))

    ranks, ordered = pd.factorize(variable.compute().data.ravel(), sort=True)
    if variable.dtype.kind == "O":  # Only objects can be missing.
        ranks = np.where(ranks < 0, np.nan, ranks)
    result = reduce(type(variable)(variable.dims, ranks.reshape(variable.shape)))
    if row.yields == "index":
        return result
    # As in xarray, the least and greatest are objects. So is whatever may be missing.
    if row.needs_positions and result.dtype.kind != "f":
        table = np.asarray(ordered, variable.dtype)
    else:
        table = np.append(np.asarray(ordered, object), np.nan)
    look_up = partial(_look_up, table)
    if is_lazy(result):
        return result.map_blocks(look_up, meta=np.empty((0,) * result.ndim, table.dtype))
    return look_up(result)


def _look_up(table: Any, ranks: Any) -> Any:
    """A missing rank takes the table's last item."""
    return table[np.nan_to_num(np.ravel(ranks), nan=-1).astype(np.intp)].reshape(np.shape(ranks))

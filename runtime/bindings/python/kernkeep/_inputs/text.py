"""Xarray's variables of text or other objects, as their ranks."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .arrays import elementwise

if TYPE_CHECKING:
    from collections.abc import Callable

    from .._operations import Operation


def is_text(variable: Any) -> bool:
    return variable.dtype.kind not in "biufcmM"


def suits_text(row: Operation) -> bool:
    """Whether the operation needs no arithmetic."""
    return row.yields in ("same", "index", "truth")


def convert(variable: Any, row: Operation) -> tuple[Any, Callable[[Any], Any]]:
    """An array of numbers, and the function that turns the array of results back."""
    if row.yields == "truth":
        return variable.astype(bool).data, _unchanged
    if row.has_identity:  # A count needs no order, and so can stay lazy.
        return np.where(variable.notnull().data, 0.0, np.nan), _unchanged

    ranks, ordered = pd.factorize(variable.compute().data.ravel(), sort=True)
    if variable.dtype.kind == "O":  # Only objects can be missing.
        ranks = np.where(ranks < 0, np.nan, ranks)
    restore = _unchanged if row.yields == "index" else partial(_as_text, ordered, variable, row)
    return ranks.reshape(variable.shape), restore


def _unchanged(result: Any) -> Any:
    return result


def _as_text(ordered: Any, variable: Any, row: Operation, ranks: Any) -> Any:
    # As in xarray, the least and greatest are objects. So is whatever may be missing.
    if row.needs_positions and ranks.dtype.kind != "f":
        table = np.asarray(ordered, variable.dtype)
    else:
        table = np.append(np.asarray(ordered, object), np.nan)
    return elementwise(partial(_look_up, table), table[:0], ranks)


def _look_up(table: Any, ranks: Any) -> Any:
    """A missing rank takes the table's last item."""
    return table[np.nan_to_num(np.ravel(ranks), nan=-1).astype(np.intp)].reshape(np.shape(ranks))

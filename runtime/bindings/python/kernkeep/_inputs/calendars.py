"""The dates of cftime, in any calendar, as the durations since one of them."""

from __future__ import annotations

import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .arrays import elementwise, is_lazy

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from .._operations import Operation

_DURATIONS = np.empty(0, "m8[us]")


def first_date(data: Any) -> Any:
    """None unless the array holds such dates. Dask's blocks are computed until one has a value."""
    cftime = sys.modules.get("cftime")
    if cftime is None or data.dtype != object:
        return None
    items = (item for block in _blocks(data) for item in np.asarray(block).flat)
    item = next((item for item in items if not pd.isna(item)), None)
    return item if isinstance(item, cftime.datetime) else None


def _blocks(data: Any) -> Iterable[Any]:
    if not is_lazy(data):
        return [data]
    from dask.array.core import slices_from_chunks

    return (data[place] for place in slices_from_chunks(data.chunks))


def convert(data: Any, origin: Any, row: Operation) -> tuple[Any, Callable[[Any], Any]]:
    """The durations, and the function that turns the array of results back."""
    if row.yields == "total" or row.exact or row.plain == "var":
        raise TypeError(f"{row.name} is not defined for dates")

    def restore(result: Any) -> Any:
        if row.yields not in ("same", "real") or row.takes_ddof:
            return result
        return elementwise(partial(_as_dates, origin), np.empty(0, object), result)

    return elementwise(partial(_as_durations, origin), _DURATIONS, data), restore


def _as_durations(origin: Any, dates: Any) -> Any:
    since = [None if pd.isna(date) else date - origin for date in dates.flat]
    return np.array(since, _DURATIONS.dtype).reshape(dates.shape)


def _as_dates(origin: Any, durations: Any) -> Any:
    dates = [np.nan if since is None else origin + since for since in np.ravel(durations).tolist()]
    return np.array(dates, object).reshape(np.shape(durations))

"""The dates of cftime, in any calendar, as the durations since one of them."""

from __future__ import annotations

import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .arrays import elementwise, is_lazy

if TYPE_CHECKING:
    from collections.abc import Callable

    from .._operations import Operation

_DURATIONS = np.empty(0, "m8[us]")


def first_date(data: Any) -> Any:
    """None unless the array holds such dates. Of a Dask array, this computes the first block."""
    cftime = sys.modules.get("cftime")
    if cftime is None or data.dtype != object:
        return None
    first = np.asarray(data[tuple(slice(c[0]) for c in data.chunks)] if is_lazy(data) else data)
    item = next((item for item in first.flat if not pd.isna(item)), None)
    return item if isinstance(item, cftime.datetime) else None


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

"""datetime64 and timedelta64: the engine reduces their ticks, and NaT counts as NaN."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from . import _core
from ._expression import expression
from ._inputs.arrays import as_output, store
from ._operations import (
    Operation,
    check_out,
    domain_of,
    elementwise,
    is_list,
    narrowed,
    operations_in,
)

_NAT = np.iinfo(np.int64).min
_TICKS = np.empty(0, np.int64)


def reduce_times(*, a: Any, op: Any, out: Any = None, **keywords: Any) -> Any:
    """Each operation of a list takes a pass of its own."""
    for name in ("dtype", "mean"):
        if name in keywords:
            raise TypeError(f"{name} cannot be given for values of {a.dtype}")
    rows = operations_in(op)
    if not rows:
        raise ValueError("name at least one operation")
    if "initial" in keywords and is_list(op):
        raise TypeError("out and initial take one operation, not a list")
    results = [_reduce(a, row, dict(keywords)) for row in rows]
    if out is not None:
        check_out(out, op, results[0])
        store(np.asarray(results[0]), as_output(out))
        return out
    return tuple(results) if is_list(op) else results[0]


def refuse_zones(objects: Any) -> None:
    """NumPy's times have no zone, so it converts those that have one to objects."""
    for item in getattr(objects, "flat", ()):
        if (zone := getattr(item, "tzinfo", None)) is not None:
            raise TypeError(
                f"these times have a time zone, {zone}; remove it first, as with tz_convert(None)"
            )


def _result_type(row: Operation, dtype: np.dtype[Any]) -> np.dtype[Any] | None:
    """None for a result that is no time. Raises TypeError where NumPy and pandas define none."""
    duration = np.dtype(dtype.str.replace("M8", "m8"))
    if row.yields in ("index", "truth"):
        return None
    if row.exact:  # Its result is a float64, which has fewer digits than a time.
        raise TypeError(f"{row.name} is not defined for {dtype}; a sum of durations is exact")
    if row.yields == "difference" or row.plain == "std":
        return duration
    adds_durations = row.yields == "total" and dtype.kind == "m" and row.plain != "prod"
    if adds_durations or (row.yields in ("same", "real") and not row.takes_ddof):
        return dtype
    raise TypeError(f"{row.name} is not defined for {dtype}")


def _reduce(a: Any, row: Operation, keywords: dict[str, Any]) -> Any:
    dtype = _result_type(row, a.dtype.newbyteorder("="))
    ticks = a.view(np.dtype(np.int64).newbyteorder(a.dtype.byteorder))
    domain = domain_of(keywords) | {"where": keywords.get("where", True)}
    # NaT is the least int64. `first` and `last` pass it on, and for `any` and `all` it is true.
    passes_nat = row.yields == "truth" or (row.needs_positions and row.yields == "same")
    if row.skips_nan:
        keywords = narrowed(keywords, ticks != _NAT)
    least = np.zeros((), np.int64)
    if not row.skips_nan and not passes_nat:
        least = _least(ticks, domain, keywords.get("min_count"))

    if dtype is None:
        result = _core.reduce(ticks, row.name, **keywords)
        if row.skips_nan or passes_nat:
            return result
        first_nat = _core.argmin(ticks, fill=0, **domain)
        return elementwise(_position, _TICKS, result, first_nat, least)

    fill = _ticks_of(keywords.pop("fill"), dtype, "fill") if "fill" in keywords else None
    if "initial" in keywords:
        keywords["initial"] = _ticks_of(keywords["initial"], dtype, "initial")
        if keywords["initial"] == _NAT and row.skips_nan:
            del keywords["initial"]
        elif keywords["initial"] == _NAT:
            least = np.asarray(_NAT)
    # A real result is a distance from `origin`, so its `fill` is put in afterwards.
    is_real = row.yields == "real"
    # With no values at all, the engine refuses what NumPy does.
    has_slices = ticks.size or "groups" in keywords
    may_be_missing = (not row.has_identity and has_slices) or keywords.get("min_count")
    if fill is not None or (may_be_missing and "initial" not in keywords):
        keywords["fill"] = _NAT if fill is None or is_real else fill

    values, origin = ticks, np.zeros((), np.int64)
    if is_real and a.dtype.kind == "M":
        centre = _centre(ticks, keywords)
        # NaT is left out or overrules the result, so it does not matter that it wraps around.
        values = expression("int64(uint64(x) - uint64(centre))", x=ticks, centre=centre)
        origin = centre if dtype.kind == "M" else origin
    result = _core.reduce(values, row.name, **keywords)
    finish = partial(_to_times, dtype, row.takes_q, fill if is_real and fill is not None else _NAT)
    return elementwise(finish, np.empty(0, dtype), result, origin, least)


def _least(ticks: Any, domain: dict[str, Any], min_count: Any) -> Any:
    """For each result, NaT if that is among its values, and they are enough."""
    return _core.min(ticks, fill=0, min_count=min_count, **domain)


def _centre(ticks: Any, keywords: dict[str, Any]) -> Any:
    """A date in the middle. A float64 cannot tell the nanoseconds of dates this far from 1970."""
    shared = {name: keywords[name] for name in ("threads", "runtime") if name in keywords}
    shared["where"] = narrowed(keywords, ticks != _NAT)["where"]
    earliest = _core.min(ticks, initial=-(_NAT + 1), **shared)
    return earliest // 2 + _core.max(ticks, initial=_NAT, **shared) // 2


def _ticks_of(value: Any, dtype: np.dtype[Any], name: str) -> int:
    given = np.asarray(value.to_numpy() if hasattr(value, "to_numpy") else value)
    if given.shape == () and given.dtype.kind in "mMf" and np.isnan(given):
        return _NAT
    if given.shape != () or given.dtype.kind not in dtype.kind + "iuUO":
        raise TypeError(f"{name} must be one {dtype}, not {value!r}")
    return int(given.astype(dtype).view(np.int64))


def _position(result: Any, first_nat: Any, least: Any) -> Any:
    return np.where(least == _NAT, first_nat, result)


def _to_times(
    dtype: np.dtype[Any], to_nearest: bool, fill: int, result: Any, origin: Any, least: Any
) -> Any:
    """As in NumPy, a mean or a median is rounded towards zero."""
    result = np.asarray(result)
    with np.errstate(all="ignore"):
        if result.dtype.kind != "f":
            ticks = np.where(result == _NAT, fill, result + origin)
        else:
            whole = np.floor(result)
            ticks = whole.astype(np.int64) + origin
            # A tie goes up: whether it is even would depend on `origin`.
            rest = result - whole
            ticks = ticks + (rest >= 0.5 if to_nearest else (ticks < 0) & (rest > 0))
            ticks = np.where(np.abs(result) < 2.0**63, ticks, fill)
    return np.where(least == _NAT, _NAT, ticks).view(dtype)

"""datetime64 and timedelta64, as their ticks.

NaT is the least int64, so the pass that reduces the ticks also finds the results that it shows in.
"""

from __future__ import annotations

import datetime
import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .._expression import expression
from .._reducer import Reducer
from .arrays import is_lazy
from .conversion import Conversion
from .masked import narrowed

if TYPE_CHECKING:
    from .._operations import Operation

_NAT = np.iinfo(np.int64).min
# Two ticks can lie further apart than an int64 holds.
_DISTANCE = "where(x < y, -float64(uint64(y) - uint64(x)), float64(uint64(x) - uint64(y)))"
# Floats cannot tell the nanoseconds of dates, so each state counts from one of its own ticks.
_STD = """
    struct State { T origin; double count, mean, squares; };
    State init() { return {}; }
    void merge(State& s, const State& other) {
      if (other.count == 0) return;
      if (s.count == 0) s.origin = other.origin;
      const uint64_t ahead = uint64_t(other.origin) - uint64_t(s.origin);
      const double apart = other.origin < s.origin ? -double(-ahead) : double(ahead);
      const double distance = apart + other.mean - s.mean;
      const double move = distance * other.count / (s.count + other.count);
      s.squares += other.squares + distance * move * s.count;
      s.mean += move;
      s.count += other.count;
    }
    void step(State& s, T x) { merge(s, {x, 1, 0, x == INT64_MIN ? NAN : 0.0}); }  // NaT spreads.
    double finish(const State& s, Index n, const double* ddof) {
      return n > *ddof ? sqrt(s.squares / (n - *ddof)) : NAN;
    }
"""
# This keeps the order of all times, but NaT wraps around to be the greatest.
_TICK_BEFORE = "int64(uint64(x) - 1)"


def refuse_zones(array: Any) -> None:
    """NumPy's times have no zone, so it converts those that have one to objects."""
    for item in getattr(array, "flat", ()) if array.dtype == object else ():
        if (zone := getattr(item, "tzinfo", None)) is not None:
            raise TypeError(
                f"these times have a time zone, {zone}; remove it first, as with tz_convert(None)"
            )


def convert(times: Any, row: Operation, keywords: dict[str, Any], nearest: bool) -> Conversion:
    """As in NumPy, a mean is rounded towards zero, unless it is to be the `nearest` tick."""
    for name in keywords.keys() & {"dtype", "mean"}:
        raise TypeError(f"{name} cannot be given for values of {times.dtype}")
    ticks = _ticks(times)
    call = keywords | {"a": ticks, "op": row.name}
    if row.skips_nan:
        is_time = ticks != _NAT
        call = narrowed(call, is_time) if is_lazy(is_time) or not is_time.all() else call
    elif row.plain in ("max", "argmax"):
        call["a"] = expression(_TICK_BEFORE, x=ticks)
    if row.yields in ("index", "truth"):  # As in NumPy, NaT is true.
        like = np.empty(0, np.int64 if row.yields == "index" else bool)
        return Conversion(call, np.asanyarray, np.ma.array(like) if call["_missing"] else like)

    dtype = _result_type(row, times.dtype.newbyteorder("="))
    fill = None
    if "fill" in call:  # The engine's results are not yet times, so it only marks the places.
        fill = _as_ticks(call.pop("fill"), dtype, "fill")
        call["min_count"] = call.get("min_count") or 1
    initial = _as_ticks(call.pop("initial"), dtype, "initial") if "initial" in call else None
    if initial is not None and (call.get("min_count") or row.yields not in ("total", "same")):
        raise ValueError("initial is for sum, min and max, without fill or min_count")
    if initial == _NAT and not row.skips_nan:
        restore = partial(_as_times, dtype, None, _not_a_time)
        return Conversion(call | {"initial": 0}, restore, np.ma.array([], dtype))
    initial = None if initial == _NAT else initial

    arrays: tuple[Any, ...] = ()
    finish: Any = _as_they_are
    groups = getattr(call.get("groups"), "_native", None)
    if "weights" in call or getattr(groups, "has_weights", False):
        # These need floats, which cannot tell the nanoseconds of dates so far from 1970.
        origin = np.int64(0) if row.yields == "total" else _one_of(ticks, call.get("where"))
        formula = f"where(x == nat, gap, {_DISTANCE})"
        call["a"] = expression(formula, x=ticks, y=origin, nat=np.int64(_NAT), gap=np.nan)
        finish = partial(_from_distance, nearest)
        arrays = (origin if row.plain == "mean" else np.int64(initial or 0),)
    elif row.plain == "std":
        ddof = float(call.pop("ddof", 0))
        call |= {"op": Reducer(_STD, row.name, parameters=1), "parameters": [ddof]}
        if call["_missing"] == "mark_empty":
            call["min_count"] = max(call.get("min_count", 1), math.floor(ddof) + 1)
        call["_missing"] = "mark_empty"  # Else a Reducer refuses an axis of length 0.
        finish, arrays = partial(_from_distance, nearest), (np.int64(0),)
    elif row.plain in ("sum", "mean"):
        # A sum that wraps around has the low bits of the total, and a mean in floats the high bits.
        call["op"] = [row.plain, "mean" if row.plain == "sum" else "sum", "count"]
        finish = partial(_sum, initial or 0) if row.plain == "sum" else partial(_mean, nearest)
    elif row.name == "max":
        call["initial"] = None if initial is None else initial - 1
        finish = _tick_after
    elif row.yields == "same":
        call["initial"] = initial
    else:
        call |= {"_whole": row.yields == "real", "op": [row.name]}
        finish = _range if row.yields == "difference" else finish
    if isinstance(call["op"], list) and not row.skips_nan and 0 not in times.shape:
        call["op"], finish = [*call["op"], "min"], partial(_unless_nat, finish)
    if initial is not None and row.yields == "total":
        call["_missing"] = "mark"  # With an initial value, a sum of none is not empty.
    return Conversion(call, partial(_as_times, dtype, fill, finish), np.ma.array([], dtype), arrays)


def _ticks(times: Any) -> Any:
    return times.view(np.dtype(np.int64).newbyteorder(times.dtype.byteorder))


def _result_type(row: Operation, dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Raises TypeError where NumPy and pandas define none."""
    if row.exact:  # Its result is a float64, which has fewer digits than a time.
        raise TypeError(f"{row.name} is not defined for {dtype}; their sums and means are exact")
    if row.yields == "difference" or row.plain == "std":
        return np.dtype(dtype.str.replace("M8", "m8"))
    adds_durations = row.plain == "sum" and dtype.kind == "m"
    if adds_durations or (row.yields in ("same", "real") and not row.takes_ddof):
        return dtype
    raise TypeError(f"{row.name} is not defined for {dtype}")


def _as_ticks(value: Any, dtype: np.dtype[Any], name: str) -> int:
    given = np.asarray(value.to_numpy() if hasattr(value, "to_numpy") else value)
    if given.shape == () and given.dtype.kind in "mMf" and np.isnan(given):
        return _NAT
    if given.shape != () or given.dtype.kind not in dtype.kind + "iuUO":
        raise TypeError(f"{name} must be one {dtype}, not {value!r}")
    if given.dtype.kind in "iu":
        ticks = int(given)
        fits = ticks < 2**63
    else:
        # NumPy wraps around and truncates in silence, so the way back must give the same time.
        own = given.astype(f"{dtype.kind}8")
        ticks = int(own.astype(dtype).view(np.int64))
        fits = np.isnat(own) or own.astype(dtype).astype(own.dtype) == own
        if isinstance(value, datetime.timedelta) and given.dtype == object:
            fits = fits and own.item() == value
    if not fits:
        raise ValueError(f"{name} is {value!r}, which does not fit {dtype} exactly")
    return ticks


def _one_of(ticks: Any, where: Any) -> Any:
    """One that takes part, or 0. On Dask it is the first block's, so that no other waits for it."""
    chosen: Any = ticks if where is None else np.where(where, ticks, _NAT)
    if not is_lazy(chosen):
        return _latest(chosen)
    first = chosen.blocks[(0,) * chosen.ndim] if hasattr(chosen, "blocks") else chosen
    return first.map_blocks(_latest, drop_axis=range(first.ndim), meta=np.empty((), np.int64))


def _latest(ticks: Any) -> Any:
    latest = np.max(ticks, initial=_NAT)
    return np.where(latest == _NAT, 0, latest)


# Each of these makes ticks of the engine's results, and says roughly what they should be.


def _as_they_are(ticks: Any) -> tuple[Any, Any]:
    return ticks, np.nan


def _not_a_time(result: Any) -> tuple[Any, Any]:
    return np.full(result.shape, _NAT), np.nan


def _tick_after(ticks: Any) -> tuple[Any, Any]:
    return ticks + 1, np.nan


def _unless_nat(finish: Any, *results: Any) -> tuple[Any, Any]:
    """The last of the results is the least tick."""
    ticks, estimate = finish(*results[:-1])
    has_nat = results[-1] == _NAT
    return np.where(has_nat, _NAT, ticks), np.where(has_nat, np.nan, estimate)


def _range(ticks: Any) -> tuple[Any, Any]:
    return ticks, ticks.astype(np.uint64).astype(np.float64)


def _sum(initial: int, total: Any, mean: Any, count: Any) -> tuple[Any, Any]:
    return total + initial, np.nan_to_num(mean) * count + float(initial)


def _mean(nearest: bool, mean: Any, total: Any, count: Any) -> tuple[Any, Any]:
    near = np.clip(np.nan_to_num(mean), -(2.0**63) + 1024, 2.0**63 - 1024).astype(np.int64)
    steps, rest = np.divmod(total - near * count, np.maximum(count, 1))
    return _rounded(nearest, near + steps, rest / count), np.nan


def _from_distance(nearest: bool, distance: Any, origin: Any) -> tuple[Any, Any]:
    whole = np.floor(distance)
    half = np.trunc(whole / 2)
    below = origin + 2 * half.astype(np.int64) + (whole - 2 * half).astype(np.int64)
    is_finite = np.isfinite(distance)
    ticks = np.where(is_finite, _rounded(nearest, below, distance - whole), _NAT)
    return ticks, np.where(is_finite, origin + distance, np.nan)


def _rounded(nearest: bool, below: Any, fraction: Any) -> Any:
    return below + (fraction >= 0.5 if nearest else (below < 0) & (fraction > 0))


def _as_times(dtype: np.dtype[Any], fill: int | None, finish: Any, *results: Any) -> Any:
    missing = np.ma.getmaskarray(results[0])
    with np.errstate(all="ignore"):
        ticks, estimate = finish(*(np.asarray(np.ma.getdata(result)) for result in results))
        wrapped = (np.abs(estimate - ticks) > 2.0**62) | ((ticks == _NAT) & ~np.isnan(estimate))
    if (wrapped & ~missing).any():
        raise OverflowError(f"a result is too large for {dtype}; convert to a coarser unit first")
    if fill is not None:
        ticks, missing = np.where(missing, fill, ticks), np.zeros_like(missing)
    return np.ma.array(np.asarray(ticks).view(dtype), mask=missing)

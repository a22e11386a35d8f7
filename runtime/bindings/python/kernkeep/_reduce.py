"""Reductions of anything but plain numbers in memory, which the extension takes by itself.

`_inputs` turns the arguments into numbers and masks. The engine reduces those, at once or through
Dask, and marks the results that are missing. `_inputs` then turns the results back.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._expression import Expression
from ._inputs import centred, masked, nullable, times
from ._inputs.arrays import as_values, elementwise, is_lazy
from ._operations import is_list, operation

if TYPE_CHECKING:
    from ._inputs.conversion import Conversion

# Stored pickles hold this name.
reduce = _core.reduce


def reduce_any(*, a: Any, op: Any, out: Any = None, **keywords: Any) -> Any:
    """Takes the arguments of `reduce`, and the `mean` of a variance, by name."""
    a, nulls, keywords, is_masked = _as_numbers(a, op, keywords)
    is_converted = nulls is not None or a.dtype.kind in "mM" or "mean" in keywords
    if not is_converted and not is_masked:
        return _run(a=a, op=op, out=out, **keywords)
    if is_list(op) and (out is not None or "initial" in keywords):
        raise TypeError("out and initial take one operation, not a list")

    rule = "mark_empty" if is_masked else "mark"
    if not is_converted or op in ([], ()):
        results = _run(a=a, op=op, _missing=rule, **keywords)
        results = results if is_list(op) else [results]
    else:
        results = []
        for each in op if is_list(op) else [op]:
            # An index or a truth has no NaN to stand for a missing result.
            refuses = not is_masked and operation(each).yields in ("index", "truth")
            result = _converted(a, nulls, each, {"_missing": None if refuses else rule, **keywords})
            results.append(result if is_masked or refuses else masked.with_nan(result))
    if out is not None:
        return masked.stored(results[0], out)
    results = [result if is_lazy(result) else result[()] for result in results]
    return tuple(results) if is_list(op) else results[0]


def reduce_marked(a: Any, op: str, keywords: dict[str, Any], to_nearest: bool = False) -> Any:
    """One result, masked where it is missing. `to_nearest` is how a mean of times is rounded."""
    a, nulls, keywords, is_masked = _as_numbers(a, op, keywords)
    keywords["_missing"] = "mark_empty" if is_masked else "mark"
    return _converted(a, nulls, op, keywords, to_nearest)


def _as_numbers(a: Any, op: Any, keywords: dict[str, Any]) -> tuple[Any, Any, dict[str, Any], bool]:
    """The values, which of them are NA, the other arguments, and whether results are masked."""
    nulls = None
    if (column := nullable.split(a)) is not None:
        a, nulls = column
    elif not isinstance(a, Expression):
        a = as_values(a)
        times.refuse_zones(a)
    a, keywords, is_masked = masked.unmasked(a, op, keywords)
    return a, nulls, keywords, is_masked


def _converted(a: Any, nulls: Any, op: Any, keywords: dict[str, Any], nearest: bool = False) -> Any:
    """One operation. NA and NaT count as NaN, which the integers that hold them do not have."""
    row = operation(op)
    if a.dtype.kind in "mM":
        return _restored(times.convert(a, row, keywords, nearest))
    a, nulls = nullable.for_row(a, nulls, row, keywords)
    given = keywords
    if nulls is not None and (row.skips_nan or not row.needs_positions):
        keywords = masked.narrowed(keywords, ~nulls)
    if "mean" in keywords:
        result = _restored(centred.convert(a, row, keywords))
    else:
        result = _run(a=a, op=op, **keywords)
    if nulls is None or row.skips_nan or row.yields == "truth":
        return result

    # Like a NaN, an NA shows in each result that it is in. The engine cannot know which those are:
    # no integer is spare to stand for NA, so they are a second array, and `where` only leaves out.
    same = {name: given[name] for name in _SAME_RESULTS if name in given}
    if "groups" in same:
        same["groups"] = same["groups"]._unweighted
    shown = _run(a=nulls, op=nullable.operations_on_nulls(row), fill=0, **same)
    like = np.ma.array([], result.dtype) if keywords["_missing"] else np.empty(0, result.dtype)
    return elementwise(nullable.show_nulls, like, result, *shown)


# With these keywords, another operation has a result for each of a call's, from the same values.
_SAME_RESULTS = (
    "axis",
    "keepdims",
    "groups",
    "windows",
    "where",
    "min_count",
    "threads",
    "runtime",
)


def _restored(call: Conversion) -> Any:
    results = _run(**call.keywords)
    parts = results if isinstance(results, tuple) else (results,)
    return elementwise(call.restore, call.like, *parts, *call.arrays)


def _run(**keywords: Any) -> Any:
    a = keywords["a"]
    arrays = a._operands.values() if isinstance(a, Expression) else [a]
    if not any(map(is_lazy, [*arrays, keywords.get("where"), keywords.get("weights")])):
        return _core.Call(**keywords).run()
    from ._dask.graph import build_graph  # Only a caller who has imported Dask gets here.

    return build_graph(**keywords)


_core.connect(Expression, reduce_any)

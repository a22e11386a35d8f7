"""The named reductions: each is an operation and the signature of its family."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from . import _core
from ._signatures import average, extreme, middle, plain, rank, spread, total

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Concatenate, ParamSpec

    P = ParamSpec("P")

_MORE = """

`a` is an array, which is never copied, a list, an `expression`, or a Dask array, which gives a
lazy result. `reduce` describes the keywords, among them these that NumPy lacks: `groups`,
`weights`, `min_count`, `fill`, `threads` and `runtime`.
"""


def _define(op: str, family: Callable[Concatenate[str, P], Any], summary: str) -> Callable[P, Any]:
    general = functools.partial(family, op)
    function: Any = _core.shortcut(op, general)
    function.__name__ = function.__qualname__ = op
    function.__module__ = "kernkeep"
    function.__doc__ = summary + ("" if op == "count" else f" Like `numpy.{op}`.") + _MORE
    function.__wrapped__ = general
    typed: Callable[P, Any] = function
    return typed


sum = _define("sum", total, "The sum of the values.")
prod = _define("prod", total, "The product of the values.")
mean = _define("mean", average, "The arithmetic mean.")
var = _define("var", spread, "The variance.")
std = _define("std", spread, "The standard deviation.")
min = _define("min", extreme, "The least value.")
max = _define("max", extreme, "The greatest value.")
ptp = _define("ptp", plain, "The greatest value less the least.")
count = _define("count", plain, "The number of values that are not NaN.")
any = _define("any", plain, "Whether any value is not zero.")
all = _define("all", plain, "Whether no value is zero.")
argmin = _define("argmin", plain, "The index of the first least value.")
argmax = _define("argmax", plain, "The index of the first greatest value.")
median = _define("median", middle, "The median.")
quantile = _define("quantile", rank, "The quantiles at `q`, from 0 to 1.")
percentile = _define("percentile", rank, "The percentiles at `q`, from 0 to 100.")

nansum = _define("nansum", total, "The sum, skipping NaN.")
nanprod = _define("nanprod", total, "The product, skipping NaN.")
nanmean = _define("nanmean", average, "The arithmetic mean, skipping NaN.")
nanvar = _define("nanvar", spread, "The variance, skipping NaN.")
nanstd = _define("nanstd", spread, "The standard deviation, skipping NaN.")
nanmin = _define("nanmin", extreme, "The least value, skipping NaN.")
nanmax = _define("nanmax", extreme, "The greatest value, skipping NaN.")
nanargmin = _define("nanargmin", plain, "The index of the first least value, skipping NaN.")
nanargmax = _define("nanargmax", plain, "The index of the first greatest value, skipping NaN.")
nanmedian = _define("nanmedian", middle, "The median, skipping NaN.")
nanquantile = _define("nanquantile", rank, "The quantiles at `q`, from 0 to 1, skipping NaN.")
nanpercentile = _define("nanpercentile", rank, "The percentiles at `q`, skipping NaN.")

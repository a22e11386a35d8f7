"""Fast reductions, and your own C and C++ kernels, compiled once and cached.

The functions have NumPy's names, keywords and result types. Importing starts no thread and touches
no cache. See docs/python.md.
"""

from ._compile import Kernel, compile
from ._core import version as __version__
from ._errors import CompileError, Error, NotCachedError
from ._expression import Expression, expression
from ._functions import (
    all,
    any,
    argmax,
    argmin,
    count,
    max,
    mean,
    median,
    min,
    nanargmax,
    nanargmin,
    nanmax,
    nanmean,
    nanmedian,
    nanmin,
    nanpercentile,
    nanprod,
    nanquantile,
    nanstd,
    nansum,
    nanvar,
    percentile,
    prod,
    ptp,
    quantile,
    std,
    sum,
    var,
)
from ._groups import Groups
from ._reduce import reduce
from ._reducer import Reducer
from ._runtime import Runtime, Statistics, add_bundle, set_num_threads, stats

__all__ = [
    "CompileError", "Error", "Expression", "Groups", "Kernel", "NotCachedError", "Reducer",
    "Runtime", "Statistics", "__version__", "add_bundle", "all", "any", "argmax", "argmin",
    "compile", "count",
    "expression", "max", "mean", "median", "min", "nanargmax", "nanargmin", "nanmax", "nanmean",
    "nanmedian", "nanmin", "nanpercentile", "nanprod", "nanquantile", "nanstd", "nansum", "nanvar",
    "percentile", "prod", "ptp", "quantile", "reduce", "set_num_threads", "stats", "std", "sum",
    "var",
]  # fmt: skip

"""Connects the reductions, which are C++, to the parts of the package that are built on them."""

import sys
from typing import Any

from . import _core
from ._expression import Expression
from ._inputs.arrays import as_values, is_masked
from ._spread import spread_about

# Earlier releases pickled it by this name.
reduce = _core.reduce


def _build_graph(**arguments: Any) -> Any:
    from ._dask.graph import build_graph  # Only a caller who has imported Dask gets here.

    return build_graph(**arguments)


def _choose_adapter(a: Any, where: Any, weights: Any) -> tuple[Any, Any]:
    """The values, and the function that puts the call in the engine's terms, if it needs one.

    Each adapter takes the arguments of `reduce` by name, and calls it again on simpler arrays.
    """
    if sys.modules.get("pandas") is not None:
        from ._nullable import is_nullable, reduce_nullable

        if is_nullable(a):
            return a, reduce_nullable
    values = a if isinstance(a, Expression) else as_values(a)
    if is_masked(values) or is_masked(where) or is_masked(weights):
        from ._masked import reduce_masked

        return values, reduce_masked
    if values.dtype.kind in "mM":
        from ._times import reduce_times

        return values, reduce_times
    if values.dtype == object:
        from ._times import refuse_zones

        refuse_zones(values)
    return values, None


_core.connect(Expression, _build_graph, spread_about, _choose_adapter)

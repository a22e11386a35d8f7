"""Connects the reductions, which are C++, to the parts of the package that are built on them."""

from typing import Any

from . import _core
from ._expression import Expression
from ._spread import spread_about

# Earlier releases pickled it by this name.
reduce = _core.reduce


def _build_graph(**arguments: Any) -> Any:
    from ._dask import build_graph  # Only a caller who has imported Dask gets here.

    return build_graph(**arguments)


_core.connect(Expression, _build_graph, spread_about)

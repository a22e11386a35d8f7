"""The engine's table of operations."""

from __future__ import annotations

from typing import Any, NamedTuple

from . import _core


class Operation(NamedTuple):
    """One row of the table."""

    name: str
    plain: str
    """The name of the form that keeps NaN."""
    summary: str
    yields: str
    """The kind of result: total, real, same, difference, index, truth or custom."""
    has_identity: bool
    skips_nan: bool
    takes_weights: bool
    takes_ddof: bool
    takes_q: bool
    exact: bool
    needs_positions: bool


def operation(op: Any) -> Operation:
    """The row for a name or a Reducer. Anything else raises what `reduce` would."""
    return Operation(**_core.describe(op))


def built_in_operations() -> list[Operation]:
    return [operation(name) for name in _core.__all__ if name != "reduce"]


def is_list(op: Any) -> bool:
    return isinstance(op, list | tuple)

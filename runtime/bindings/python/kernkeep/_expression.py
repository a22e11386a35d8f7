"""Element-wise formulas that are evaluated inside a reduction's kernel."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._inputs.arrays import as_operand, is_lazy, stand_in
from ._runtime import checked_text

if TYPE_CHECKING:
    from collections.abc import Mapping

    from numpy.typing import ArrayLike


class Expression:
    """A formula over named arrays, made by `expression`. Any reduction takes it as its input."""

    __module__ = "kernkeep"

    def __init__(self, formula: str, operands: Mapping[str, ArrayLike]) -> None:
        self._formula = checked_text(formula, "formula")
        self._operands = {name: as_operand(value, name) for name, value in operands.items()}
        arrays = {
            name: stand_in(array.dtype, array.shape) if is_lazy(array) else array
            for name, array in self._operands.items()
        }
        self._dtype, self._shape = _core.check_expression(formula, arrays)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the formula's values."""
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape that the arrays broadcast to."""
        return self._shape

    def __repr__(self) -> str:
        return f"<kernkeep.Expression {self._formula!r}, {self.dtype} {self.shape}>"


def expression(formula: str, /, **operands: ArrayLike) -> Expression:
    """A formula in NumPy's notation, to be reduced with no temporary array.

    Parameters
    ----------
    formula : str
        A number in it is compiled in, so pass one that changes as an operand. A mistake raises
        ValueError here.
    **operands : array_like
        The arrays that it names. They broadcast together and are not copied.

    Returns
    -------
    Expression
        Any reduction takes it in place of an array.

    Examples
    --------
    >>> sum(expression("(x - y) ** 2", x=[1, 2, 3], y=1))
    np.int64(5)
    """
    return Expression(formula, operands)


def wrap(values: Any, template: str, **operands: ArrayLike) -> Expression:
    """The expression `template`, where `{x}` stands for `values`, an array or an expression, and
    each other field for the operand of that name."""
    inner = values if isinstance(values, Expression) else Expression("x", {"x": values})
    suffix = "_" * max(map(len, inner._operands))  # Makes a name that is not in use.
    names = {name: name + suffix for name in operands}
    renamed = {names[name]: value for name, value in operands.items()}
    return Expression(template.format(x=f"({inner._formula})", **names), inner._operands | renamed)

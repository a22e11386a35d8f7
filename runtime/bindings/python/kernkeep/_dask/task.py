"""What a Dask graph carries to its workers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._expression import Expression
from .._inputs.arrays import stand_in
from .._runtime import adopt_bundles
from .chunks import block_as_declared

if TYPE_CHECKING:
    from collections.abc import Sequence

    from .._inputs.arrays import Array
    from .chunks import Shapes


def results_of(call: _core.Call) -> list[Any]:
    """A list, even for one operation."""
    results = call.run()
    return list(results) if isinstance(results, tuple) else [results]


@dataclass(frozen=True)
class Task:
    """A call of `reduce` apart from its arrays: what a graph carries to the workers.

    Its arrays are the values or the formula's operands, and then those that `extras` names.
    """

    keywords: dict[str, Any]
    formula: str | None
    names: tuple[str, ...]
    extras: tuple[str, ...]
    types: tuple[np.dtype[Any], ...]
    bundles: tuple[bytes, ...]
    # For each axis of unknown length, the arrays that are not broadcast along it.
    spanning: tuple[tuple[int, tuple[int, ...]], ...] = ()

    def having(self, **keywords: Any) -> Task:
        return replace(self, keywords=self.keywords | keywords)

    def on(self, arrays: Sequence[Array]) -> _core.Call:
        adopt_bundles(self.bundles)
        count = len(arrays) - len(self.extras)
        values: Any = arrays[0]
        if self.formula is not None:
            values = Expression(self.formula, dict(zip(self.names, arrays[:count], strict=True)))
        extras = dict(zip(self.extras, arrays[count:], strict=True))
        return _core.Call(a=values, **extras, **self.keywords)

    def on_blocks(self, blocks: Sequence[Any]) -> _core.Call:
        return self.on(self.arrays_of(blocks))

    def arrays_of(self, blocks: Sequence[Any]) -> list[Array]:
        arrays = list(map(block_as_declared, blocks, self.types))
        for axis, positions in self.spanning:
            if len({arrays[position].shape[axis] for position in positions}) > 1:
                raise ValueError(
                    f"the arrays' chunks differ along axis {axis}; call compute_chunk_sizes()"
                )
        return arrays

    def on_shapes(self, shapes: Sequence[tuple[float, ...]]) -> _core.Call:
        return self.on(list(map(stand_in, self.types, shapes)))

    def prepare(self, block_shapes: Sequence[Shapes]) -> None:
        """Resolves the kernels for blocks of these shapes."""
        for shapes in block_shapes:
            self.on_likely_block(shapes).prepare()

    def on_likely_block(self, shapes: Shapes) -> _core.Call:
        """Blocks are mostly in C order. These are never read, so their memory is never touched."""
        return self.on(list(map(np.empty, shapes, self.types)))

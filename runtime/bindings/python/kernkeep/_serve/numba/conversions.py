"""The conversions between types in Numba's table, to which a program may add."""

from __future__ import annotations

import hashlib
import itertools
from typing import TYPE_CHECKING, Any

from numba.core import types
from numba.core.registry import cpu_target
from numba.core.typeconv import rules

if TYPE_CHECKING:
    from collections.abc import Iterator

# Numba registers conversions only between these, and keeps no record of which were its own.
_BUILT_IN = {*types.number_domain, types.boolean, types.float16, types.voidptr}


def of_built_in_types() -> str:
    pairs = itertools.permutations(sorted(_BUILT_IN, key=str), 2)
    found = itertools.starmap(rules.default_type_manager.check_compatible, pairs)
    return hashlib.sha256(bytes(conversion or 0 for conversion in found)).hexdigest()[:32]


def other_pairs() -> list[tuple[Any, Any]]:
    """The pairs of types with a conversion so far, apart from those of two built-in ones."""
    manager = rules.default_type_manager
    return [
        pair
        for other in manager._types - _BUILT_IN
        for each in manager._types
        for pair in ((other, each), (each, other))
        if each is not other and manager.check_compatible(*pair)
    ]


def by_hand(pairs: list[tuple[Any, Any]]) -> Iterator[tuple[Any, Any, str]]:
    """Without those that follow from the types, which Numba notes as it dispatches calls."""
    context = cpu_target.typing_context
    for source, target in sorted(set(pairs), key=str):
        conversion = rules.default_type_manager.check_compatible(source, target)
        own = source.can_convert_to(context, target), target.can_convert_from(context, source)
        if conversion != min(filter(None, own), default=None):
            yield source, target, conversion.name

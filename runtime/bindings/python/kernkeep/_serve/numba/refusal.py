"""Why a function is compiled as it would be without kernkeep."""

from __future__ import annotations

import enum
from typing import NamedTuple


class Reason(str, enum.Enum):
    """The phrases by which `kernkeep stats` groups such functions."""

    ADDRESS = "an address in the code"
    CHANGED = "changed after it was compiled"
    DUMPS = "Numba is to show its work"
    EARLIER_CODE = "uses code that kernkeep did not see compiled"
    LITERAL = "needs a literal argument"
    OBJECT_MODE = "object mode"
    PIPELINE = "a compiler pipeline of its own"
    RECURSION = "compiled inside a recursion"
    SIDE_EFFECT = "its compile changes the program's objects"
    UNDESCRIBABLE = "depends on something that cannot be described"


class Refusal(NamedTuple):
    reason: Reason
    detail: str = ""

    @property
    def is_lasting(self) -> bool:
        """Whether it follows from the function, and not from the history of this process."""
        return self.reason not in (Reason.CHANGED, Reason.EARLIER_CODE)


class RefusedError(Exception):
    def __init__(self, reason: Reason, detail: str = "") -> None:
        self.refusal = Refusal(reason, detail)

"""The exceptions that have no counterpart in NumPy, and the one that NumPy moved."""

import numpy as np

AxisError = getattr(np, "exceptions", np).AxisError  # numpy.exceptions came with 1.25.


class Error(RuntimeError):
    """A kernel could not be had. The message lists what each cache and the compiler said.

    Bad arguments raise what NumPy would: ValueError, TypeError or AxisError.
    """

    __module__ = "kernkeep"


class CompileError(Error):
    """The compiler rejected the kernel, or could not be run."""

    __module__ = "kernkeep"


class NotCachedError(Error):
    """The kernel is in no cache, and compiling is switched off."""

    __module__ = "kernkeep"

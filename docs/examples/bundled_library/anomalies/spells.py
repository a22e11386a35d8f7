"""A Numba function that is compiled once for all the processes that share a cache."""

import kernkeep as kk
import numba
import numpy as np
from numpy.typing import NDArray

kk.serve("numba", packages=["anomalies"])


@numba.njit  # type: ignore[misc]
def longest_spell(anomalies: NDArray[np.float32], threshold: float) -> int:
    """The most values in a row that lie above `threshold`."""
    longest = current = 0
    for value in anomalies:
        current = current + 1 if value > threshold else 0
        longest = max(longest, current)
    return longest

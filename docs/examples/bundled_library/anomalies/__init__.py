"""Standardised anomalies, from kernels that came with this package."""

from pathlib import Path

import kernkeep as kk
import numpy as np
from numpy.typing import ArrayLike, NDArray

kk.add_bundle(Path(__file__).with_name("kernels.kkb"))


def standardise(values: ArrayLike, axis: int = 0) -> NDArray[np.float32]:
    """How many standard deviations each value lies from the mean along `axis`."""
    field = np.asarray(values, dtype=np.float32)  # The type that the manifest lists.
    mean, deviation = kk.reduce(field, ["nanmean", "nanstd"], axis=axis, keepdims=True)
    return np.asarray((field - mean) / deviation)

import numpy as np


def assert_same(got, want, rtol=0.0, atol=0.0):
    """The same kind of object, element type, shape and values."""
    assert isinstance(got, np.ndarray if np.ndim(want) else np.generic)
    assert (got.dtype, got.shape) == (want.dtype.newbyteorder("="), want.shape)
    if rtol or atol:
        np.testing.assert_allclose(got, want, rtol=rtol, atol=atol)
    else:
        np.testing.assert_array_equal(got, want)

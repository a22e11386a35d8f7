"""Reductions along an axis and over neighbourhoods, a fused expression, and a kernel in C."""

import ctypes

import kernkeep as kk
import numpy as np

field = np.array([[1.0, 2.0, 3.0, 4.0], [2.0, 4.0, 6.0, 8.0]])  # Levels by nodes.
print("profile", kk.nanmean(field, axis=1))

# Each node of a line, with its neighbours.
neighbours = kk.Groups(offsets=[0, 2, 5, 8, 10], indices=[0, 1, 0, 1, 2, 1, 2, 3, 2, 3])
mean, std = neighbours.reduce(field, ["mean", "std"])
print("smoothed", mean[0])

squares = kk.expression("(x - y) ** 2", x=field[0], y=field[1])
print(f"distance {kk.sum(squares) ** 0.5:.3f}")

source = "#include <math.h>\ndouble f(double x, double y) { return sqrt(x * x + y * y); }"
signature = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double, ctypes.c_double)
print("hypotenuse", signature(kk.compile(source, entry="f", language="c").address)(3, 4))

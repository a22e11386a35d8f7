"""A small job for each tool that runs a compiler: `jobs.py NAME` saves its result in result.json.

None knows of kernkeep. Each keeps its own cache under HOME or TMPDIR.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def devito_job():
    import devito

    grid = devito.Grid(shape=(16, 16))
    u = devito.TimeFunction(name="u", grid=grid, space_order=2)
    u.data[0, 8, 8] = 1
    devito.Operator(devito.Eq(u.forward, u + 1e-3 * u.laplace)).apply(time_M=9)
    return u.data[0].ravel().tolist()


def cffi_job():
    import cffi

    builder = cffi.FFI()
    builder.cdef("double wave(double);")
    builder.set_source("_wave", "#include <math.h>\ndouble wave(double x) { return x * sin(x); }")
    sys.path.insert(0, os.path.dirname(builder.compile(tmpdir=tempfile.mkdtemp())))
    from _wave import lib

    return [lib.wave(x) for x in range(5)]


def cython_job():
    import cython

    return [cython.inline("return x * x + 1", x=float(x)) for x in range(5)]


def sympy_job():
    import sympy
    from sympy.utilities.autowrap import autowrap

    x = sympy.Symbol("x")
    wave = autowrap(x * sympy.sin(x), backend="cython")
    return [wave(x) for x in range(5)]


def brian2_job():
    """Its flags once turned this test for NaN off."""
    import brian2

    brian2.prefs.codegen.target = brian2.prefs.codegen.string_expression_target = "cython"
    group = brian2.NeuronGroup(3, "v : 1\nmissing : 1", name="cells")
    group.v = [1, float("nan"), 3]
    group.missing = "int(v != v)"
    return group.missing[:].tolist()


def pytensor_job():
    import pytensor
    import pytensor.tensor as pt

    assert pytensor.config.cxx
    x = pt.dvector("x")
    return pytensor.function([x], x * pt.sin(x), mode="CVM")([0.0, 1.0, 2.0]).tolist()


def casadi_job():
    import casadi

    x = casadi.SX.sym("x")
    options = {"jit": True, "compiler": "shell", "jit_options": {"flags": ["-O2"]}}
    wave = casadi.Function("wave", [x], [x * casadi.sin(x)], options)
    return [float(wave(x)) for x in range(5)]


def pythran_job():
    Path("squares.py").write_text(
        "# pythran export total(int)\ndef total(n):\n    return sum(i * i for i in range(n))\n"
    )
    Path.home().joinpath(".pythranrc").write_text("[compiler]\nblas = none\n")
    subprocess.run([sys.executable, "-m", "pythran.run", "squares.py"], check=True)
    Path("squares.py").unlink()
    sys.path.insert(0, "")
    from squares import total

    return [total(n) for n in range(5)]


def loopy_job():
    import loopy
    import numpy as np

    kernel = loopy.make_kernel(
        "{[i]: 0 <= i < n}",
        "out[i] = a[i] * a[i] + 1",
        target=loopy.ExecutableCTarget(),
        lang_version=(2018, 2),
    )
    return kernel(a=np.arange(5.0))[1][0].tolist()


if __name__ == "__main__":
    Path("result.json").write_text(str(globals()[f"{sys.argv[1]}_job"]()))

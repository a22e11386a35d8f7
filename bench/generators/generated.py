"""Generated and library code, built by the compilers that CC and CXX name, in the current folder.

Each workload builds its kernel, and returns a function that runs it and gives its result. The
tests use them too: `generated.py NAME` saves the result in result.npy.
"""

import ctypes
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Run = Callable[[], NDArray[np.floating]]
HERE = Path(__file__).resolve().parent

ASSEMBLE = """
void assemble(const double* cells, double* matrix, int count) {
  const ufcx_integral* const integral = form_poisson_a->form_integrals[0];
  for (int i = 0; i < count; ++i) {
    integral->tabulate_tensor_float64(matrix, 0, 0, cells + CORNERS * 3 * i, 0, 0, 0);
  }
}
"""


def build(source: Path, entry: str, *options: str) -> Callable[..., None]:
    """The function `entry`, which takes two arrays and a count."""
    compiler = os.environ["CC" if source.suffix == ".c" else "CXX"]
    output = Path(f"{source.stem}.so").resolve()
    usual = ["-O3", "-march=native", "-fPIC", "-shared"]
    subprocess.check_call([compiler, *usual, source, "-o", output, *options])
    function = ctypes.CDLL(str(output))[entry]
    array = np.ctypeslib.ndpointer(np.float64)
    function.argtypes, function.restype = [array, array, ctypes.c_int], None
    return function


def devito_wave(language: str) -> Run:
    """The acoustic wave equation in three dimensions, to eighth order in space."""
    import devito

    grid = devito.Grid(shape=(96, 96, 96), extent=(95.0, 95.0, 95.0))
    u = devito.TimeFunction(name="u", grid=grid, time_order=2, space_order=8)
    step = devito.Eq(u.forward, devito.solve(u.dt2 - u.laplace, u.forward))
    operator = devito.Operator(step, language=language)
    start = np.random.default_rng(1).random(u.data.shape, np.float32)

    def run() -> NDArray[np.floating]:
        u.data[:] = start
        operator.apply(time_M=40, dt=0.2)
        return np.asarray(u.data)

    return run


def pystencils_heat() -> Run:
    """A seven-point stencil. pystencils runs the `g++` on PATH, unless it is told as here."""
    import pystencils as ps
    from pystencils.jit import CpuJit
    from pystencils.jit.cpu import GccInfo

    info = GccInfo()
    info.cxx = lambda: os.environ["CXX"]
    old, new = ps.fields("old, new: float64[3D]")
    around = sum(old.neighbor(axis, side) for axis in range(3) for side in (-1, 1))
    rule = ps.Assignment(new.center, 0.4 * old.center + 0.1 * around)
    kernel = ps.create_kernel(rule, jit=CpuJit(info, objcache=Path.cwd())).compile()
    start = np.random.default_rng(1).random((48, 48, 48))

    def run() -> NDArray[np.floating]:
        a, b = start.copy(), start.copy()
        for _ in range(100):
            kernel(old=a, new=b)
            a, b = b, a
        return a

    return run


def poisson_form(cell: str, dimensions: int) -> object:
    import basix.ufl
    import ufl

    mesh = ufl.Mesh(basix.ufl.element("Lagrange", cell, 1, shape=(dimensions,)))
    space = ufl.FunctionSpace(mesh, basix.ufl.element("Lagrange", cell, 3))
    u, v = ufl.TrialFunction(space), ufl.TestFunction(space)
    return ufl.inner(ufl.grad(u), ufl.grad(v)) * ufl.dx


def random_cells(count: int, dimensions: int) -> NDArray[np.float64]:
    corners = np.eye(dimensions + 1, 3, -1)
    return corners + 0.2 * np.random.default_rng(1).random((count, *corners.shape))


def ffcx_poisson(cell: str, dimensions: int) -> Run:
    """The element matrices of Poisson's equation with cubic elements, from FFCx's C."""
    import ffcx.codegeneration
    import ffcx.compiler
    import ffcx.options

    form = poisson_form(cell, dimensions)
    code, _ = ffcx.compiler.compile_ufl_objects(
        [form],
        options=ffcx.options.get_options(),
        object_names={id(form): "a"},
        namespace="poisson",
    )
    source = Path(f"{cell}.c")
    source.write_text(code[1] + ASSEMBLE)
    headers = ffcx.codegeneration.get_include_path()
    assemble = build(source, "assemble", f"-I{headers}", f"-DCORNERS={dimensions + 1}")
    cells = random_cells(5000, dimensions)

    def run() -> NDArray[np.floating]:
        matrix = np.zeros(400)
        assemble(cells, matrix, len(cells))
        return matrix

    return run


def ffcx_through_cffi() -> Run:
    """As DOLFINx does it: setuptools compiles an extension module, and then links it."""
    import ffcx.codegeneration.jit

    forms = [poisson_form("triangle", 2)]
    (form,), module, _ = ffcx.codegeneration.jit.compile_forms(forms, cache_dir=Path.cwd())
    ffi, cell = module.ffi, random_cells(1, 2)

    def run() -> NDArray[np.floating]:
        matrix = np.zeros(100)
        output, corners = (ffi.from_buffer("double[]", array) for array in (matrix, cell))
        tabulate = form.form_integrals[0].tabulate_tensor_float64
        tabulate(output, ffi.NULL, ffi.NULL, corners, ffi.NULL, ffi.NULL, ffi.NULL)
        return matrix

    return run


def power_iteration(file: str, *options: str) -> Run:
    iterate = build(HERE / file, "power_iteration", *options)
    matrix = np.random.default_rng(1).random((200, 200))

    def run() -> NDArray[np.floating]:
        vector = np.ones(len(matrix))
        iterate(matrix, vector, len(vector))
        return vector

    return run


def libm_loop() -> Run:
    wave = build(HERE / "libm.c", "damped_wave", "-ffast-math", "-lm")
    x = np.linspace(-10, 0, 500_000)
    y = np.empty_like(x)

    def run() -> NDArray[np.floating]:
        wave(x, y, len(x))
        return y

    return run


WORKLOADS: dict[str, Callable[[], Run]] = {
    "devito": partial(devito_wave, "C"),
    "devito-openmp": partial(devito_wave, "openmp"),
    "pystencils": pystencils_heat,
    "ffcx-tetrahedra": partial(ffcx_poisson, "tetrahedron", 3),
    "ffcx-triangles": partial(ffcx_poisson, "triangle", 2),
    "ffcx-cffi": ffcx_through_cffi,
    "eigen": partial(power_iteration, "eigen.cpp", "-DNDEBUG", "-I/usr/include/eigen3"),
    "blas": partial(power_iteration, "blas.c", "-lblas"),
    "libm": libm_loop,
}

if __name__ == "__main__":
    np.save("result.npy", WORKLOADS[sys.argv[1]]()())

"""A code generator, FFCx, that a hit skips: the key is the form's signature, not the C text."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import basix.ufl
import ffcx.codegeneration
import ffcx.compiler
import ffcx.options
import kernkeep as kk
import ufl

COMMAND = ["cc", "-O1", "-shared", "-fPIC", "-x", "c", "-", "-lm"]
ENTRY = """
void tabulate(double* matrix, const double* corners) {
  form_example_a->form_integrals[0]->tabulate_tensor_float64(matrix, 0, 0, corners, 0, 0, 0);
}
"""

mesh = ufl.Mesh(basix.ufl.element("Lagrange", "triangle", 1, shape=(2,)))
space = ufl.FunctionSpace(mesh, basix.ufl.element("Lagrange", "triangle", 1))
form = ufl.inner(ufl.grad(ufl.TrialFunction(space)), ufl.grad(ufl.TestFunction(space))) * ufl.dx
options = ffcx.options.get_options()


def generate_and_build() -> bytes:
    (_, source), _ = ffcx.compiler.compile_ufl_objects([form], options, {id(form): "a"}, "example")
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "form.so")
        command = [*COMMAND, "-I", ffcx.codegeneration.get_include_path(), "-o", str(library)]
        subprocess.run(command, input=source + ENTRY, text=True, check=True)
        return library.read_bytes()


compiler = subprocess.check_output(["cc", "--version"], text=True).splitlines()[0]
machine = subprocess.check_output(["cc", "-dumpmachine"], text=True).strip()
parts = [form.signature(), sorted(options.items()), basix.__version__, compiler, machine, COMMAND]
identity = "\n".join(map(str, [*parts, ENTRY]))
data = kk.get_or_create(f"ffcx-{ffcx.__version__}", identity, generate_and_build)

matrix = (ctypes.c_double * 9)()
corners = (ctypes.c_double * 9)(0, 0, 0, 1, 0, 0, 0, 1, 0)
ctypes.CFUNCTYPE(None)(kk.load(data, "tabulate").address)(matrix, corners)
print(f"diagonal {[round(x, 9) for x in matrix[::4]]}, compiles {kk.stats().compiles}")

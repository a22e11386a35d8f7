"""C from a real generator, the FEniCSx form compiler, against the system compiler's build."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

FFCX = importlib.util.find_spec("ffcx")
pytestmark = pytest.mark.skipif(FFCX is None, reason="fenics-ffcx is not installed")

FORM = """
import basix.ufl
from ufl import *

mesh = Mesh(basix.ufl.element("Lagrange", "triangle", 1, shape=(2,)))
space = FunctionSpace(mesh, basix.ufl.element("Lagrange", "triangle", 2))
u, v, k = TrialFunction(space), TestFunction(space), Coefficient(space)
a = (exp(k) * inner(grad(u), grad(v)) + sqrt(1 + k**2) * inner(u, v)) * dx
"""

DRIVER = """
#include "form.c"
#include <complex.h>
#include <stdio.h>

int f(void) {
  const double corners[] = {0.1, 0, 0, 1.3, 0.2, 0, 0.4, 0.9, 0};
  SCALAR k[6], matrix[36] = {0};
  for (int i = 0; i < 6; ++i) k[i] = 0.1 * i + 0.3 * I;
  form_form_a->form_integrals[0]->TABULATE(matrix, k, 0, corners, 0, 0, 0);
  for (int i = 0; i < 36; ++i) printf("%.17g %.17g\\n", creal(matrix[i]), cimag(matrix[i]));
  return 0;
}
"""


@pytest.mark.parametrize(
    ("name", "scalar"), [("float64", "double"), ("complex128", "double _Complex")]
)
def test_generated_code_compiles_unchanged_is_cached_and_gives_the_same_matrix(host, name, scalar):
    host.write("form.py", FORM)
    generate = [sys.executable, "-m", "ffcx", "--scalar_type", name, "form.py"]
    subprocess.check_call(generate, cwd=host.folder)
    source = DRIVER.replace("SCALAR", scalar).replace("TABULATE", f"tabulate_tensor_{name}")
    driver = host.write("driver.c", source)
    includes = ["-I.", f"-I{next(Path(FFCX.origin).parent.rglob('ufcx.h')).parent}"]

    host.write("main.c", "int f(void); int main(void) { return f(); }")
    subprocess.check_call(["cc", "-O1", *includes, driver, "main.c", "-lm"], cwd=host.folder)
    expected = np.array(subprocess.check_output(host.folder / "a.out").split(), dtype=float)
    assert np.count_nonzero(expected) >= 36

    for _ in range(2):
        matrix = np.array(host.run(*includes, driver).split()[:-1], dtype=float)
        np.testing.assert_allclose(matrix, expected, rtol=1e-13, atol=1e-15)
    assert len(host.events("compile")) == len(host.events("hit")) == 1

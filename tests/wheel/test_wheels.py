"""The wheels of tools/wheel, outside the checkout and on the oldest libraries that they allow.

Python is started by the loader of glibc 2.28, with the libstdc++ and libgcc of GCC 7.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TOP = ROOT / "build/wheel"
OLD_GLIBC = TOP / "oldest/x86_64-conda-linux-gnu/sysroot/lib64"
OLD_GCC = [TOP / "oldest/lib/libstdc++.so.6", TOP / "oldest/lib/libgcc_s.so.1"]
OLDEST, NEWEST = "3.10", "3.14"

pytestmark = [
    pytest.mark.skipif("KERNKEEP_TEST_FULL" not in os.environ, reason="left to the full form"),
    pytest.mark.skipif(not shutil.which("micromamba"), reason="micromamba is not installed"),
]

ON_OLD_LIBRARIES = """
import ctypes, numpy as np, kernkeep as kk
version = ctypes.CDLL("libc.so.6").gnu_get_libc_version
version.restype = ctypes.c_char_p
assert version() == b"2.28"
assert not hasattr(ctypes.CDLL("libstdc++.so.6"), "_ZSt28__throw_bad_array_new_lengthv")

def call(source, *options):
    kernel = kk.compile(source, entry="f", options=options)
    return ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int)(kernel.address)(5)
"""

STANDARD_LIBRARY = """
#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>
#include <span>
#include <string>
#include <vector>

extern "C" double f(int n) {
  std::vector<double> values;
  for (int i = n; i > 0; --i) values.push_back(std::pow(2.0, i));
  std::ranges::sort(values);
  const std::map<std::string, double> named{{std::to_string(n), std::span(values).back()}};
  try {
    return values.at(n);
  } catch (const std::out_of_range&) {
    std::cout << "caught" << std::endl;
    return named.at("5");
  }
}
"""

OPENMP = """
extern "C" double f(int n) {
  double threads = 0;
#pragma omp parallel num_threads(n) reduction(+ : threads)
  threads += 1;
  return threads;
}
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
    return done.stdout


class Installed:
    """A wheel that is built now, in a fresh virtual environment."""

    def __init__(self, folder, version, *options):
        self.folder = folder
        self.wheel = ROOT / run(ROOT / "tools/wheel", *options, version).splitlines()[-1]
        self.builder = TOP / f"python{version}/bin/python"
        self.python = folder / "bin/python"
        self.package = folder / f"lib/python{version}/site-packages/kernkeep"
        run(self.builder, "-m", "venv", "--without-pip", folder)
        pip = [sys.executable, "-m", "pip", "--python", self.python]
        run(*pip, "install", "--no-compile", "--only-binary=:all:", self.wheel)

    def start(self, *command):
        loader = [OLD_GLIBC / "ld-linux-x86-64.so.2", "--library-path", OLD_GLIBC]
        variables = {"KERNKEEP_CACHE_DIR": "off", "LD_PRELOAD": ":".join(map(str, OLD_GCC))}
        return run(*loader, *command, cwd=self.folder, env=variables)

    def run(self, program):
        return self.start(self.python, "-c", ON_OLD_LIBRARIES + program)


@pytest.fixture(scope="module", autouse=True)
def _old_libraries():
    run("bash", "-c", ". tools/setup.sh && install_wheel_packages oldest", cwd=ROOT)


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    return {v: Installed(tmp_path_factory.mktemp("wheel"), v) for v in (NEWEST, OLDEST)}


@pytest.fixture(params=[OLDEST, NEWEST])
def installed(request, wheels):
    return wheels[request.param]


def test_auditwheel_agrees_with_the_tag(installed):
    assert re.search(r"-(cp3\d+)-\1-manylinux_2_28_x86_64\.whl$", installed.wheel.name)
    report = run(installed.builder, "-m", "auditwheel", "show", installed.wheel)
    (minor,) = re.findall(r'platform\s+tag:\s+"manylinux_2_(\d+)_x86_64"', report)
    assert int(minor) <= 28


def test_it_compiles_and_runs_reductions(installed):
    printed = installed.run("""
print(kk.mean(np.arange(4e6)), kk.median(np.arange(9, dtype="f2")), kk.stats().compiles)
print(kk.__file__)
try:
    kk.argmin(np.ones(0))
except ValueError:
    print("refused")
""")
    assert printed == f"1999999.5 4.0 2\n{installed.package}/__init__.py\nrefused\n"


def test_it_compiles_and_runs_a_kernel_that_uses_the_standard_library(installed):
    assert installed.run(f"print(call({STANDARD_LIBRARY!r}))") == "caught\n32.0\n"


def test_it_compiles_and_runs_a_kernel_that_uses_openmp(installed):
    assert installed.run(f"print(call({OPENMP!r}, '-fopenmp'))") == "5.0\n"


def test_a_library_that_is_loaded_later_shares_its_openmp(installed):
    # The loader finds this name as it would for a library that needs it.
    printed = installed.run(f"""
call({OPENMP!r}, '-fopenmp')
print(ctypes.CDLL("libomp.so.5").omp_get_num_threads())
print(*{{line.split(None, 5)[5].strip() for line in open("/proc/self/maps") if "/libomp" in line}})
""")
    assert printed == f"1\n{installed.package}/libomp.so.5\n"


def test_its_command_reduces(installed):
    installed.run("np.save('a.npy', np.arange(4.0))")
    assert float(installed.start(installed.package / "kernkeep", "reduce", "mean", "a.npy")) == 1.5


@pytest.mark.parametrize(
    ("project", "words"),
    [
        ("LLVM", "LLVM Exceptions"),
        ("LLVM", "Unicode, Inc."),
        ("glibc", "GNU LESSER GENERAL PUBLIC LICENSE"),
        ("Linux", "GNU GENERAL PUBLIC LICENSE"),
        ("libstdc++", "GCC RUNTIME LIBRARY EXCEPTION"),
        ("libstdc++", "Version 3, 29 June 2007"),
        ("oneTBB", "TERMS AND CONDITIONS FOR USE"),
        ("zstd", "Redistribution and use"),
        ("NumPy", "NumPy Developers"),
    ],
)
def test_it_has_the_licences_of_what_it_redistributes(wheels, project, words):
    texts = (wheels[NEWEST].package / "licenses" / project).iterdir()
    assert any(words in text.read_text(errors="replace") for text in texts)


def test_the_notices_say_what_was_changed(wheels):
    readme = (wheels[NEWEST].package / "licenses/README").read_text()
    assert "__throw_bad_array_new_length" in readme
    assert "SONAME" in readme


def test_no_licence_comes_from_the_building_system(wheels):
    assert not list((wheels[NEWEST].package / "licenses").glob("*/GPL-*"))


def test_the_wheel_with_no_compiler_is_small_and_runs_the_bundles_of_the_other(wheels, tmp_path):
    whole, small = wheels[OLDEST], Installed(tmp_path, OLDEST, "--no-compiler")
    assert small.wheel.stat().st_size < whole.wheel.stat().st_size / 10
    manifest, bundle = str(tmp_path / "kernels.toml"), str(tmp_path / "app.kkb")
    Path(manifest).write_text('[[reduction]]\nops = "sum"\ndtypes = "f8"\n')
    run(
        whole.python, "-c", f"import kernkeep as kk; kk.precompile({manifest!r}, output={bundle!r})"
    )
    printed = small.run(f"""
kk.add_bundle({bundle!r})
print(kk.sum(np.arange(4.0)))
try:
    kk.max(np.arange(4.0))
except kk.NotCachedError:
    print("not cached")
""")
    assert printed == "6.0\nnot cached\n"

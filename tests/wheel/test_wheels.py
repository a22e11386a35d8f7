"""The wheels of tools/wheel, outside the checkout and on the oldest libraries that they allow.

Python is started by the loader of glibc 2.28, with the libstdc++ and libgcc of GCC 7.
"""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TOP = ROOT / "build/wheel"
OLD_GLIBC = TOP / "oldest/x86_64-conda-linux-gnu/sysroot/lib64"
OLD_GCC = [TOP / "oldest/lib/libstdc++.so.6", TOP / "oldest/lib/libgcc_s.so.1"]
DIST = ROOT / "dist"
VERSIONS = os.environ.get("KERNKEEP_TEST_PYTHONS", "3.10 3.14").split()
PLATFORM = "manylinux_2_28_x86_64"
RELEASE = re.findall(r"project\(kernkeep VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]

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

THREADS_AND_LIBRARIES = """
#include <dlfcn.h>
#include <pthread.h>

extern "C" double f(int n) {
  pthread_t thread;
  void* libm = nullptr;
  pthread_create(&thread, nullptr, [](void*) { return dlopen("libm.so.6", RTLD_NOW); }, nullptr);
  pthread_join(thread, &libm);
  return reinterpret_cast<double (*)(double)>(dlsym(libm, "exp2"))(n);
}
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
    return done.stdout


class Installed:
    """A fresh virtual environment, to which only dist/ offers kernkeep."""

    def __init__(self, folder, version, *requirements):
        self.folder = folder
        self.python = folder / "bin/python"
        self.package = folder / f"lib/python{version}/site-packages/kernkeep"
        run(TOP / f"python{version}/bin/python", "-m", "venv", "--without-pip", folder)
        self.install(*requirements)

    def pip(self, *arguments):
        return run(sys.executable, "-m", "pip", "--python", self.python, *arguments)

    def install(self, *requirements):
        self.pip("install", "--no-compile", "--only-binary=:all:", "-f", DIST, *requirements)

    def start(self, *command):
        loader = [OLD_GLIBC / "ld-linux-x86-64.so.2", "--library-path", OLD_GLIBC]
        variables = {"KERNKEEP_CACHE_DIR": "off", "LD_PRELOAD": ":".join(map(str, OLD_GCC))}
        return run(*loader, *command, cwd=self.folder, env=variables)

    def run(self, program):
        return self.start(self.python, "-c", ON_OLD_LIBRARIES + program)

    def run_cached(self, program, **variables):
        """On this machine's libraries, with a cache."""
        variables |= {"KERNKEEP_CACHE_DIR": str(self.folder / "cache")}
        return run(self.python, "-c", program, cwd=self.folder, env=variables)


@pytest.fixture(scope="module")
def files():
    """What tools/wheel makes now."""
    run("bash", "-c", ". tools/setup.sh && install_wheel_packages oldest", cwd=ROOT)
    lines = run(ROOT / "tools/wheel", *VERSIONS).splitlines()
    return [ROOT / line for line in lines if line.startswith("dist/")]


def wheels_of(files, name):
    found = [file for file in files if file.match(f"{name}-*.whl")]
    assert found
    return found


@pytest.fixture(scope="module")
def wholes(files, tmp_path_factory):
    (compiler,) = wheels_of(files, "kernkeep")
    return {v: Installed(tmp_path_factory.mktemp("whole"), v, compiler) for v in VERSIONS}


@pytest.fixture(params=VERSIONS)
def installed(request, wholes):
    return wholes[request.param]


@pytest.fixture
def whole(wholes):
    return wholes[VERSIONS[0]]


def test_each_distribution_has_an_sdist_and_wheels(files):
    tags = [f"cp{version.replace('.', '')}" for version in VERSIONS]
    assert {file.name for file in files} == {
        f"kernkeep-{RELEASE}.tar.gz",
        f"kernkeep-{RELEASE}-py3-none-{PLATFORM}.whl",
        f"kernkeep_runtime-{RELEASE}.tar.gz",
        *(f"kernkeep_runtime-{RELEASE}-{tag}-{tag}-{PLATFORM}.whl" for tag in tags),
    }


def test_the_runtime_is_under_10_mb_and_the_compiler_under_the_limit_of_pypi(files):
    for name, limit in [("kernkeep_runtime", 10e6), ("kernkeep", 100e6)]:
        assert all(wheel.stat().st_size < limit for wheel in wheels_of(files, name))


def test_the_two_have_no_file_in_common(files):
    runtime, compiler = (
        set(zipfile.ZipFile(wheels_of(files, name)[0]).namelist())
        for name in ("kernkeep_runtime", "kernkeep")
    )
    assert {"kernkeep.pth", "kernkeep/kernkeep", "kernkeep/kernkeep-remote"} <= runtime
    assert not [name for name in runtime & compiler if not name.endswith("/")]


def test_pypi_would_take_them(files):
    run(TOP / f"python{VERSIONS[-1]}/bin/twine", "check", "--strict", *files)
    for wheel in wheels_of(files, "kernkeep*"):
        (folder,) = (p for p in zipfile.Path(wheel).iterdir() if p.name.endswith(".dist-info"))
        scripts = re.findall(r"(?m)^(.*) = ", (folder / "entry_points.txt").read_text())
        assert scripts
        assert all(re.fullmatch(r"[\w.-]+", name) for name in scripts)
        assert not re.search(r"\]\((?!https://)", (folder / "METADATA").read_text())


def test_auditwheel_agrees_with_the_tags(files):
    for wheel in wheels_of(files, "kernkeep*"):
        report = run(TOP / f"python{VERSIONS[0]}/bin/auditwheel", "show", wheel)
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


def test_a_kernel_calls_what_glibc_2_28_keeps_outside_libc(whole):
    assert whole.run(f"print(call({THREADS_AND_LIBRARIES!r}))") == "32.0\n"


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


def test_its_compilers_build_c_and_cxx(whole):
    (whole.folder / "f.c").write_text("int f(void) { return sizeof 'a'; }")
    for compiler, symbol, size in [("cc", "f", "4\n"), ("c++", "_Z1fv", "1\n")]:
        command = [whole.folder / f"bin/kernkeep-{compiler}", "-shared", "f.c", "-o", "f.so"]
        run(*command, cwd=whole.folder, env={"KERNKEEP_CACHE_DIR": "off"})
        assert whole.run(f"print(ctypes.CDLL('./f.so').{symbol}())") == size


def test_the_remotes_program_finds_its_libraries_in_the_wheel(whole):
    listing = whole.start("--list", whole.package / "kernkeep-remote")
    assert "kernkeep_runtime.libs/libcurl" in listing
    assert str(TOP / "toolchain") not in listing
    run(whole.folder / "bin/kernkeep", "keygen", "ci", cwd=whole.folder)
    assert (whole.folder / "ci.pub").is_file()


def test_the_variable_alone_serves_a_program(whole):
    program = "import sys; print('_kernkeep_serve' in sys.modules)"
    assert whole.run_cached(program, KERNKEEP_SERVE="numba") == "True\n"
    assert whole.run_cached(program) == "False\n"


@pytest.mark.parametrize(
    ("project", "words"),
    [
        ("compiler-licenses/LLVM", "LLVM Exceptions"),
        ("compiler-licenses/LLVM", "Unicode, Inc."),
        ("compiler-licenses/glibc", "GNU LESSER GENERAL PUBLIC LICENSE"),
        ("compiler-licenses/Linux", "GNU GENERAL PUBLIC LICENSE"),
        ("compiler-licenses/zstd", "Redistribution and use"),
        ("licenses/libstdc++", "GCC RUNTIME LIBRARY EXCEPTION"),
        ("licenses/libstdc++", "Version 3, 29 June 2007"),
        ("licenses/oneTBB", "TERMS AND CONDITIONS FOR USE"),
        ("licenses/NumPy", "NumPy Developers"),
        ("licenses/libcrypto", "Apache License"),
    ],
)
def test_it_has_the_licences_of_what_it_redistributes(whole, project, words):
    texts = (whole.package / project).iterdir()
    assert any(words in text.read_text(errors="replace") for text in texts)


def test_the_notices_say_what_was_changed(whole):
    readme = (whole.package / "compiler-licenses/README").read_text()
    assert "__throw_bad_array_new_length" in readme
    assert "SONAME" in readme


def test_no_licence_comes_from_the_building_system(whole):
    assert not list(whole.package.glob("*licenses/*/GPL-*"))


def test_the_compiler_can_be_added_to_the_runtime_and_taken_away(files, tmp_path):
    program = """if True:
        import numpy as np, kernkeep as kk
        try:
            print(kk.max(np.arange(4.0)), kk.stats().compiles)
        except kk.NotCachedError as error:
            print(error)
    """
    advice = f"kernkeep=={RELEASE}"
    user = Installed(tmp_path, VERSIONS[0], "kernkeep-runtime")
    assert advice in user.run_cached(program)
    user.install("kernkeep")
    assert user.run_cached(program) == "3.0 1\n"
    assert user.run_cached(program, KERNKEEP_WORKER="/no/worker") == "3.0 0\n"

    stamp = user.package / "kernkeep-jit.txt"
    stamp.write_text(stamp.read_text().replace(RELEASE, "0.0.1", 1))
    assert advice in user.run_cached(program)

    user.pip("uninstall", "--yes", "kernkeep")
    assert advice in user.run_cached(program)
    assert "kernkeep-wrap" in run(tmp_path / "bin/kernkeep-wrap", "--help")


def test_a_library_that_requires_only_the_runtime_runs_its_bundle_and_is_served(whole, tmp_path):
    source = shutil.copytree(ROOT / "docs/examples/bundled_library", tmp_path / "source")
    whole.pip("wheel", "--no-deps", "--only-binary=:all:", "-f", DIST, "-w", tmp_path, source)
    wheel = tmp_path / "anomalies-1.0-py3-none-linux_x86_64.whl"
    user = Installed(tmp_path / "user", VERSIONS[0], f"{wheel}[spells]")
    assert not (user.package / "kernkeep-jit").exists()
    assert user.run("import anomalies; print(anomalies.standardise([1, 3]))") == "[-1.  1.]\n"

    program = """if True:
        import numpy as np, kernkeep as kk
        from anomalies.spells import longest_spell
        print(longest_spell(np.array([2, 0, 2, 2], "f4"), 1.0), kk.stats().compiles > 0)
    """
    assert [user.run_cached(program) for _ in range(2)] == ["2 True\n", "2 False\n"]

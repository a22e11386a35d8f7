"""The package as users get it, in fresh virtual environments outside the checkout.

The short form packs what the build tree already holds into a wheel. The full form also has pip
build from source, three times over, which takes minutes. Only the first of those is optimised.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

import pytest
from conftest import FULL, ROOT

BUILD = Path(os.environ.get("KERNKEEP_TEST_BUILD", ROOT / "build/plain"))
OLDEST_NUMPY = "numpy==1.24.*" if sys.version_info < (3, 12) else "numpy==1.26.*"
PACKAGES = {"kernkeep", "_kernkeep_programs", "_kernkeep_serve.py", "kernkeep.pth"}
DISTRIBUTIONS = ["kernkeep-runtime", "kernkeep"]
RUN_TIMES = re.compile(r"(lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so|ld-linux|linux-vdso)")
UNOPTIMISED = "--config-settings=cmake.build-type=None"
full_only = pytest.mark.skipif(not FULL, reason="pip builds are left to the full form")


def run(*command, **options):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        command, env=env | options.pop("env", {}), capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
    return done.stdout


class Environment:
    def __init__(self, folder):
        self.folder = folder
        self.python = folder / "bin/python"
        self.packages = Path(sysconfig.get_path("platlib", "venv", {"platbase": folder}))
        run(sys.executable, "-m", "venv", "--without-pip", folder)

    def pip(self, *arguments):
        run(sys.executable, "-m", "pip", "--python", self.python, *arguments)

    def run(self, *command):
        """With no cache, so that the installed worker compiles, and with no other program."""
        return run(*command, cwd=self.folder, env={"KERNKEEP_CACHE_DIR": "off", "PATH": ""})

    def check(self):
        program = """if True:
            import numpy as np, kernkeep as kk
            np.save("a.npy", np.arange(4.0))
            print(kk.mean(np.arange(4e6)), kk.stats().compiles, kk.__file__)
        """
        package = self.packages / "kernkeep"
        assert self.run(self.python, "-c", program) == f"1999999.5 1 {package}/__init__.py\n"
        assert float(self.run(self.folder / "bin/kernkeep", "reduce", "mean", "a.npy")) == 1.5
        assert (package / "py.typed").is_file()
        hooked = [self.python, "-c", "import sys; print('_kernkeep_serve' in sys.modules)"]
        for jits, expected in [("", "False\n"), ("numba", "True\n")]:
            assert run(*hooked, env={"KERNKEEP_SERVE": jits}) == expected
        (self.folder / "f.c").write_text("int f(void) { return sizeof 'a'; }")
        for compiler, symbol, size in [("cc", "f", "4"), ("c++", "_Z1fv", "1")]:
            self.run(self.folder / f"bin/kernkeep-{compiler}", "-shared", "f.c", "-o", "f.so")
            call = f"import ctypes; print(ctypes.CDLL('./f.so').{symbol}())"
            assert self.run(self.python, "-c", call).strip() == size
        (self.folder / "gcc").symlink_to("bin/kernkeep-wrap")
        linked = {"PATH": f"{self.folder}:{os.environ['PATH']}", "KERNKEEP_CACHE_DIR": "cache"}
        run("gcc", "-c", "f.c", cwd=self.folder, env=linked)
        assert list(self.folder.glob("cache/*compiler*/f-*"))


def make_wheel(folder, *options):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, *options, ROOT)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        folders = {name.partition("/")[0] for name in archive.namelist()}
        (entry_points,) = (name for name in archive.namelist() if name.endswith("entry_points.txt"))
        scripts = re.findall(r"(?m)^(.*) = ", archive.read(entry_points).decode())
    assert scripts
    assert all(re.fullmatch(r"[\w.-]+", name) for name in scripts)  # As PyPI demands.
    assert {name for name in folders if not name.endswith((".dist-info", ".data"))} == PACKAGES
    return wheel


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    """An environment with the oldest NumPy, and a wheel for which nothing was compiled."""
    folder = tmp_path_factory.mktemp("wheel")
    cmake = os.environ.get("KERNKEEP_TEST_CMAKE", "cmake")
    run(cmake, "--install", BUILD, "--component", "python", "--prefix", folder)
    packages = ";".join(str(folder / name) for name in PACKAGES)
    settings = ["cmake=false", "platlib=true", f"packages={packages}"]
    wheel = make_wheel(
        folder, "--no-build-isolation", *(f"--config-settings=wheel.{s}" for s in settings)
    )
    shutil.rmtree(folder / "kernkeep")

    environment = Environment(tmp_path_factory.mktemp("an environment"))
    needs = [OLDEST_NUMPY, "pytest", "hypothesis", "setuptools"]
    environment.pip("install", "--no-compile", "--only-binary=:all:", wheel, *needs)
    return environment


def test_the_installed_package_and_its_command_compile_and_reduce(staged):
    staged.check()


def test_it_needs_only_the_c_and_cxx_run_times(staged):
    package = staged.packages / "kernkeep"
    for binary in (*package.glob("_core.*.so"), package / "kernkeep", package / "kernkeep-jit"):
        listing = subprocess.run(["ldd", binary], capture_output=True, text=True).stdout
        foreign = [
            line
            for line in listing.splitlines()
            if not RUN_TIMES.search(line) and f"=> {package}/" not in line
        ]
        assert not foreign, binary


@pytest.mark.skipif(not Path("/usr/share/doc/libtbb-dev/copyright").exists(), reason="no texts")
@pytest.mark.parametrize(
    ("project", "words"),
    [
        ("LLVM", "TERMS AND CONDITIONS FOR USE"),
        ("oneTBB", "TERMS AND CONDITIONS FOR USE"),
        ("fmt", "Permission is hereby granted"),
        ("nanobind", "Redistribution and use"),
        ("libstdc++", "GCC RUNTIME LIBRARY EXCEPTION"),
        ("glibc", "GNU LESSER GENERAL PUBLIC LICENSE"),
        ("NumPy", "NumPy Developers"),
        ("robin-map", "Permission is hereby granted"),
        ("Linux", "GNU GENERAL PUBLIC LICENSE"),
        ("OpenMP", "TERMS AND CONDITIONS FOR USE"),
    ],
)
def test_it_has_the_licences_of_what_it_redistributes(staged, project, words):
    texts = (staged.packages / "kernkeep/licenses" / project).iterdir()
    assert any(words in text.read_text() for text in texts)


@pytest.mark.parametrize("first", ["theirs", "ours"])
def test_it_lives_beside_another_onetbb(staged, first):
    program = """if True:
        import ctypes, sys, numpy as np
        theirs = sys.argv[1] == "theirs" and ctypes.CDLL("libtbb.so.12")
        import kernkeep as kk
        assert kk.sum(np.ones(4_000_000)) == 4e6
        assert ctypes.CDLL("libtbb.so.12").TBB_runtime_interface_version() >= 12000
        print(len({line.split("/")[-1] for line in open("/proc/self/maps")
                   if "/libtbb.so" in line or "/libtbb-kernkeep.so" in line}))
    """
    assert staged.run(staged.python, "-c", program, first) == "2\n"


def test_it_works_with_the_oldest_numpy(staged):
    tests = Path(__file__).with_name("test_arguments.py")
    run(staged.python, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", tests)


def test_the_manuals_setup_py_puts_a_bundle_into_a_platform_wheel(staged, tmp_path):
    example = ROOT / "docs/examples/bundled_library"
    shutil.copytree(example / "anomalies", tmp_path / "anomalies")
    shutil.copy(example / "kernels.toml", tmp_path)
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "anomalies"\nversion = "1.0"\n')
    blocks = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/libraries.md").read_text())
    (script,) = (block for block in blocks if "setuptools" in block)
    (tmp_path / "setup.py").write_text(script)
    staged.pip("wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, tmp_path)
    staged.pip("install", tmp_path / "anomalies-1.0-py3-none-linux_x86_64.whl")
    program = "import anomalies as a; print(a.standardise([1, 3]), a.kk.stats().compiles)"
    assert staged.run(staged.python, "-c", program) == "[-1.  1.] 0\n"


def make_sdist(name, folder):
    program = "import sys, scikit_build_core.build as b; print(b.build_sdist(sys.argv[1]))"
    printed = run(sys.executable, "-c", program, folder, cwd=ROOT / "tools/packaging" / name)
    return folder / printed.split()[-1]


def test_the_sdists_the_conda_recipe_and_the_example_name_this_release(staged, tmp_path):
    release = staged.run(staged.folder / "bin/kernkeep", "--version").split()[1]
    with tarfile.open(make_sdist("kernkeep", tmp_path)) as sdist:
        metadata = sdist.extractfile(f"kernkeep-{release}/PKG-INFO").read().decode()
    assert f"Requires-Dist: kernkeep-runtime=={release}\n" in metadata
    assert f"version: {release}\n" in (ROOT / "tools/packaging/conda/recipe.yaml").read_text()
    for page in ("docs/libraries.md", "docs/examples/bundled_library/pyproject.toml"):
        pins = re.findall(r"kernkeep[-a-z]*==([\d.]+)\.\*", (ROOT / page).read_text())
        assert set(pins) == {release.rpartition(".")[0]}


def check_pip_install(folder, requirement, *options):
    environment = Environment(folder / "environment")
    environment.pip("install", "--no-cache-dir", *options, requirement)
    environment.check()


@full_only
def test_pip_installs_the_wheel(tmp_path):
    check_pip_install(tmp_path, make_wheel(tmp_path))


@full_only
def test_pip_installs_the_sdists_and_the_runtime_needs_no_llvm(tmp_path):
    runtime, compiler = (make_sdist(name, tmp_path) for name in DISTRIBUTIONS)
    environment = Environment(tmp_path / "environment")
    no_llvm = "--config-settings=cmake.define.KERNKEEP_LLVM_CONFIG=/no/llvm-config"
    environment.pip("install", "--no-cache-dir", UNOPTIMISED, no_llvm, runtime)
    assert not (environment.packages / "kernkeep/kernkeep-jit").exists()
    environment.pip("install", "--no-cache-dir", compiler)
    environment.check()


@full_only
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_pip_installs_from_git(tmp_path):
    check_pip_install(tmp_path, f"git+{ROOT.as_uri()}", UNOPTIMISED)

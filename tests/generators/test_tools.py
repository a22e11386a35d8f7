"""Tools that run a compiler, unmodified, through kernkeep-wrap and through kernkeep-cc."""

import functools
import os
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import PROGRAMS, ROOT, Toolchain, assert_agree

JOBS = Path(__file__).with_name("jobs.py")
TOOLS = ["cffi", "devito", "cython", "sympy", "brian2", "pytensor", "casadi", "pythran", "loopy"]
IN_SHORT_FORM = {"cffi", "casadi"}
# These have a compiler's name built in. The others read CC and CXX.
ON_PATH = {"pytensor", "casadi", "loopy"}
# These put the name of a file in their own cache, under HOME, into the code.
NAMING_HOME = {"cython", "brian2"}


def with_a_disk_of_its_own(home):
    """As on a node: HOME has the same name for each process, and is empty."""
    home.mkdir()
    words = ["unshare", "-rm", "sh", "-c", 'mount --bind . "$0" && HOME=$0 exec "$@"', home]
    if subprocess.run([*words, "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine allows no private mount namespace")
    return words


def toolchain(folder, kind, tool):
    if kind == "wrapped":
        cc = cxx = PROGRAMS / "kernkeep-wrap"
        made = Toolchain(folder, f"{cc} gcc", f"{cxx} g++")
    else:
        cc, cxx = PROGRAMS / "kernkeep-cc", PROGRAMS / "kernkeep-c++"
        made = Toolchain(folder, cc, cxx)
    # These take the variable for a single word.
    if tool in ON_PATH or (tool in ("devito", "pythran") and kind == "wrapped"):
        (folder / "links").mkdir()
        (folder / "links/gcc").symlink_to(cc)
        (folder / "links/g++").symlink_to(cxx)
        made.variables["PATH"] = f"{folder}/links:{os.environ['PATH']}"
        del made.variables["CC"], made.variables["CXX"]
    return made


@functools.cache
def with_gcc(gcc, tool, **options):
    return gcc.python(JOBS, tool, **options)


def check(ours, gcc, tool, **options):
    expected = with_gcc(gcc, tool, **options)
    if tool in NAMING_HOME:
        options["under"] = with_a_disk_of_its_own(ours.folder / "home")
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda _: ours.python(JOBS, tool, **options), range(4)):
            assert_agree(result, expected, 1e-6)
    compiles = Counter(event["key"] for event in ours.events("compile"))
    assert set(compiles.values()) == {1}
    assert len(ours.events("hit")) >= 3 * len(compiles)

    assert_agree(ours.python(JOBS, tool, KERNKEEP_NO_COMPILE="1", **options), expected, 1e-6)
    assert (len(ours.events("compile")), ours.events("miss")) == (len(compiles), [])


@pytest.mark.parametrize("kind", ["wrapped", "built-in"])
@pytest.mark.parametrize("tool", TOOLS)
def test_four_processes_compile_once_and_a_fifth_hits(tmp_path, gcc, tool, kind):
    if tool not in IN_SHORT_FORM and not os.environ.get("KERNKEEP_TEST_FULL"):
        pytest.skip("left to the full form")
    check(toolchain(tmp_path, kind, tool), gcc, tool)


@pytest.fixture(scope="session")
def conda_python():
    if not os.environ.get("KERNKEEP_TEST_FULL"):
        pytest.skip("left to the full form")
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed")
    folder = ROOT / "build/conda-python"
    install = '. tools/setup.sh; install_from_conda_forge "$0" python=3.12 cffi setuptools'
    subprocess.run(["bash", "-c", install, folder], cwd=ROOT, check=True)
    return folder / "bin/python"


@pytest.mark.parametrize("kind", ["wrapped", "built-in"])
def test_cffi_on_conda_forges_python(tmp_path, gcc, conda_python, kind):
    check(toolchain(tmp_path, kind, "cffi"), gcc, "cffi", program=conda_python)

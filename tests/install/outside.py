"""Runs commands as a user of the package would: far from the checkout and the build tree."""

import functools
import os
import shutil
import subprocess
import warnings
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["KERNKEEP_TEST_BUILD"])
CMAKE = os.environ["KERNKEEP_TEST_CMAKE"]
FORTRAN = shutil.which(os.environ.get("FC", "gfortran"))

needs_fortran = pytest.mark.skipif(not FORTRAN, reason="there is no Fortran compiler")
builds_the_library = pytest.mark.skipif(
    "KERNKEEP_TEST_FULL" not in os.environ, reason="builds the library again"
)

C_OUTPUT = "mean 3\nmean 30\nmedian 1.5\nmedian 2\nmedian 15\nmedian 20\ncube 27\n"
OUTPUT = {
    "cpp": C_OUTPUT,
    "c": C_OUTPUT,
    "fortran": "mean 3.0\nmean 30.0\nmedian 1.5\nmedian 2.0\nmedian 15.0\nmedian 20.0\nargmax 2\n",
}


def attempt(*command, cwd="/", **variables):
    """With no cache, so that every program has to find the worker."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("KERNKEEP_")}
    return subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env={**inherited, "KERNKEEP_CACHE_DIR": "off", **{k: str(v) for k, v in variables.items()}},
        capture_output=True,
        text=True,
        check=False,
    )


def run(*command, **options):
    done = attempt(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@functools.cache
def hiding():
    """The start of a command for which the checkout and the build tree are empty directories."""
    script = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
    prefix = ("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", BUILD, SOURCE)
    if shutil.which("unshare") and attempt(*prefix, "true").returncode == 0:
        assert run(*prefix, "ls", "-A", SOURCE) == ""
        return prefix
    warnings.warn("no mount namespaces here, so the build tree stays visible", stacklevel=1)
    return ()


def run_outside(*command, **options):
    return run(*hiding(), *command, **options)


def cache_of(build):
    """The variables of a CMake build, less CMake's internal ones."""
    lines = (build / "CMakeCache.txt").read_text().splitlines()
    entries = (line.split("=", 1) for line in lines if line and line[0] not in "#/")
    return {key.split(":")[0]: value for key, value in entries if not key.endswith(":INTERNAL")}


def build_command(directory, *targets):
    chosen = ["--target", *targets] if targets else []
    return [CMAKE, "--build", directory, "--parallel", len(os.sched_getaffinity(0)), *chosen]

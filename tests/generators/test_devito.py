"""Devito, told of kernkeep by CC alone."""

import subprocess

import pytest
from conftest import assert_agree

# Forty steps in float32, with -ffast-math.
TOLERANCE = 1e-4

# As on eight nodes: each has a temporary folder, and so a cache of Devito's, of its own.
EIGHT_PROCESSES = """
import multiprocessing, tempfile, numpy, generated
run = generated.WORKLOADS["devito"]()
context = multiprocessing.get_context("fork")
barrier = context.Barrier(8)

def node(_):
    tempfile.tempdir = tempfile.mkdtemp()
    barrier.wait()
    return run()[:, 48]

with context.Pool(8) as pool:
    numpy.save("result.npy", pool.map(node, range(8), chunksize=1))
"""

HIDE_COMPILERS = """
set -e
for folder in /usr/include /usr/local/include /usr/lib/gcc /usr/libexec/gcc \
    /usr/lib/llvm-*/bin /usr/lib/llvm-*/include /usr/lib/llvm-*/lib/clang; do
  [ ! -d "$folder" ] || mount -t tmpfs none "$folder"
done
for file in /usr/bin/gcc /usr/bin/g++ /usr/bin/as /usr/bin/ld /usr/lib/llvm-*/lib/libomp.so.5; do
  [ ! -f "$file" ] || mount --bind /dev/null "$file"
done
if gcc --version 2>&- || [ -e /usr/include/math.h ]; then exit 1; fi
exec "$@"
"""


@pytest.fixture(scope="module")
def expected(gcc):
    return gcc.run("devito")


def test_eight_processes_compile_an_operator_once_and_get_what_gcc_gives(ours, expected):
    results = ours.python("-c", EIGHT_PROCESSES)
    assert len(results) == 8
    for result in results:
        assert_agree(result, expected[:, 48], TOLERANCE)
    assert (len(ours.events("compile")), len(ours.events("hit"))) == (1, 7)


def test_an_openmp_operator_runs_on_two_threads(ours, expected):
    report = {"OMP_DISPLAY_AFFINITY": "true", "OMP_AFFINITY_FORMAT": "thread %n of %N"}
    assert_agree(ours.run("devito-openmp", **report), expected, TOLERANCE)
    assert "thread 1 of 2" in ours.output


def test_it_runs_with_no_compiler_or_header_on_the_machine_and_has_the_same_key(ours, expected):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine allows no private mount namespace")
    hidden = ["unshare", "-rm", "sh", "-c", HIDE_COMPILERS, "sh"]
    assert_agree(ours.run("devito-openmp", under=hidden), expected, TOLERANCE)
    assert len(ours.events("compile")) == 1
    assert_agree(ours.run("devito-openmp", KERNKEEP_NO_COMPILE="1"), expected, TOLERANCE)

"""What one process of the command leaves for the next."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

VALUES = np.arange(40.0) ** 2
MEDIAN = ("median", VALUES, "--offsets", np.array([0, 3, 8]), "--indices", np.arange(8)[::-1])


def test_three_fresh_processes_compile_a_neighbourhood_median_once(cold):
    listings = []
    for _ in range(3):
        assert cold.reduce(*MEDIAN).tolist() == [36, 4]
        listings.append({p: p.stat().st_size for p in cold.cache.rglob("*") if p.is_file()})
    assert len(cold.events("compile")) == 1
    assert len(cold.events("hit")) == 2
    assert len(cold.entries()) == 1
    assert listings[0] == listings[1] == listings[2]


def test_a_warm_run_starts_no_process_and_opens_no_llvm(cold):
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    np.save("a.npy", VALUES)

    def calls():
        trace = ["strace", "-f", "-o", "trace", "-e", "trace=%process,%file"]
        env = cold.env | {"ASAN_OPTIONS": "detect_leaks=0"}  # LeakSanitizer needs ptrace itself.
        subprocess.run([*trace, cold.program, "reduce", "sum", "a.npy"], env=env, check=True)
        return Path("trace").read_text()

    assert "kernkeep-jit" in calls()
    warm = calls()
    assert warm.count("execve(") == 1
    for word in ("kernkeep-jit", "libLLVM", "libclang-cpp", "fork(", "clone(", "clone3("):
        assert word not in warm


def test_options_and_shapes_are_not_compiled_in(cold):
    cold.reduce("var", np.ones(1000))
    cold.reduce("var", np.ones((30, 70)), "--ddof", 1, "--keepdims", "--threads", 1)
    assert len(cold.events("compile")) == 1


def test_no_compile_fails_on_a_miss_and_works_from_the_path(cold, tmp_path):
    forbidden = {"KERNKEEP_NO_COMPILE": "1"}
    assert b"median" in cold.run("reduce", *MEDIAN, env=forbidden, status=1).stderr
    cold.reduce(*MEDIAN)
    elsewhere = {"KERNKEEP_CACHE_DIR": str(tmp_path / "other"), "KERNKEEP_PATH": str(cold.cache)}
    assert cold.reduce(*MEDIAN, env=forbidden | elsewhere).tolist() == [36, 4]


def test_a_cache_that_cannot_be_made_costs_one_warning(cold):
    cold.cache.write_text("a file is in the way")
    done = cold.run("reduce", "sum", VALUES)
    assert float(done.stdout) == VALUES.sum()
    assert len(done.stderr.splitlines()) == 1


def test_time_says_whether_the_kernel_was_compiled(cold):
    assert b"1 compiled, 0 from the cache" in cold.run("reduce", *MEDIAN, "--time").stderr
    assert b"0 compiled, 1 from the cache" in cold.run("reduce", *MEDIAN, "--time").stderr

"""What one process of the command leaves for the next."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

VALUES = np.arange(40.0) ** 2
MEDIAN = ("median", VALUES, "--offsets", np.array([0, 3, 8]), "--indices", np.arange(8)[::-1])


def test_three_fresh_processes_compile_a_neighbourhood_median_once(cold):
    listings = []
    for _ in range(3):
        assert cold.reduce(*MEDIAN).tolist() == [36, 4]
        listings.append({p: p.stat().st_size for p in cold.entries()})
    assert len(cold.events("compile")) == 1
    assert len(cold.events("hit")) == 2
    assert len(cold.entries()) == 1
    assert listings[0] == listings[1] == listings[2]


def test_processes_that_start_together_each_get_their_own_element_type(cold):
    types = ["int8", "uint16", "int64", "float16", "float32", "float64"]
    for dtype in types:
        np.save(dtype, np.arange(40).astype(dtype))
    for _ in range(2):
        with ThreadPoolExecutor(2 * len(types)) as pool:
            results = list(pool.map(lambda dtype: cold.reduce("max", f"{dtype}.npy"), 2 * types))
        assert [(result.dtype.name, result) for result in results] == [(t, 39) for t in 2 * types]
        assert len(cold.events("compile")) == len(cold.entries()) == len(types)


def test_a_key_does_not_depend_on_the_directory_or_the_environment(cold, tmp_path):
    cold.reduce("sum", VALUES)
    (tmp_path / "elsewhere").mkdir()
    other = {"LC_ALL": "de_DE.UTF-8", "TZ": "Asia/Tokyo", "CPATH": "/usr/include", "HOME": "/"}
    assert cold.reduce("sum", "../argument2.npy", cwd="elsewhere", env=other) == VALUES.sum()
    assert [hit["key"] for hit in cold.events("hit")] == [cold.events("compile")[0]["key"]]


def system_calls(kk, *arguments):
    """What `kernkeep reduce` asks of the system, with the path of each descriptor."""
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    np.save("a.npy", VALUES)
    trace = ["strace", "-f", "-y", "-o", "trace", "-e", "trace=%process,%file,%desc"]
    env = kk.env | {"ASAN_OPTIONS": "detect_leaks=0"}  # LeakSanitizer needs ptrace itself.
    subprocess.run([*trace, kk.program, "reduce", *arguments, "a.npy"], env=env, check=True)
    return Path("trace").read_text()


def test_each_further_hit_makes_at_most_six_calls_on_the_cache(cold):
    def on_cache(operations):
        calls = system_calls(cold, operations).splitlines()
        return sum(str(cold.cache) in call for call in calls)

    on_cache("sum,median,nanmedian")
    assert 0 < on_cache("sum,median,nanmedian") - on_cache("sum") <= 2 * 6


def test_a_warm_run_starts_no_process_and_opens_no_llvm(cold):
    assert "kernkeep-jit" in system_calls(cold, "sum")
    warm = system_calls(cold, "sum")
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


def test_every_loop_shape_compiles_for_avx512_on_any_host(cold):
    # Selection has code of its own there, for each width of key.
    Path("kernels.toml").write_text('[[reduction]]\nops = ["median"]\ndtypes = ["f32", "f64"]\n')
    cold.run("precompile", "kernels.toml", "--target", "x86-64-v4", "-o", "app.kkb")
    (bundle,) = cold.json("ls", "app.kkb")["bundles"]
    assert {entry["target"] for entry in bundle["entries"]} == {"x86-64-v4"}
    assert {"median-float32-along", "median-float64-stack"} < {e["name"] for e in bundle["entries"]}


def test_a_cache_that_cannot_be_made_costs_one_warning(cold):
    cold.cache.write_text("a file is in the way")
    done = cold.run("reduce", "sum", VALUES)
    assert float(done.stdout) == VALUES.sum()
    assert len(done.stderr.splitlines()) == 1


def test_time_says_whether_the_kernel_was_compiled(cold):
    assert b"1 compiled, 0 from the cache" in cold.run("reduce", *MEDIAN, "--time").stderr
    assert b"0 compiled, 1 from the cache" in cold.run("reduce", *MEDIAN, "--time").stderr

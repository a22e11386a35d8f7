"""The real JAX, on the CPU."""

import os
import socket
import sysconfig
import time

import pytest
from conftest import PROGRAM, full_only

TRAINING = """
import jax, jax.numpy as jnp, numpy as np

def loss(weights, x):
    return jnp.mean((jnp.tanh(x @ weights[0]) @ weights[1] - x[:, :1]) ** 2)

@jax.jit
def step(weights, x):
    return [w - 0.1 * g for w, g in zip(weights, jax.grad(loss)(weights, x))]

def train(rows=8):
    random = np.random.default_rng(0)
    x, *weights = (random.normal(size=s).astype("f4") for s in [(rows, 4), (4, 5), (5, 1)])
    for _ in range(3):
        weights = step(weights, x)
    return np.asarray(weights[1]).tolist()
"""


@pytest.fixture(params=["jax", pytest.param("jax-old", marks=full_only)])
def environment(request):
    return request.param


def test_four_nodes_compile_a_training_step_once_and_each_shape_is_kept(cluster):
    ((eight, nine),) = cluster.run(TRAINING + "answer(train(), train(9))", KERNKEEP_SERVE=None)
    assert not cluster.cache.exists()

    assert cluster.run(TRAINING + "meet(); answer(train())", nodes="abcd") == [[eight]] * 4
    assert cluster.names("compile") == ["jit_step"]
    assert cluster.names("hit") == ["jit_step"] * 3
    assert not cluster.errors

    for compiles in (1, 0):
        assert cluster.run(TRAINING + "answer(train(), train(9))", nodes="e") == [[eight, nine]]
        assert len(cluster.events("compile")) == compiles


def test_a_job_with_a_collective_finishes_cold_and_warm(cluster):
    program = """
        import jax, numpy as np
        from jax._src import compiler
        rank = int(sys.argv[1])
        jax.config.update("jax_cpu_collectives_implementation", "gloo")
        address = os.environ["ADDRESS"]
        jax.distributed.initialize(
            address, 2, rank, coordinator_bind_address=address,
            cluster_detection_method="deactivate"
        )
        native = getattr(jax._src.lib, "_jax", None) or jax._src.lib.xla_extension
        gloo = native.make_gloo_tcp_collectives
        native.make_gloo_tcp_collectives = lambda **given: gloo(hostname="127.0.0.1", **given)

        # As on GPUs, where the processes of a compile share its autotuning.
        compile_alone = compiler._compile_and_write_cache
        compiler._compile_and_write_cache = lambda *given: (meet(), compile_alone(*given))[1]
        # There they also have the same key.
        if os.environ["SAME_KEY"]:
            compiler.compilation_cache.get_cache_key = lambda *given, **more: "sum-0"

        mesh = jax.sharding.Mesh(np.array(jax.devices()), "x")
        split, whole = (jax.NamedSharding(mesh, jax.sharding.PartitionSpec(*a)) for a in ("x", ""))
        piece = jax.device_put(np.float32([rank + 1]), jax.local_devices()[0])
        x = jax.make_array_from_single_device_arrays((2,), split, [piece])
        total = jax.jit(lambda x: x.sum(), out_shardings=whole)(x)
        answer(float(np.asarray(total.addressable_data(0))))
    """
    for same_key, compiles in [("", 2), ("", 0), ("1", 2)]:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        ranks = cluster.run(program, nodes="ab", ADDRESS=address, SAME_KEY=same_key)
        assert ranks == [[3.0]] * 2
        assert len(cluster.events("compile")) == compiles
        assert not cluster.events("wait")


@pytest.mark.parametrize("end", ["fails", "is killed"])
def test_a_compile_that_ends_badly_leaves_no_one_waiting(cluster, end):
    (holder,) = cluster.start(
        TRAINING
        + """
from jax._src import compiler
def fail(*_):
    answer("claimed")
    while not os.path.exists("fail"):
        time.sleep(0.01)
    raise RuntimeError("out of memory")
compiler._compile_and_write_cache = fail
try:
    train()
except RuntimeError as error:
    kept = error
    time.sleep(600)
""",
        "a",
    )
    assert "claimed" in holder.stdout.readline()
    waiter = cluster.start(TRAINING + "answer(train())", "b")
    while not cluster.events("wait"):
        assert waiter[0].poll() is None
        time.sleep(0.05)
    if end == "fails":
        (cluster.folder / "fail").touch()
    else:
        holder.kill()
    cluster.finish(waiter)
    assert [event["reason"] for event in cluster.events("compile")] == ["absent"]


def test_what_xla_cannot_load_is_compiled_again_and_not_served_again(cluster):
    spoil = "jax._src.compilation_cache.compress_executable = lambda _: b'damaged'\n"
    expected = cluster.run(TRAINING + spoil + "answer(train())")
    for compiles in (1, 0):
        assert cluster.run(TRAINING + "answer(train())") == expected
        assert len(cluster.events("compile")) == compiles


def test_what_must_not_be_shared_is_not(cluster):
    seen = cluster.run(
        TRAINING
        + """
from kernkeep._serve import jax as adapter
seen = []
for value in (1, 2):
    jax.jit(lambda x: jax.debug.callback(lambda _: seen.append(value), x))(0)
    jax.effects_barrier()
train()
jax.clear_caches()
adapter.processor = lambda: "another"
train()
answer(*seen)
"""
    )
    assert seen == [[1, 2]]
    assert [e["reason"] for e in cluster.events("uncached")] == ["it calls back into Python"] * 2
    assert cluster.names("compile") == ["jit_step"] * 2


def test_loops_that_were_divided_among_other_threads_are_not_served(cluster):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    program = """
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(os.environ["CORES"])])
        import jax, jax.numpy as jnp
        x = jax.ShapeDtypeStruct((2048, 2048), "float32")
        code = jax.jit(lambda x: jnp.sin(x) * jnp.exp(x)).lower(x).compile().as_text()
        answer("outer_dimension_partitions" in code.replace('outer_dimension_partitions":[]', ""))
    """
    for cores in (1, 2):
        assert cluster.run(program, CORES=cores) == [[cores > 1]]
        assert len(cluster.events("compile")) == 1


def test_an_executable_that_was_served_can_be_serialised(cluster):
    program = """
        import jax, jax.numpy as jnp, numpy as np, shutil
        from jax.experimental.serialize_executable import deserialize_and_load, serialize
        x = np.zeros(2, "f4")
        compiled = jax.jit(lambda x: jnp.exp(x) + 2).lower(x).compile()
        result = np.asarray(deserialize_and_load(*serialize(compiled))(x)).tolist()
        if os.environ["JOB"] == "2":
            shutil.rmtree(os.environ["KERNKEEP_CACHE_DIR"])
            try:
                serialize(compiled)
            except RuntimeError as error:
                result.append("no longer has it" in str(error))
        answer(*result)
    """
    assert cluster.run(program) == [[3, 3]]
    assert cluster.run(program) == [[3, 3, True]]
    assert len(cluster.events("hit")) == 1


def test_a_version_whose_hooks_differ_works_as_before_with_one_warning(cluster):
    program = """
import kernkeep as kk
from jax._src import compiler
write = compiler._cache_write
compiler._cache_write = lambda *given: write(*given)
kk.serve("jax")
kk.serve("jax")
answer(len(train()))
"""
    assert cluster.run(TRAINING + program, KERNKEEP_SERVE=None) == [[5]]
    assert cluster.errors.count("kernkeep cannot serve jax") == 1
    assert not cluster.cache.exists()


def test_doctor_says_that_it_can_be_served(cluster):
    cluster.env["PATH"] = f"{cluster.python.parent}:{cluster.env['PATH']}"
    (line,) = (line for line in cluster.command("doctor").splitlines() if " jit " in line)
    assert line.split()[:3] == ["ok", "jit", "jax"]
    assert line.split()[3][0].isdigit()
    del cluster.env["PYTHONPATH"]
    assert "cannot be served: kernkeep is not installed" in cluster.command("doctor")


@pytest.mark.parametrize("environment", ["jax"])
def test_a_bundle_from_a_trial_runs_a_job_of_numba_jax_and_a_compiler(cluster):
    job = f"""
import ctypes, subprocess, tempfile
sys.path.append({sysconfig.get_path("purelib")!r})
import numba

@numba.njit
def triple(x):
    return 3 * x

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "f.cpp").write_text('extern "C" int square(int x) {{ return x * x; }}')
    subprocess.run("g++ -O2 -fPIC -shared f.cpp -o f.so".split(), cwd=folder, check=True)
    answer(triple(2), ctypes.CDLL(f"{{folder}}/f.so").square(3), train(int(os.environ["ROWS"])))
"""
    run = {"launcher": [PROGRAM, "run", "--"], "KERNKEEP_SERVE": None}
    trial = cluster.run(TRAINING + job, ROWS=8, **run)
    assert trial[0][:2] == [6, 9]
    compiled = cluster.names("compile")
    assert {e["namespace"].partition("-")[0] for e in cluster.events("compile")} == {
        "numba",
        "jax",
        "compiler",
    }
    cluster.command("precompile", "--from-cache", cluster.cache, "-o", "job.kkb")

    cluster.env |= {
        "KERNKEEP_PATH": str(cluster.folder / "job.kkb"),
        "KERNKEEP_CACHE_DIR": "off",
        "KERNKEEP_NO_COMPILE": "1",
        "XDG_CACHE_HOME": "/dev/null",
    }
    assert cluster.run(TRAINING + job, nodes="b", ROWS=8, **run) == trial
    assert cluster.names("hit") == compiled
    with pytest.raises(AssertionError, match="NotCachedError"):
        cluster.run(TRAINING + "train(9)", nodes="b", **run)

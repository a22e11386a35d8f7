"""Processes that want the same functions at once."""

import importlib.util
import shutil
import sys
import time
from pathlib import Path

import pytest

# Each process takes the functions in an order of its own, and they call each other.
LIBRARY = """
    import random
    def make(k, callee):
        return njit(lambda x: k + callee(x))
    @njit
    def base(x): return x
    chain = [base]
    for k in (1, 10, 100):
        chain.append(make(k, chain[-1]))
    @guvectorize("(n)->(n)")
    def spread(a, out): out[0] = base(a[0]) * 2
    def work(seed):
        for k in random.Random(seed).sample(range(4), 4):
            assert chain[k](0) == [0, 1, 11, 111][k]
        return int(spread(np.ones(1, int), np.ones(1, int))[0])
"""
EACH_ONCE = ["<lambda>"] * 3 + ["base", "spread", "spread.loop"]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_eight_processes_compile_each_function_once(project):
    project.write("import lib\nprint(lib.work(sys.argv[1]))", lib=LIBRARY)
    started = [project.start(seed) for seed in range(8)]
    assert [process.finish() for process in started] == ["2"] * 8
    assert project.compiled() == EACH_ONCE


HOLDER = """
    import time
    class Stall(numba.core.event.Listener):
        def on_start(self, event):
            if sys.argv[1] == "stall" and event.data["name"].startswith("native_lowering"):
                open("stalled", "w").close()
                while not os.path.exists("fail"): time.sleep(0.02)
                raise KeyboardInterrupt
        def on_end(self, event): pass
    numba.core.event.register("numba:run_pass", Stall())
    try:
        print(njit(lambda: 7)())
    except KeyboardInterrupt as kept:
        time.sleep(600)
"""


@pytest.mark.parametrize("end", ["killed", "fails"])
def test_one_waiter_takes_over_from_a_compile_that_ends_badly(project, end):
    project.write(HOLDER)
    holder = project.start("stall")
    try:
        wait_for((project.folder / "stalled").exists)
        waiters, events = [project.start("wait") for _ in range(3)], []
        wait_for(lambda: events.extend(project.events()) or len(events) >= 3)
        assert [event["event"] for event in events] == ["wait"] * 3
        if end == "killed":
            holder.process.kill()
            holder.process.join()
        else:
            (project.folder / "fail").touch()
        assert [waiter.finish() for waiter in waiters] == ["7"] * 3
    finally:
        holder.process.kill()
    assert project.compiled() == ["<lambda>"]


def test_processes_that_enter_a_recursion_at_opposite_ends_both_finish(project):
    project.write("""
        import time
        @njit
        def even(n): return True if n == 0 else odd(n - 1)
        @njit
        def odd(n): return False if n == 0 else even(n - 1)
        class Meet(numba.core.event.Listener):  # Each holds its claim, and then wants the other.
            def on_start(self, event):
                open(sys.argv[1], "w").close()
                while not (os.path.exists("even") and os.path.exists("odd")): time.sleep(0.02)
            def on_end(self, event): pass
        numba.core.event.register("numba:run_pass", Meet())
        print(globals()[sys.argv[1]](7), even(4), odd(4))
    """)
    expected = ["False True False", "True True False"]
    assert [each.finish() for each in [project.start("even"), project.start("odd")]] == expected
    assert [project.run("even"), project.run("odd")] == expected


@pytest.mark.skipif(not importlib.util.find_spec("distributed"), reason="no Dask")
def test_dask_workers_compile_each_function_once(project):
    project.write(
        """
        def work(seed):
            import lib
            return lib.work(seed) + of_main(seed)
        @njit
        def of_main(x): return 0 * x  # It reaches the workers as a pickle.
        if __name__ == "__main__":
            from distributed import Client
            local = {"host": "127.0.0.1", "dashboard_address": None}
            with Client(n_workers=2, threads_per_worker=2, **local) as client:
                print(list(client.run(work, 1).values()), client.gather(client.map(work, range(4))))
        """,
        lib=LIBRARY,
    )
    assert project.fresh() == "[2, 2] [2, 2, 2, 2]"
    assert project.compiled() == sorted([*EACH_ONCE, "of_main"])


@pytest.mark.skipif(
    not (shutil.which("mpirun") and importlib.util.find_spec("mpi4py")), reason="no mpi4py"
)
def test_mpi_ranks_compile_each_function_once(project):
    project.write(
        """
        from mpi4py import MPI
        import lib
        world = MPI.COMM_WORLD
        world.barrier()
        total = world.reduce(lib.work(world.rank))
        if world.rank == 0: print(total)
        """,
        lib=LIBRARY,
    )
    launch = Path(__file__).parents[1] / "mpi/launch"
    cache = f"KERNKEEP_CACHE_DIR={project.cache}"
    done = project.call(launch, "mpirun", "3", "env", cache, sys.executable, "main.py")
    assert done.stdout.strip() == "6", done.stderr
    assert project.compiled() == EACH_ONCE

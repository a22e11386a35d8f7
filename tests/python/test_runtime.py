"""Settings and statistics, and life inside a host: import, threads, signals, fork and exit."""

import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import kernkeep as kk
import numpy as np
import pytest
from conftest import ROOT, full_only

X = np.arange(8.0)
# It takes the compiler about a minute, in little memory.
ENDLESS = "".join(
    ["static_assert([] { int n = 0; for (int i = 0; i < 200000; ++i) n |= i; return n; }());"] * 500
)


def test_a_second_runtime_hits_what_the_first_compiled(tmp_path):
    first = kk.Runtime(cache_dir=tmp_path / "cache")
    second = kk.Runtime(cache_dir="", path=tmp_path / "cache", no_compile=True)
    assert kk.sum(X, runtime=first) == kk.sum(X, runtime=first) == kk.sum(X, runtime=second) == 28
    assert first.stats()[:2] == (1, 0)
    assert second.stats()[:2] == (0, 1)
    assert first.stats().compile_seconds > 0
    with pytest.raises(kk.NotCachedError, match="prod"):
        kk.prod(X, runtime=second)


def test_a_runtime_pickles_as_its_keywords():
    pickled = pickle.dumps(kk.Runtime(cache_dir="", no_compile=True))
    assert pickle.loads(pickled) is pickle.loads(pickled)
    with pytest.raises(kk.NotCachedError):
        kk.sum(X, runtime=pickle.loads(pickled))


@pytest.mark.parametrize(
    "keywords", [{"target": "z80"}, {"max_size": -1}, {"threads": 2**40}, {"cache_dir": "a\0b"}]
)
def test_a_bad_setting_is_refused(keywords):
    with pytest.raises(ValueError, match=r"z80|max_size|threads|null"):
        kk.Runtime(**keywords)


def test_a_text_is_refused_as_a_switch():
    with pytest.raises(TypeError, match="shared must be True or False"):
        kk.Runtime(shared="0")


def test_off_and_a_tilde_mean_what_they_do_in_the_variables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    for keywords in (
        {"cache_dir": "off", "log": "off"},
        {"cache_dir": "~/cache", "log": "~/log"},
        {"cache_dir": "OFF", "path": "~/cache", "no_compile": True},
    ):
        kk.compile("void f(void) {}", "f", language="c", runtime=kk.Runtime(**keywords))
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    assert {path.name for path in (tmp_path / "home").iterdir()} == {"cache", "log"}


def test_import_starts_no_thread_touches_no_cache_and_loads_only_numpy(host):
    host.run("""
        import os, sys
        import numpy
        threads, modules = len(os.listdir("/proc/self/task")), set(sys.modules)
        import kernkeep
        assert len(os.listdir("/proc/self/task")) == threads
        added = {name.partition(".")[0] for name in set(sys.modules) - modules}
        own = {"kernkeep", "_kernkeep_serve"}
        assert added <= own | {"__future__", *sys.builtin_module_names}, added
        assert "LLVM" not in open("/proc/self/maps").read()
    """)
    assert not host.cache.exists()
    assert not host.log.exists()


def test_a_bad_variable_fails_the_first_call_and_not_the_import(host):
    host.env["KERNKEEP_THREADS"] = "many"
    assert "KERNKEEP_THREADS" in host.run("""
        import numpy as np, kernkeep as kk
        try:
            kk.sum(np.ones(2))
        except ValueError as error:
            print(error)
    """)


def test_one_thread_means_that_none_is_started(host):
    host.run("""
        import os, numpy as np, kernkeep as kk
        a = np.random.default_rng(0).random(4_000_000)
        count = lambda: len(os.listdir("/proc/self/task"))
        before = count()
        assert kk.set_num_threads(1) == 0
        serial = kk.sum(a)
        assert kk.sum(a, initial=0) == serial and count() == before
        assert kk.set_num_threads(2) == 1
        assert kk.sum(a) == serial
        assert count() > before or len(os.sched_getaffinity(0)) == 1
        assert kk.stats().compiles == 1
    """)


def test_threads_that_want_one_kernel_share_one_compile():
    runtime, start = kk.Runtime(cache_dir=""), threading.Barrier(8)

    def work(scale):
        start.wait()
        return kk.sum(X * scale, runtime=runtime)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [28 * scale for scale in range(8)]
    assert runtime.stats().compiles == 1


def test_the_gil_is_released_while_a_kernel_runs():
    # The kernel ends only when the other thread has seen it start, and answered.
    flags = np.zeros(2, np.int32)
    handshake = kk.Reducer(
        """double reduce(T*, Index, const double* p) {
          volatile int* flags = reinterpret_cast<int*>(static_cast<Index>(p[0]));
          flags[0] = 1;
          for (Index i = 0; i < 30'000'000'000 && !flags[1]; ++i) {}
          return flags[1];
        }""",
        kind="gathered",
        parameters=1,
    )
    with ThreadPoolExecutor(1) as pool:
        answered = pool.submit(kk.reduce, X, handshake, parameters=flags.ctypes.data)
        while not (flags[0] or answered.done()):
            threading.Event().wait(0.01)
        flags[1] = 1
    assert answered.result() == 1


@pytest.mark.parametrize("compiler", ["this thread", "another thread", "another process"])
def test_ctrl_c_ends_a_wait_for_a_compile(host, compiler):
    (host.folder / "endless.cpp").write_text(ENDLESS + 'extern "C" void f() {}')
    program = """
        import multiprocessing, os, signal, sys, threading, time, kernkeep as kk
        signal.signal(signal.SIGINT, signal.default_int_handler)
        compile = lambda: kk.compile(open("endless.cpp").read(), "f")

        def when_compiling():  # It can run only if the GIL is released.
            while not any(files for _, _, files in os.walk("cache")):
                time.sleep(0.01)

        def announce():
            when_compiling()
            time.sleep(0.2)
            print("waiting", flush=True)

        others = {"another thread": threading.Thread,
                  "another process": multiprocessing.get_context("fork").Process}
        if sys.argv[1] in others:
            others[sys.argv[1]](target=compile, daemon=True).start()
            when_compiling()
        threading.Thread(target=announce).start()
        try:
            compile()
        except KeyboardInterrupt:
            print("interrupted", kk.sum([1.0, 2.0]))
    """
    with host.start(program, compiler) as process:
        try:
            assert process.stdout.readline() == "waiting\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60) == ("interrupted 3.0\n", "")
        finally:
            process.kill()
    assert process.returncode == 0


def test_the_interpreter_exits_cleanly_while_daemon_threads_reduce(host):
    host.run("""
        import threading, time, numpy as np, kernkeep as kk
        a = np.ones(300_000)
        kk.sum(a)

        def forever(keywords):
            while True:
                kk.sum(a, **keywords)

        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)  # The threads ask for the GIL while the interpreter shuts down.

        for keywords in ({}, {"initial": 0}):
            threading.Thread(target=forever, args=[keywords], daemon=True).start()
        time.sleep(0.1)
        np.kept_until_exit = Slow()
    """)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing_compiles_each_kernel_once(host, method):
    program = """
        import multiprocessing, sys, numpy as np, kernkeep as kk

        def work(groups):
            return kk.sum(np.ones(2_000_000)), *groups.max([1.0, 5.0, 2.0])

        if __name__ == "__main__":
            kk.sum(np.ones(2_000_000))  # The parent's threads are running when it forks.
            with multiprocessing.get_context(sys.argv[1]).Pool(3) as pool:
                assert pool.map(work, [kk.Groups([0, 2, 3])] * 6) == [(2e6, 5, 2)] * 6
    """
    host.run(program, method)
    keys = host.compiled_keys()
    assert len(keys) == len(set(keys)) >= 2


@pytest.mark.parametrize("order", ["numba, kernkeep", "kernkeep, numba"])
@full_only
def test_numba_works_in_the_same_process_and_calls_a_kernel(host, order):
    pytest.importorskip("numba")
    host.run(f"""
        import ctypes, {order}, numpy as np
        kernel = kernkeep.compile("double f(double x) {{ return 2 * x; }}", "f", language="c")
        double = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(kernel.address)

        @numba.njit(parallel=True)
        def doubled_sum(a):
            total = 0.0
            for i in numba.prange(len(a)):
                total += double(a[i])
            return total

        a = np.ones(2_000_000)
        assert 2 * kernkeep.sum(a) == doubled_sum(a) == 2 * kernkeep.sum(a) == 4e6
    """)


def test_an_added_bundle_serves_a_process_that_may_not_compile(host):
    host.env["KERNKEEP_NO_COMPILE"] = "1"
    program = """
        import sys, kernkeep as kk, numpy as np, pytest
        with pytest.raises(kk.NotCachedError, match='ops = ."mean".'):
            kk.mean(np.arange(8.0))
        with pytest.raises(OSError, match="absent.kkb"):
            kk.add_bundle("absent.kkb")
        kk.add_bundle(sys.argv[1])
        print(kk.mean(np.arange(8.0)), kk.stats().compiles)
    """
    assert host.run(program, ROOT / "tests/bundle/pinned/fixture.kkb") == "3.5 0"


def test_a_float32_bundle_serves_a_list_of_quantiles(tmp_path):
    manifest, bundle = tmp_path / "kernels.toml", tmp_path / "app.kkb"
    manifest.write_text('[[reduction]]\nops = ["quantile"]\ndtypes = ["float32"]\n')
    command = [sys.executable, "-m", "kernkeep", "precompile", manifest, "-o", bundle]
    subprocess.run([*command, "--target", kk.Runtime().target], check=True)
    runtime = kk.Runtime(cache_dir="off", path=bundle, no_compile=True)
    a, q = np.array([0.1, 0.7, 0.3], np.float32), [0.1, 0.9]
    got = kk.quantile(a, q, runtime=runtime)
    assert got.dtype == np.float64
    np.testing.assert_allclose(got, np.quantile(a.astype(float), q), rtol=1e-15)

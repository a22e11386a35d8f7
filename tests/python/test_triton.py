"""The real Triton with kernkeep's cache manager. With an explicit target it needs no GPU."""

import importlib.util
import json
import os
import textwrap

import pytest

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="no Triton")

# Importing Triton and hashing its library take seconds, so a program forks its ranks after that.
PRELUDE = """
import hashlib, json, multiprocessing, os, threading, time
import triton, triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.runtime import build, cache
import kernkeep as kk

@triton.jit
def scale(x, N: tl.constexpr):
    places = tl.arange(0, N)
    tl.store(x + places, 2 * tl.load(x + places))

def compile(n=16, target=("cuda", 90, 32)):
    source = triton.compiler.ASTSource(scale, {"x": "*fp32", "N": "constexpr"}, {"N": n})
    return triton.compile(source, target=GPUTarget(*target))

def digest(kernel):
    return hashlib.sha256(repr(sorted(kernel.asm.items())).encode()).hexdigest()

def launcher():
    source = '''
        #include <Python.h>
        static PyModuleDef module = {PyModuleDef_HEAD_INIT, "launcher", "I launch"};
        PyMODINIT_FUNC PyInit_launcher(void) { return PyModule_Create(&module); }
    '''
    return build.compile_module_from_src(source, "launcher")

def in_processes(count, work):
    cache.triton_key()
    forks = multiprocessing.get_context("fork")
    results = forks.SimpleQueue()
    ranks = [forks.Process(target=lambda: results.put(work())) for _ in range(count)]
    for rank in ranks: rank.start()
    for rank in ranks: rank.join()
    assert all(rank.exitcode == 0 for rank in ranks)
    return [results.get() for _ in ranks]
"""


@pytest.fixture
def triton(host):
    host.env |= {
        "TRITON_CACHE_MANAGER": "kernkeep.triton:CacheManager",
        "TRITON_HOME": str(host.folder / "home"),
    }
    return lambda program: json.loads(host.run(PRELUDE + textwrap.dedent(program)))


def test_four_processes_compile_once_and_a_bundle_then_serves_with_no_cache(triton, host):
    targets = [("cuda", 90, 32), ("hip", "gfx942", 64)]
    cold = triton(f"""
        together = multiprocessing.get_context("fork").Barrier(4)
        def compiles():
            hits = []
            triton.knobs.compilation.listener = lambda cache_hit, **_: hits.append(cache_hit)
            together.wait()
            return digest(compile()), hits.count(False)
        def others():
            return digest(compile(target={targets[1]})), launcher().__doc__
        ours = in_processes(4, compiles)
        rest = in_processes(2, others)

        # Its own cache, with each rank's lookup before the first rank's result.
        del os.environ["TRITON_CACHE_MANAGER"]
        look = cache.FileCacheManager.get_group
        cache.FileCacheManager.get_group = lambda *given: (look(*given), together.wait())[0]
        print(json.dumps([ours, rest, in_processes(4, compiles)]))
    """)
    ours, rest, own = cold
    assert sum(compiles for _, compiles in ours) == 1
    assert len({digest for digest, _ in ours}) == 1
    assert rest[0] == rest[1]
    assert len(host.compiled_keys()) == len(list(host.cache.glob("*/*"))) == 3
    assert own == [[ours[0][0], 1]] * 4

    host.command("precompile", "--from-cache", host.cache, "-o", "app.kkb")
    host.env |= {
        "KERNKEEP_PATH": "app.kkb",
        "KERNKEEP_CACHE_DIR": "off",
        "KERNKEEP_NO_COMPILE": "1",
        "TRITON_HOME": "/dev/null",
        "CC": "false",
    }
    *served, counts, refusal, paths = triton(f"""
        kernels = [compile(target=target) for target in {targets}]
        module = launcher()
        try:
            compile(32)
        except kk.NotCachedError as error:
            refusal = str(error)
        paths = [module.__file__, *kernels[0].metadata_group.values()]
        assert all(map(os.path.exists, paths))
        print(json.dumps([*map(digest, kernels), module.__doc__, kk.stats()[:2], refusal, paths]))
    """)
    assert served == [ours[0][0], *rest[0]]
    assert counts == [0, 3]
    assert "the nearest stored entry" in refusal
    assert not any(map(os.path.exists, [os.path.dirname(os.path.dirname(p)) for p in paths]))


def test_a_failed_compile_whose_exception_is_kept_leaves_no_one_waiting(triton, host):
    assert triton("""
        def fail():
            try:
                compile(3)  # Not a power of two.
            except triton.CompilationError as error:
                return error
        kept = fail()
        def fail_too():
            error = fail()
            while threading.active_count() > 1:  # Until its own claim has ended.
                time.sleep(0.01)
            return type(error).__name__
        print(json.dumps(in_processes(1, fail_too)))
    """) == ["CompilationError"]
    events = [json.loads(line) for line in host.log.read_text().splitlines()]
    # A waiter that had given up would have the reason "timed_out".
    assert [event["reason"] for event in events if event["event"] == "failure"] == ["absent"] * 2


def test_files_last_as_long_as_they_are_used_and_a_killed_process_leaves_none(triton, host):
    triton("""
        import pickle, shutil
        from kernkeep.triton import CacheManager

        def store(key):
            manager = CacheManager(key)
            assert manager.get_group("k.json") is None
            group = {"k.json": manager.put({}, "k.json"), "k.bin": manager.put(b"\\0/", "k.bin")}
            assert manager.get_file("k.bin") == group["k.bin"]
            manager.put_group("k.json", group)
            return group

        (left,) = in_processes(1, lambda: (CacheManager("A").put("kept", "left.txt")))
        assert os.path.exists(left)  # The worker ended without its exit handlers.
        store("B")
        assert not os.path.exists(os.path.dirname(os.path.dirname(left)))

        group = CacheManager("B").get_group("k.json")
        assert [open(path, "rb").read() for path in group.values()] == [b"{}", b"\\0/"]
        plain = pickle.loads(pickle.dumps(group))
        directory = os.path.dirname(os.path.dirname(plain["k.bin"]))
        assert os.stat(directory).st_mode & 0o077 == 0
        in_processes(1, lambda: (group.clear(), store("C") and None))
        assert os.path.exists(plain["k.bin"])
        del group
        assert os.listdir(directory) == []

        shutil.rmtree(directory)
        assert open(CacheManager("A").get_file("left.txt")).read() == "kept"
        assert CacheManager("A").get_file("k.autotune.json") is None
        assert kk.stats().waits == kk.stats().faults == 0
        assert CacheManager("A", dump=True).put("ir", "k.ir").startswith(os.environ["TRITON_HOME"])
        print("null")
    """)
    assert not list(host.cache.glob("*/*.claim"))


def test_private_files_leave_half_of_shared_memory_to_the_host(host):
    host.env["TMPDIR"] = str(host.folder)
    program = """
        import os, sys, types
        from kernkeep._store.private_files import write_files

        usage = types.SimpleNamespace(f_flag=0, f_blocks=100, f_bavail=int(sys.argv[1]))
        os.statvfs = lambda _: usage
        print(write_files({"k.bin": b"code"})["k.bin"])
    """
    assert host.run(program, "51").startswith("/dev/shm/")
    assert host.run(program, "49").startswith(f"{host.folder}/")


def test_the_package_does_not_import_triton(host):
    assert host.run("import sys, kernkeep; print('triton' in sys.modules)") == "False"

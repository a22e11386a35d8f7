"""The real Triton. With an explicit target it needs no GPU."""

import textwrap

import pytest
from conftest import full_only

KERNELS = """
import hashlib, multiprocessing, shutil, threading
import triton, triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.runtime import build, cache
import kernkeep as kk

@triton.jit
def scale(x, N: tl.constexpr):
    places = tl.arange(0, N)
    tl.store(x + places, 2 * tl.load(x + places))

def compile(n=16, target=("cuda", 90, 32), **options):
    source = triton.compiler.ASTSource(scale, {"x": "*fp32", "N": "constexpr"}, {"N": n})
    return triton.compile(source, target=GPUTarget(*target), options=options)

def digest(kernel):
    return hashlib.sha256(repr(sorted(kernel.asm.items())).encode()).hexdigest()

def launcher():
    source = '''
        #include <Python.h>
        static PyModuleDef module = {PyModuleDef_HEAD_INIT, "launcher", "I launch"};
        PyMODINIT_FUNC PyInit_launcher(void) { return PyModule_Create(&module); }
    '''
    return build.compile_module_from_src(source, "launcher")

def on_nodes(names, work):
    "Importing Triton and hashing its library take seconds, so the ranks are forked after that."
    (getattr(cache, "triton_key", None) or triton.compiler.compiler.triton_key)()
    forks = multiprocessing.get_context("fork")
    results = forks.SimpleQueue()
    def rank(name):
        os.makedirs(node := os.path.abspath(f"node-{name}"), exist_ok=True)
        os.environ["TMPDIR"] = node
        results.put(work())
    ranks = [forks.Process(target=rank, args=[name]) for name in names]
    for each in ranks: each.start()
    for each in ranks: each.join()
    assert all(each.exitcode == 0 for each in ranks)
    return [results.get() for _ in ranks]
"""
MANAGER = {"KERNKEEP_SERVE": None, "TRITON_CACHE_MANAGER": "kernkeep.triton:CacheManager"}


@pytest.fixture(params=[None, pytest.param("triton-old", marks=full_only)], ids=["new", "old"])
def environment(request):
    return request.param


@pytest.fixture
def triton(cluster):
    return lambda program, **more: cluster.run(KERNELS + textwrap.dedent(program), **more)[0]


def test_four_nodes_compile_once_and_a_bundle_then_serves_with_no_cache(
    triton, cluster, environment
):
    # For AMD, Triton 3.4 needs a recent ld.lld of the system's.
    targets = [("cuda", 90, 32), ("cuda", 80, 32) if environment else ("hip", "gfx942", 64)]
    ours, rest, own = triton(f"""
        together = multiprocessing.get_context("fork").Barrier(4)
        def compiles():
            hits = []
            triton.knobs.compilation.listener = lambda cache_hit, **_: hits.append(cache_hit)
            together.wait()
            return digest(compile()), hits.count(False)
        ours = on_nodes("abcd", compiles)
        rest = on_nodes("aa", lambda: (digest(compile(target={targets[1]})), launcher().__doc__))

        # Its own cache, with each rank's lookup before the first rank's result.
        triton.knobs.cache.manager_class = cache.FileCacheManager
        look = cache.FileCacheManager.get_group
        cache.FileCacheManager.get_group = lambda *given: (look(*given), together.wait())[0]
        answer(ours, rest, on_nodes("abcd", compiles))
    """)
    assert sum(compiles for _, compiles in ours) == 1
    assert len({digest for digest, _ in ours}) == 1
    assert rest[0] == rest[1]
    assert len(cluster.events("compile")) == len(list(cluster.cache.glob("*/triton*"))) == 3
    assert own == [[ours[0][0], 1]] * 4

    cluster.command("precompile", "--from-cache", cluster.cache, "-o", "app.kkb")
    *served, counts, refusal = triton(
        f"""
        kernels = [compile(target=target) for target in {targets}]
        module = launcher()
        try:
            compile(32)
        except kk.NotCachedError as error:
            refusal = str(error)
        answer(*map(digest, kernels), module.__doc__, kk.stats()[:2], refusal)
        """,
        nodes="e",
        KERNKEEP_PATH="app.kkb",
        KERNKEEP_CACHE_DIR="off",
        KERNKEEP_NO_COMPILE=1,
        TRITON_HOME="/dev/null",
        CC="false",
        **MANAGER,
    )
    assert served == [ours[0][0], *rest[0]]
    assert counts == [0, 3]
    assert "the nearest stored entry" in refusal


def test_a_failed_compile_whose_exception_is_kept_leaves_no_one_waiting(triton, cluster):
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
        answer(*on_nodes("b", fail_too))
    """) == ["CompilationError"]
    # A waiter that had given up would have the reason "timed_out".
    assert [event["reason"] for event in cluster.events("failure")] == ["absent"] * 2


def test_a_node_keeps_one_copy_of_the_files_and_mends_it(triton, cluster):
    triton("""
        kind, make = triton.compiler.CompiledKernel, triton.compiler.CompiledKernel.__init__
        def keep_paths(self, src, metadata_group, hash):  # Older releases do not keep them.
            make(self, src, metadata_group, hash)
            self.metadata_group = metadata_group
        kind.__init__ = keep_paths
        first = compile()
        paths = dict(first.metadata_group)
        def files():
            return {name: os.stat(path).st_ino for name, path in compile().metadata_group.items()}
        assert on_nodes("aa", files) == [files()] * 2

        os.truncate(paths["scale.cubin"], 10)
        assert digest(compile()) == digest(first)
        os.unlink(paths["scale.ptx"])
        assert digest(compile()) == digest(first)
        shutil.rmtree(next(Path(os.environ["TMPDIR"]).glob("kernkeep-*")))
        assert digest(compile()) == digest(first)

        # A trial fills its cache even where the node has the files.
        shutil.rmtree(os.environ["KERNKEEP_CACHE_DIR"])
        compile()
        assert cache.get_dump_manager("AA").put("ir", "k.ir").startswith(os.environ["TRITON_HOME"])
        assert cache.get_cache_manager("AA").get_file("k.autotune.json") is None
    """)
    assert len(cluster.events("compile")) == 2
    assert len(list(cluster.cache.glob("*/triton*"))) == 1
    assert not cluster.events("wait")


def test_what_triton_cannot_load_is_compiled_again_and_not_served_again(triton, cluster):
    good, again, later = triton("""
        from kernkeep.triton import CacheManager
        def both():
            return digest(compile()), launcher().__doc__, kk.stats().compiles
        def spoil():
            store = CacheManager._store
            def spoilt(self, identity, data, *more):
                group = data.replace(b'"target"', b'"tarqet"')
                store(self, identity, group if identity.startswith("group") else b"no library")
            CacheManager._store = spoilt
            return both()
        answer(*on_nodes("a", spoil), *on_nodes("b", both), *on_nodes("c", both))
    """)
    assert good[:2] == again[:2] == later[:2]
    assert (again[2], later[2]) == (2, 0)


def test_a_kernel_that_was_compiled_under_an_override_is_not_stored(triton, cluster):
    plain, by_directory, by_option, edited, after = triton(
        """
        def is_changed(**options):
            return "3.000000e+00" in compile(**options).asm["ttir"]
        def original():
            os.environ["KERNKEEP_CACHE_DIR"] = "off"
            kernel = compile()
            folder = Path(cache.get_override_manager(kernel.src.hash()).cache_dir)
            folder.mkdir(parents=True)
            Path("plain.ttir").write_text(kernel.asm["ttir"])
            for path in (folder / "scale.ttir", Path("own.ttir")):
                path.write_text(kernel.asm["ttir"].replace("2.000000e+00", "3.000000e+00"))
            return is_changed()
        def overridden():
            os.environ["TRITON_KERNEL_OVERRIDE"] = "1"
            return is_changed()
        results = on_nodes("a", original) + on_nodes("a", overridden)
        results.append(is_changed(ir_override="own.ttir"))
        shutil.copy("plain.ttir", "own.ttir")
        answer(*results, is_changed(ir_override="own.ttir"), is_changed())
        """,
        **MANAGER,
    )
    assert (plain, by_directory, by_option, edited, after) == (False, True, True, False, False)
    assert [e["reason"] for e in cluster.events("uncached")] == ["compiled under an override"] * 3


def test_autotuning_under_an_override_is_neither_stored_nor_served(triton):
    assert triton("""
        def tuned(override, best):
            triton.knobs.compilation.override = override
            manager = cache.get_cache_manager("AA")
            if path := manager.get_file("k.autotune.json"):
                return Path(path).read_text()
            return Path(manager.put(best, "k.autotune.json", binary=False)).read_text()
        answer(tuned(True, "a"), tuned(False, "b"), tuned(True, "c"), tuned(False, "d"))
    """) == ["a", "b", "c", "b"]


def test_a_node_hashes_an_installation_once_until_a_file_of_it_changes(cluster):
    (cluster.folder / "package").mkdir()
    (cluster.folder / "package/a.py").write_text("one")
    assert cluster.run("""
        from kernkeep._store import memo
        digest = lambda made: memo.remembered("package", lambda: made)
        unsettled = digest("too new")
        memo._SETTLING_SECONDS = -1
        first, again = digest("first"), digest("not asked for")
        Path("package/a.py").write_text("other")
        answer(unsettled, first, again, digest("second"))
    """) == [["too new", "first", "first", "second"]]


def test_a_manager_that_the_user_chose_stays(cluster):
    program = """
        from kernkeep.triton import CacheManager
        from triton.runtime import cache
        answer(type(cache.get_cache_manager("AA")).__module__)
    """
    assert cluster.run(program) == [["kernkeep.triton"]]
    assert not cluster.errors
    own = "triton.runtime.cache"
    assert cluster.run(program, TRITON_CACHE_MANAGER=f"{own}:FileCacheManager") == [[own]]


def test_serving_imports_no_jit(cluster):
    program = "import kernkeep; answer(*{'triton', 'jax', 'torch'} & set(sys.modules))"
    assert cluster.run(program) == [[]]

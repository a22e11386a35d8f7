"""Functions whose code depends on what Numba finds in its tables, in caches and in bundles."""

import shutil

import pytest

PROGRAM = """
    K = int(sys.argv[1])
    def extend(function):
        @overload(function)
        def of_integers(a, b):
            if isinstance(a, types.Integer):
                return lambda a, b: a * b * K
    if "matmul" in sys.argv: extend(operator.matmul)
    if "unused" in sys.argv: extend(operator.imatmul)
    @njit
    def plain(x): return x + 1
    @njit
    def extended(x): return x @ x
    print(plain(1), *[extended(2) for word in sys.argv if word == "matmul"])
"""


def test_only_what_a_compile_looked_up_is_a_condition(project):
    project.write(PROGRAM)
    assert project.run(1) == project.run(1, "unused") == "2"
    assert project.compiled() == ["plain"]
    assert [project.run(k, "matmul") for k in (1, 2)] == ["2 4", "2 8"]
    assert project.compiled() == ["extended"] * 2
    assert "of_integers: global K = 2" in project.command("explain", "extended")
    assert [project.run(k, "matmul", "unused") for k in (1, 2)] == ["2 4", "2 8"]
    assert project.compiled() == []


@pytest.mark.parametrize("lost", ["extended.questions-*", "extended-*"])
def test_losing_a_part_costs_one_compile(project, lost):
    project.write(PROGRAM)
    project.run(1, "matmul")
    (file,) = project.cache.glob(f"*/{lost}")
    file.unlink()
    assert project.run(1, "matmul") == "2 4"
    assert file.exists()
    assert project.run(1, "matmul", KERNKEEP_NO_COMPILE="1") == "2 4"


def test_a_merged_bundle_serves_each_variant_and_each_cpu_with_compiling_off(project):
    project.write(PROGRAM)
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    assert [project.run(1, "matmul"), project.fresh("1", **generic)] == ["2 4", "2"]
    project.command("precompile", "--from-cache", project.cache, "-o", "a.kkb")
    shutil.rmtree(project.cache)
    assert project.run(2, "matmul") == "2 8"
    project.command("precompile", "--from-cache", project.cache, "-o", "b.kkb")
    project.command("precompile", "a.kkb", "b.kkb", "-o", "both.kkb")

    project.env |= {"KERNKEEP_PATH": "both.kkb", "KERNKEEP_CACHE_DIR": "off"}
    project.env |= {"KERNKEEP_NO_COMPILE": "1"}
    assert [project.run(k, "matmul") for k in (1, 2)] == ["2 4", "2 8"]
    assert project.fresh("1", **generic) == "2"
    with pytest.raises(AssertionError, match=r"(?s)NotCachedError.*global K = 3"):
        project.run(3, "matmul")


def test_an_environment_without_scipy_gets_no_code_that_may_call_its_blas(project):
    project.write("""
        import importlib.machinery, types
        scipy = types.ModuleType("scipy")
        scipy.__spec__ = importlib.machinery.ModuleSpec("scipy", None)
        sys.modules["scipy"] = scipy if sys.argv[1:] else None
        @njit
        def f(): return 1
        f()
    """)
    project.run("with")
    project.run()
    assert "'SciPy = installed' -> 'SciPy = absent'" in project.command("explain", "f")


def test_an_entry_that_does_not_load_is_replaced(project):
    project.write("""
        if sys.argv[1:]:
            import pickle
            pickle.dumps = lambda *_, **__: b"no pickle"
        print(njit(lambda: 1)())
    """)
    assert [project.run("spoil"), project.run(), project.run()] == ["1"] * 3
    assert project.compiled() == ["<lambda>"] * 2


def test_verify_compiles_again_and_reports_only_a_real_difference(project):
    project.write("""
        # No description sees a change to Numba itself.
        lower = numba.core.base.BaseContext.get_constant_generic
        numba.core.base.BaseContext.get_constant_generic = lambda self, builder, kind, value: lower(
            self, builder, kind, int(sys.argv[1]) if type(value) is int and value == 77 else value
        )
        @njit
        def f(a):
            if a.size == 0: raise ValueError("empty")
            return a.sum() + 77
        import warnings
        with warnings.catch_warnings(record=True) as caught:
            print(f(np.arange(2)), *[warning.message for warning in caught])
    """)
    assert project.run(77) == project.fresh("77", KERNKEEP_VERIFY="1") == "78"
    assert project.run(99) == "78"
    report = project.run(99, KERNKEEP_VERIFY="1")
    assert report.startswith("100 KERNKEEP_VERIFY: the stored code of f was discarded")
    assert project.run(99) == "100"


def test_verify_finds_no_difference_in_functions_that_have_not_changed(project):
    project.write("""
        import warnings
        warnings.filterwarnings("error", "KERNKEEP_VERIFY")
        TABLE = np.arange(3.0)
        @njit
        def pairs(n):
            for i in range(n): yield i, "a text"
        @njit
        def weight(i):
            if i > 2: raise IndexError("beyond", i)
            return TABLE[i]
        @njit(parallel=True)
        def total(n):
            t = 0.0
            for i in prange(n): t += weight(np.int64(i))
            return t
        half = vectorize(["f8(f8)"])(lambda x: x / 2)
        if sys.argv[1:]:
            print(total(3), next(pairs(1))[1], half(1.0))
        else:
            weight(0)
    """)
    project.run()  # So `total` is first built from a loaded callee, and then from a fresh one.
    assert project.run(1) == project.fresh("1", KERNKEEP_VERIFY="1") == "3.0 a text 0.5"

"""Ways in which Numba's own cache misses or goes stale, by their numbers in Numba's tracker."""

import shutil

import pytest


def test_6264_closures_over_dispatchers_hit_and_lambdas_with_equal_bytecode_differ(project):
    project.write("""
        def make(reducer):
            inner = njit(reducer)
            return njit(cache=True)(lambda a: inner(a))
        a = np.arange(4.0)
        print(make(lambda a: np.mean(a))(a), make(lambda a: np.sum(a))(a))
    """)
    assert project.run() == "1.5 6.0"
    assert len(project.compiled()) == 4
    assert project.run() == "1.5 6.0"
    assert project.compiled() == []


def test_1833_9483_a_callee_or_a_global_in_another_file_changes(project):
    project.write(
        """
        import lib
        @njit(cache=True)
        def f(x): return lib.g(x) + lib.LATE
        lib.LATE = int(sys.argv[1])  # After the decorator has run.
        print(f(10))
        """,
        lib="K = 2\n@njit(cache=True)\ndef g(x): return x * K",
    )
    assert project.run(0) == "20"
    assert project.run(1) == "21"
    project.edit("lib", "K = 2", "K = 3")
    assert project.run(1) == "31"
    explained = project.command("explain", "f")
    assert "lib.g: global K = 2" in explained
    assert "lib.g: global K = 3" in explained
    project.edit("lib", "x * K", "x + K")
    assert project.run(1) == "14"
    assert "lib.g: code" in project.command("explain", "f")


def test_10821_options_and_the_configuration_are_in_the_key(project):
    project.write("""
        @njit(cache=True, error_model=sys.argv[1])
        def f(a, i): return 1 / a[i]
        for i in (0, 1):
            try:
                print(f(np.zeros(2)[:1], i))
            except Exception as error:
                print(type(error).__name__)
    """)
    assert project.run("numpy").split() == ["inf", "inf"]
    assert project.run("python").split() == ["ZeroDivisionError"] * 2
    assert "option error_model = 'python'" in project.command("explain", "f")
    assert project.run("numpy", NUMBA_BOUNDSCHECK="1").split() == ["inf", "IndexError"]
    assert "numba.config.BOUNDSCHECK = 1" in project.command("explain", "f")
    project.events()
    for name in ("OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO"):
        project.run("numpy", **{f"NUMBA_{name}": "0" if name == "LOOP_VECTORIZE" else "1"})
        assert project.compiled() == ["f"], name
    project.run("numpy", NUMBA_NUM_THREADS="3", NUMBA_CACHE_DIR="elsewhere")
    assert project.compiled() == []


MAKERS = """
    def make(k):
        def f(x): return x if x < 1 else k + f_(x - 1)  # Recursion keeps it from being inlined.
        f_ = njit(cache=True)(f)
        return f_
    def make_gufunc(k):
        @guvectorize(["(f8[:], f8[:])"], "(n)->()", cache=True)
        def f(a, out): out[0] = a[0] * k
        return f
"""


def test_10486_5128_functions_from_two_processes_do_not_share_symbols(project):
    project.write(
        """
        import lib
        made = [lib.make(int(k)) for k in sys.argv[1:]]
        print([f(3) for f in made])
        if len(made) == 2:
            a, b = made
            print(njit(lambda x: (a(x), b(x)))(3))
        """,
        lib=MAKERS,
    )
    assert [project.run(1), project.run(2)] == ["[3]", "[6]"]
    project.events()
    assert project.run(1, 2) == "[3, 6]\n(3, 6)"
    assert project.compiled() == ["<lambda>"]


def test_10128_a_gufuncs_loop_belongs_to_one_compile_of_its_kernel(project):
    project.write("import lib\nprint(lib.make_gufunc(2)(np.ones(1)))", lib=MAKERS)
    assert project.run() == "2.0"
    assert project.compiled() == ["f", "f.loop"]
    for kernel in project.cache.glob("*/f-*"):
        kernel.unlink()
    assert project.run() == "2.0"
    assert project.compiled() == ["f", "f.loop"]
    assert project.run() == "2.0"
    assert project.compiled() == []


def test_4807_the_caller_of_a_loaded_parallel_function_starts_the_threads(project):
    project.write("""
        @njit(parallel=True, cache=True)
        def total(n):
            t = 0
            for i in prange(n): t += i
            return t
        @njit(cache=True)
        def caller(n): return total(n) + 1
        print(globals()[sys.argv[1]](5), bool(numba.threading_layer()))
    """)
    assert project.run("total") == "10 True"
    assert project.run("caller") == project.run("caller") == "11 True"
    assert project.compiled() == ["caller", "total"]


def test_4032_an_installation_that_is_read_only_works(project):
    project.write("""
        @njit(cache=True)
        def f(): return 1
        @guvectorize(["(f8[:], f8[:])"], "(n)->()", cache=True)
        def g(a, out): out[0] = a[0]
        print(f(), g(np.ones(1)), cfunc("i8()", cache=True)(f.py_func).ctypes())
    """)
    (project.folder / "__pycache__").touch()  # No one can make the folder, not even root.
    nowhere = {"HOME": "/dev/null", "XDG_CACHE_HOME": "/dev/null"}
    with pytest.raises(AssertionError, match="no locator available"):
        project.run(KERNKEEP_SERVE="", **nowhere)
    assert project.run(**nowhere) == "1 1.0 1"
    project.events()
    shutil.move(project.cache, project.folder / "installed")
    assert project.run(KERNKEEP_PATH="installed", KERNKEEP_CACHE_DIR="off", **nowhere) == "1 1.0 1"
    assert project.compiled() == []


def test_uxarrays_nine_reducers_in_one_gufunc_body_compile_once_in_three_processes(project):
    project.write("""
        def make(reduce):
            reducer = njit(cache=True)(reduce)
            @guvectorize(["(f8[:], f8[:])"], "(n)->()", cache=True)
            def kernel(values, out): out[0] = reducer(values)
            return kernel
        reducers = [
            lambda v: np.mean(v), lambda v: np.sum(v), lambda v: np.min(v), lambda v: np.max(v),
            lambda v: np.prod(v), lambda v: np.var(v), lambda v: np.std(v), lambda v: np.ptp(v),
            lambda v: np.argmax(v),
        ]
        values = np.array([[1.0, 7.0, 3.0, 2.0], [5.0, 0.5, 4.0, 9.0]])
        for reduce in reducers:
            assert np.allclose(make(reduce)(values), [reduce(row) for row in values])
    """)
    project.fresh()
    assert project.compiled() == ["<lambda>"] * 9 + ["kernel"] * 9 + ["kernel.loop"] * 9
    files = sorted(project.cache.glob("*/*"))
    project.fresh()
    project.fresh()
    assert project.compiled() == []
    assert sorted(project.cache.glob("*/*")) == files


def test_a_compile_that_asks_for_a_literal_works_with_compiling_off(project):
    project.write("""
        @njit
        def pick(n): return (1, "two")[numba.literally(n)]
        print(pick(1))
    """)
    assert project.run() == project.run(KERNKEEP_NO_COMPILE="1") == "two"

"""A hit leaves the process as the compile would have, and misses nothing that the compile read."""


def test_what_a_compile_reads_by_a_side_road_is_in_the_key(project):
    project.write("""
        import functools
        N = int(sys.argv[1])

        class Point(collections.namedtuple("Point", "x")): SCALE = N
        method = njit(lambda: 0)
        method.order = N
        def of_class(point): ...
        def of_function(function): ...
        @overload(of_class)
        def _(point):
            k = point.instance_class.SCALE
            return lambda point: k
        @overload(of_function)
        def _(function):
            k = function.dispatcher.order
            return lambda function: k

        class Unit(enum.Enum):
            ONE = 1
            @property
            def value(self): return self._value_ * N

        def declared(k=N): ...
        wrapper = njit(functools.wraps(declared)(lambda k=0: k))

        one = cfunc("i8()")(lambda: 1)
        pointer = one.ctypes if N == 1 else ctypes.CFUNCTYPE(ctypes.c_int64)(lambda: 2)

        GONE = N
        early = njit(lambda: GONE)
        early()
        del GONE

        for f in (lambda: of_class(Point(0)), lambda: of_function(method), lambda: Unit.ONE.value,
                  lambda: wrapper(), lambda: one() * pointer(), lambda: early()):
            print(njit(f)(), end=" ")
    """)
    assert project.run(1) == "1 1 1 1 1 1"
    assert project.run(2) == "2 2 2 2 2 2"


def test_gufuncs_of_one_body_keep_their_own_layouts(project):
    project.write("""
        def length(a, b, out): out[0] = len(b)
        same, other = (
            guvectorize("f8[:], f8[:], i8[:]", layout)(length)
            for layout in ("(n),(n)->()", "(n),(m)->()")
        )
        print(same(np.ones(2), np.ones(2)), other(np.ones(2), np.ones(5)))
    """)
    assert project.run() == "2 5"


def test_a_ufunc_gets_its_loops_in_the_order_and_with_the_options_of_its_callers(project):
    project.write("""
        @vectorize
        def rounded(a): return (a + 1e16) - 1e16
        @njit(fastmath=True)
        def fast(): return rounded(np.int8(1)), rounded(np.int32(1)), rounded(1.0)
        @njit
        def strict(): return rounded(1.0)
        if sys.argv[1:]: fast()
        print(strict(), rounded(1.0), *rounded.types)
    """)
    assert project.run("fast") == "1.0 1.0 b->d i->d d->d"
    assert project.compiled()
    assert project.run("fast") == "1.0 1.0 b->d i->d d->d"
    assert project.compiled() == []
    assert project.run() == "0.0 0.0 d->d"


def test_the_callees_of_a_loaded_caller_are_as_it_would_have_left_them(project):
    project.write("""
        import gc
        K, A = 1, np.ones(1)
        leaf = njit(lambda: K + A[0])
        middle = njit(lambda: leaf())
        renewed = njit(lambda: K)
        closed = njit(lambda x: x)
        njit(lambda x: middle() + renewed() + closed(x))(1)
        gc.collect()
        closed.disable_compile()
        K, A[0], old, leaf = 5, 5, leaf, None
        renewed.recompile()
        del A
        print(middle(), old(), renewed(), closed(1.5))
    """)
    assert project.run() == project.run() == "2.0 2.0 5 1"


def test_the_callee_of_a_loaded_caller_lists_its_signatures(project):
    project.write("""
        f, g = njit(lambda x: x), njit(lambda x: -x)
        njit(lambda: f(1.0) + f(np.int8(1)) + f(1j) + g(1.0))()
        print(*(types for types, in f.signatures), *g.nopython_signatures)
    """)
    assert project.run() == "float64 int8 complex128 (float64,) -> float64"
    assert project.compiled()
    assert project.run() == "float64 int8 complex128 (float64,) -> float64"
    assert project.compiled() == []


def test_new_code_can_use_a_loaded_class_that_refers_to_itself(project):
    project.write("""
        link = numba.deferred_type()
        @jitclass([("next", types.Optional(link))])
        class Node:
            def __init__(self): self.next = None
        link.define(Node.class_type.instance_type)
        Node()
        if sys.argv[1:]:
            print(njit(lambda: len([Node()]))())
    """)
    project.run()
    assert project.run("new") == "1"


def test_what_a_program_tells_numba_about_types_is_in_the_key(project):
    project.write("""
        import dataclasses
        from numba.core.typeconv.rules import default_type_manager
        N = int(sys.argv[1])
        width = [types.int64, types.int8][N - 1]

        def Small(): ...
        overload(Small)(lambda: lambda: 0)
        as_numba_type.register(Small, width)

        Pair = collections.namedtuple("Pair", "a")
        typeof_impl.register(Pair)(lambda *_: types.NamedUniTuple(width, 1, Pair))
        PAIR = Pair(257)

        class Annotated: x: width
        Data = dataclasses.make_dataclass("Data", [("x", width)], init=False)
        def annotated(): ...
        def of_data(): ...
        def threads(): ...
        @overload(annotated)
        def _():
            k = Annotated.__annotations__["x"].bitwidth
            return lambda: k
        @overload(of_data)
        def _():
            k = dataclasses.fields(Data)[0].type.bitwidth
            return lambda: k
        numba.config.NUMBA_DEFAULT_NUM_THREADS = N
        @overload(threads)
        def _():
            from numba import config
            k = config.NUMBA_DEFAULT_NUM_THREADS
            return lambda: k

        edited = njit(lambda k=N: k)
        edited.py_func.__defaults__ = (9,)

        for f in (lambda: isinstance(1, Small), lambda: PAIR.a, lambda: annotated(),
                  lambda: of_data(), lambda: threads(), lambda: edited()):
            print(njit(f)(), end=" ")

        either = njit(["i8(f8)", "i8(u1)"])(lambda x: x)
        if N == 2: default_type_manager.set_promote(types.int64, types.uint8)
        print(njit(lambda x: either(x))(257))
    """)
    assert project.run(1) == "True 257 64 64 1 1 257"
    assert project.run(2) == "False 1 8 8 2 2 1"
    assert project.compiled()
    assert project.run(2) == "False 1 8 8 2 2 1"
    assert project.compiled() == []


def test_a_conversion_counts_from_before_serving_but_not_if_numba_noted_it(project):
    project.write("""
        import kernkeep as kk
        if "own" in sys.argv:
            numba.core.typeconv.rules.default_type_manager.set_promote(types.int64, types.uint8)
        if "text" in sys.argv:
            numba.core.typeconv.rules.default_casting_rules.unsafe(types.unicode_type, types.none)
        kk.serve("numba")
        either, first = njit(["i8(f8)", "i8(u1)"])(lambda x: x), njit("f8(f8[:])")(lambda a: a[0])
        if "noted" in sys.argv: first(np.ones(1))
        print(njit(lambda x: either(x))(257))
    """)
    assert project.run_unserved() == "257"
    assert project.compiled()
    assert project.run_unserved("noted") == "257"
    assert project.compiled() == []
    assert project.run_unserved("text") == "257"
    assert project.compiled()
    assert project.run_unserved("own") == "1"


def test_an_overload_may_read_the_signatures_that_a_function_has_so_far(project):
    project.write("""
        f = njit(lambda x: x)
        njit(lambda x: f(x))(np.dtype(sys.argv[1]).type(1))
        def width(function): ...
        @overload(width)
        def _(function):
            k = function.dispatcher.signatures[0][0].bitwidth
            return lambda function: k
        print(njit(lambda: width(f))())
    """)
    assert [project.run(kind) for kind in ("int8", "int16")] == ["8", "16"]
    assert project.compiled()
    assert project.run("int8") == "8"
    assert project.compiled() == []


def test_sequential_loops_are_not_served_as_parallel(project):
    project.write("""
        import numba.parfors.parfor
        numba.parfors.parfor.sequential_parfor_lowering = bool(sys.argv[1:])
        @njit(parallel=True)
        def threads():
            total = 0
            for _ in prange(2): total += numba.get_thread_id()
            return total
        print(threads(), end=" ")

        passes = {"prange": not sys.argv[1:]}
        numba.parfors.parfor.sequential_parfor_lowering = False
        chosen = njit(parallel=passes)(threads.py_func)
        chosen()
        print(njit(lambda: chosen())(), passes)
    """)
    settings = {"NUMBA_NUM_THREADS": "2", "NUMBA_THREADING_LAYER": "workqueue"}
    assert project.run("sequential", **settings) == "0 0 {}"
    assert project.run(**settings) == project.run(**settings) == "1 1 {}"

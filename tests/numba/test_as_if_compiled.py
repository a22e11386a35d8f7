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
    project.events()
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

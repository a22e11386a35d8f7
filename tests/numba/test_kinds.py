"""Each kind of function behaves in a second process as it does without kernkeep."""

import shutil

import pytest

EVERY_KIND = """
    from numba.typed import List
    K = 2
    class Refused(Exception): pass
    class Colour(enum.Enum): RED = 1
    Pair = collections.namedtuple("Pair", "x colour")

    @njit
    def check(x):
        if x < 0: raise Refused("negative", x)
        return Pair(x, Colour.RED)
    pair = check(1)
    try:
        check(-1)
    except Refused as error:
        print("caught", error, type(pair) is Pair, pair.colour is Colour.RED)

    @jitclass([("count", types.int64)])
    class Counter:
        def __init__(self, count): self.count = count
        def scaled(self): return self.count * K
    counter = Counter(4)
    print(counter.scaled(), counter.count, isinstance(counter, Counter))

    @structref.register
    class BoxType(types.StructRef): pass
    class Box(structref.StructRefProxy): pass
    structref.define_proxy(Box, BoxType, ["content"])
    print(type(Box(3)) is Box, njit(lambda box: box.content)(Box(3)))

    real = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)
    def caller_of(pointer): return njit(lambda x: pointer(x))
    libm = ctypes.CDLL("libm.so.6")
    print(sorted((name, caller_of(real((name, libm)))(0.0)) for name in sys.argv[1:]))

    @cfunc("f8(f8)")
    def callback(x): return x + K
    print(callback.ctypes(1.0), njit(lambda x: callback(x))(1.0))

    @vectorize(["f8(f8)"], target="parallel")
    def scale(x): return x * K
    @guvectorize(["(f8[:], f8[:])"], "(n)->()", target="parallel")
    def first(a, out): out[0] = a[0]
    print(scale(np.arange(3.0)), first(np.ones((2, 2))))

    @njit
    def even(n): return True if n == 0 else odd(n - 1)
    @njit
    def odd(n): return False if n == 0 else even(n - 1)
    print(even(5), even(6))

    cell = {}
    exec("def made(x): return np.full(2, x + LATE)", cell)
    cell.update(np=np, LATE=4)
    print(njit(cell["made"])(1), njit(lambda f, x: f(x).x)(check, 3), list(List([1, 2])))
"""


def test_every_kind_of_function_hits_in_a_new_interpreter_and_a_new_place(project):
    project.write(EVERY_KIND)
    expected = project.fresh("cos", "sin")
    assert expected.splitlines() == [
        "caught ('negative', -1) True True",
        "8 4 True",
        "True 3",
        "[('cos', 1.0), ('sin', 0.0)]",
        "3.0 3.0",
        "[0. 2. 4.] [1. 1.]",
        "False True",
        "[5 5] 3 [1, 2]",
    ]
    assert list(project.uncached()) == ["odd"]  # It is stored as a part of `even`.
    project.edit("main", "K = 2\n", 'K = 2\n\n\ndef unused(): """Moves every line."""\n')
    project.edit("main", "def check(x):", 'def check(x):\n    """A docstring."""')
    project.folder = shutil.move(project.folder, project.folder.with_name("moved"))
    assert project.fresh("sin", "cos") == expected
    assert project.compiled() == []


def test_a_function_that_calls_a_kernel_of_ours_is_cached(project):
    project.write("""
        import kernkeep as kk
        source = f"double f(double x) {{ return x * {sys.argv[1]}; }}"
        kernel = kk.compile(source, "f", language="c")
        f = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(kernel.address)
        @njit
        def twice(x): return f(f(x))
        print(twice(1.0))
    """)
    assert project.fresh("2") == "4.0"
    assert project.compiled() == ["kernel", "twice"]
    assert project.fresh("3") == "9.0"
    assert project.compiled() == ["kernel"]


def test_a_loaded_generator_can_be_used_by_new_code(project):
    project.write("""
        @njit
        def squares(n):
            for i in range(n): yield i * i
        @njit
        def total(n):
            t = 0
            for x in squares(n): t += x
            return t
        print(list(squares(3)), *[total(4) for _ in sys.argv[1:]])
    """)
    assert project.run() == "[0, 1, 4]"
    assert project.run(1) == project.run(1) == "[0, 1, 4] 14"
    assert project.compiled() == ["squares", "total"]


def test_generators_that_had_one_address_in_two_processes_keep_their_own_steps(project):
    project.write("""
        def make(k):
            def count(): yield k
            return njit(count)
        print(*[next(make(int(k))()) for k in sys.argv[1:]])
    """)
    assert [project.run(1), project.run(2)] == ["1", "2"]
    project.events()
    assert project.run(1, 2) == "1 2"
    assert project.compiled() == []


def test_the_names_that_numba_adds_to_locals_cause_no_miss(project):
    project.write("""
        @njit(["f8(i8)", "f8(i4)"], locals={"total": types.float32})
        def count(n):
            total = 0
            for _ in range(n): total += 1
            return total
        print(njit(lambda: count(3))())
    """)
    assert project.run() == project.run() == "3.0"
    assert project.compiled() == ["<lambda>", "count", "count"]


def test_a_loaded_function_can_be_inspected(project):
    project.write("""
        @njit
        def f(x): return x * 2.5
        f(1)
        f.inspect_types()
        (signature,) = f.signatures
        print("fmul" in f.inspect_llvm(signature), "mul" in f.inspect_asm(signature))
        print(sorted(f.get_metadata(signature)))
    """)
    assert project.run() == project.run() == project.run_unserved()
    assert project.compiled() == ["f"]


def test_callees_keep_what_a_loaded_caller_would_have_given_them(project):
    project.write("""
        @njit
        def divide(a, b): return a / b
        @vectorize
        def add(a, b): return a + b
        @njit(error_model="numpy")
        def lenient(a): return add(divide(a, 0.0), 1.0)
        @njit
        def strict(a): return divide(a, 0.0)
        for name in sys.argv[1:]:
            try:
                print(globals()[name](1.0), divide(1.0, 0.0), add(np.arange(2), 1))
            except ZeroDivisionError:
                print("raised")
    """)
    for order in (["lenient", "strict"], ["strict"], ["strict", "lenient"]):
        assert project.run(*order) == project.run_unserved(*order)
        project.events()
        assert project.run(*order) == project.run_unserved(*order)
        assert project.compiled() == []


def test_a_caller_of_code_with_an_outdated_global_is_neither_stored_nor_loaded(project):
    project.write("""
        K = int(sys.argv[1])
        @njit
        def callee(x): return x * K
        @njit
        def caller(x): return callee(x)
        callee(1)
        K = 3
        print(caller(1), callee(1.0))
    """)
    assert project.run(2) == "2 3.0"
    event = project.uncached()["caller"]
    assert (event["reason"], event["detail"]) == (
        "changed after it was compiled",
        "callee: global K",
    )
    assert project.run(3) == "3 3.0"
    assert project.run(2) == "2 3.0"


def test_a_caller_of_code_with_outdated_options_is_not_stored(project):
    project.write("""
        callee = njit(lambda x: 1 / x)
        if sys.argv[1:]: callee(1.0)
        callee.targetoptions["error_model"] = "numpy"
        try:
            print(njit(lambda: callee(0.0))())
        except ZeroDivisionError:
            print("raised")
    """)
    assert [project.run("early"), project.run(), project.run("early")] == [
        "raised",
        "inf",
        "raised",
    ]


def test_a_global_that_changes_during_the_compile_spoils_no_entry(project):
    project.write("""
        K = 1
        class AnotherThread(numba.core.event.Listener):
            def on_start(self, event): globals().update(K=int(sys.argv[1]))
            def on_end(self, event): pass
        numba.core.event.register("numba:run_pass", AnotherThread())
        print(njit(lambda: K)())
    """)
    assert [project.run(2), project.run(1)] == ["2", "1"]


def test_a_notebook_that_defines_its_functions_again_is_served(project):
    project.write("""
        cell = "@njit\\ndef g(): return {}\\n@njit\\ndef f(): return g()\\nprint(f())"
        for number, value in enumerate([1, 2, 1]):
            exec(compile(cell.format(value), f"<cell {os.getpid()} {number}>", "exec"))
    """)
    assert project.run() == project.run() == "1\n2\n1"
    assert project.compiled() == ["f", "f", "g", "g"]


OVERLOAD = "def value(): ...\n@overload(value)\ndef _():\n    k = {}\n    return lambda: k\n"
UNKEEPABLE = {
    "large array": ("A = np.ones(200_000)\nvalue = njit(lambda: int(A[0]))", "address"),
    "strided array": ("A = np.ones(8)[::2]\nvalue = njit(lambda: int(A[0]))", "address"),
    "environment": (OVERLOAD.format("int(os.environ.get('ONE', 1))"), "cannot be described"),
    "file": (OVERLOAD.format("len(open('main.py').read(1))"), "cannot be described"),
    "file, through a local import": (
        OVERLOAD.format("0; import numpy; k = len(numpy.fromfile('main.py', 'u1', 1))"),
        "cannot be described",
    ),
    "side effect": ("SEEN = []\n" + OVERLOAD.format("SEEN.append(0) or 1"), "changes the program"),
    "hash": (OVERLOAD.format("hash('text') and 1"), "cannot be described"),
    "eval": (OVERLOAD.format("eval('1')"), "cannot be described"),
    "objmode": (
        "@njit\ndef value():\n    with numba.objmode(x='i8'): x = 1\n    return x",
        "object mode",
    ),
    "address as a number": (
        """
        A = np.ones(1, np.int64)
        @intrinsic
        def value(_):
            def build(context, builder, *_):
                address = context.get_constant(types.intp, A.ctypes.data)
                return builder.load(builder.inttoptr(address, address.type.as_pointer()))
            return types.int64(), build
        """,
        "address",
    ),
}


@pytest.mark.parametrize("kind", UNKEEPABLE)
def test_what_cannot_be_kept_is_compiled_counted_and_explained(project, kind):
    definition, reason = UNKEEPABLE[kind]
    project.write(
        """
        import kernkeep, lib
        @njit
        def f(): return lib.value()
        print(f(), kernkeep.stats().uncached > 0)
        """,
        lib=definition,
    )
    for _ in range(2):
        assert project.run() == "1 True"
        assert reason in project.uncached()["f"]["reason"]


def test_code_that_needs_a_symbol_which_this_process_lacks_is_not_loaded(project):
    project.write("""
        import llvmlite.binding
        labs = ctypes.cast(ctypes.CDLL(None).labs, ctypes.c_void_p).value
        llvmlite.binding.add_symbol(sys.argv[1], labs)
        magnitude = types.ExternalFunction("magnitude", types.int64(types.int64))
        print(njit(lambda: magnitude(-3))())
    """)
    assert project.run("magnitude") == project.run("magnitude", KERNKEEP_NO_COMPILE="1") == "3"
    with pytest.raises(AssertionError, match="NotCachedError"):
        project.run("another", KERNKEEP_NO_COMPILE="1")

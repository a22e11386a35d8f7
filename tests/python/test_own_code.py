"""Fused lists, reducers, expressions and `compile`."""

import ctypes
import doctest
import pickle
import runpy

import kernkeep as kk
import numpy as np
import pytest
from checks import assert_same
from conftest import ROOT

A = np.random.default_rng(0).uniform(1, 2, (4, 50))
POWER_MEAN = kk.Reducer(
    """
    struct State { double total; };
    State init() { return {0}; }
    void step(State& s, T x, const double* p) { s.total += pow(x, p[0]); }
    void merge(State& s, const State& other) { s.total += other.total; }
    double finish(const State& s, Index n, const double* p) { return pow(s.total / n, 1 / p[0]); }
    """,
    name="power_mean",
    parameters=1,
)
UNARY = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)


def test_a_list_of_operations_is_one_kernel():
    runtime = kk.Runtime(cache_dir="")
    mean, std, index = kk.reduce(A, ["mean", "STD", "argmax"], axis=1, ddof=1, runtime=runtime)
    assert_same(mean, A.mean(1), rtol=1e-14)
    assert_same(std, A.std(1, ddof=1), rtol=1e-14)
    assert_same(index, A.argmax(1))
    assert runtime.stats().compiles == 1


@pytest.mark.parametrize(
    ("op", "keywords", "error"),
    [
        ("mode", {}, ValueError),
        (np.mean, {}, TypeError),
        ([], {}, ValueError),
        (["sum", "max"], {"out": np.zeros(())}, TypeError),
        ("mean", {"initial": 0}, TypeError),
        (POWER_MEAN, {}, ValueError),
    ],
)
def test_a_bad_operation_is_refused(op, keywords, error):
    with pytest.raises(error):
        kk.reduce(A, op, **keywords)


def test_a_reducer_takes_parameters_at_run_time_and_pickles():
    copy = pickle.loads(pickle.dumps(POWER_MEAN))
    assert copy == POWER_MEAN
    for power in (2, 3):
        want = (A**power).mean(1) ** (1 / power)
        assert_same(kk.reduce(A, copy, axis=1, parameters=[power]), want, rtol=1e-14)


def test_a_gathered_reducer_sees_each_group_in_order():
    last = kk.Reducer(
        "T reduce(T* v, Index n) { return v[n - 1]; }",
        kind="gathered",
        result=np.int16,
        skip_nan=True,
    )
    groups = kk.Groups([0, 2, 4], [1, 0, 1, 2])
    assert_same(groups.reduce([5, 7, np.nan], last), np.array([5, 7], np.int16))


def test_a_mistake_in_a_reducer_gives_the_compilers_message():
    broken = kk.Reducer("\ndouble reduce(T* v, Index n) { return oops; }", "mine", "gathered")
    with pytest.raises(kk.CompileError, match=r"mine:2:.*oops") as error:
        kk.reduce(A, broken)
    assert type(pickle.loads(pickle.dumps(error.value))) is kk.CompileError


def test_an_expression_broadcasts_and_follows_numpys_types():
    x, y = A.astype(np.float32), np.arange(50, dtype=np.int8)
    squares = kk.expression("(x - y) * (x - y) / 2", x=x, y=y)
    assert (squares.dtype, squares.shape) == (np.float32, (4, 50))
    want = (x - y) * (x - y) / 2
    assert_same(kk.max(squares, axis=1), want.max(1))
    assert_same(kk.sum(squares, dtype=np.int64), want.sum(dtype=np.int64))


def test_an_expression_keeps_its_arrays_alive():
    doubled = kk.expression("2 * formula", formula=np.arange(1e5))
    np.ones(100_000)
    assert kk.sum(pickle.loads(pickle.dumps(doubled))) == kk.sum(doubled) == 99_999 * 100_000


@pytest.mark.parametrize("formula", ["x +", "x + z", "x) + (x", "x; x"])
def test_a_bad_formula_is_refused_at_once(formula):
    with pytest.raises(ValueError, match=r"formula|expression"):
        kk.expression(formula, x=A)


def test_c_with_include_dirs_and_defines_is_called_through_ctypes(tmp_path):
    folder = tmp_path / "my \udcff headers"
    folder.mkdir()
    source = (
        '#include <math.h>\n#include "scale.h"\ndouble f(double x) { return SCALE * exp(x) + B; }'
    )
    for scale in (2, 3):
        (folder / "scale.h").write_text(f"#define SCALE {scale}")
        kernel = kk.compile(
            source, entry="f", language="c", include_dirs=[folder], defines={"B": 0.5}
        )
        assert UNARY(kernel.address)(0) == scale + 0.5


def test_cxx_may_have_named_headers_and_several_entries():
    kernel = kk.compile(
        '#include "twice.hpp"\nextern "C" double g(double x) { return twice(x); }\n'
        'extern "C" double f(double x) { return twice(twice(x)); }',
        ["g", "f"],
        headers={"twice.hpp": "template <class T> T twice(T x) { return x + x; }"},
    )
    assert [UNARY(kernel.address)(1), UNARY(kernel.addresses["f"])(1)] == [2, 4]
    with pytest.raises(TypeError, match="one process"):
        pickle.dumps(kernel)


def test_a_missing_entry_or_language_is_named():
    with pytest.raises(kk.CompileError, match="absent"):
        kk.compile("int f(void) { return 0; }", "absent", language="c")
    with pytest.raises(ValueError, match="fortran"):
        kk.compile("end", "f", language="fortran")


@pytest.mark.parametrize("language", ["c", "c++"])
def test_a_define_keeps_its_value_and_a_floats_type(language):
    floats = [np.float16, np.float32, np.float64, np.longdouble]
    values = [kind(text) for kind in floats for text in ("0.1", "1e4", "inf", "-inf", "nan", "-0")]
    values += [0.1, float("inf"), np.array(0.1, np.float32), np.True_, -(2**63)]
    rows = "".join(f"*out++ = C{i}; *out++ = sizeof(C{i});" for i in range(len(values)))
    kernel = kk.compile(
        ("" if language == "c" else 'extern "C" ') + f"void f(long double* out) {{ {rows} }}",
        "f",
        language=language,
        defines={f"C{i}": value for i, value in enumerate(values)},
    )
    out = np.zeros((len(values), 2), np.longdouble)
    ctypes.CFUNCTYPE(None, ctypes.c_void_p)(kernel.address)(out.ctypes.data)
    want = np.array([np.longdouble(value) for value in values])
    np.testing.assert_array_equal(out[:, 0], want)
    np.testing.assert_array_equal(np.signbit(out[:, 0]), np.signbit(want))
    assert out[:-2, 1].tolist() == [np.asarray(value).itemsize for value in values[:-2]]


def test_defines_as_on_a_command_line_are_refused():
    with pytest.raises(TypeError, match="defines must be a mapping"):
        kk.compile("", "f", defines=["N=4"])


@pytest.mark.parametrize("documented", [kk.reduce, kk.expression, kk.Groups])
def test_the_example_in_a_docstring_is_right(documented):
    example = doctest.DocTestParser().get_doctest(documented.__doc__, vars(kk), "", None, None)
    assert tuple(doctest.DocTestRunner().run(example)) == (0, 1)


def test_the_example_runs(capsys):
    runpy.run_path(str(ROOT / "docs/examples/smooth.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [
        "profile [2.5 5. ]",
        "smoothed [1.5 2.  3.  3.5]",
        "distance 5.477",
        "hypotenuse 5.0",
    ]


def test_a_kernel_calls_a_library_that_it_names():
    source = """extern "C" double dasum_(const int*, const double*, const int*);
        extern "C" double f(double x) { int n = 1; return dasum_(&n, &x, &n); }"""
    for library in ("blas", ["libblas.so.3"]):
        kernel = kk.compile(source, "f", libraries=library, imports="dasum_")
        assert ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(kernel.address)(-2.5) == 2.5
    with pytest.raises(kk.Error, match=r"libabsent\.so"):
        kk.compile(source, "f", libraries="absent", imports="dasum_")


def test_a_reducer_has_float_overloads_and_the_standard_algorithms():
    middle = kk.Reducer(
        """
        #include <algorithm>
        #include <complex.h>
        static_assert(std::is_same_v<decltype(sqrt(1.0f)), float>);
        double reduce(T* values, Index n) {
          std::nth_element(values, values + n / 2, values + n);
          return values[n / 2];
        }
        """,
        kind="gathered",
    )
    assert kk.reduce(np.array([5.0, 1.0, 3.0]), middle) == 3

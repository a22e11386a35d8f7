"""Each option of `kernkeep reduce`, against NumPy. tests/reduce covers the arithmetic in depth."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def same(result, expected):
    expected = np.asarray(expected)
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    assert_allclose(result, expected, rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize(
    ("typed", "axis"),
    [
        ([], None),
        (["--axis", "1"], 1),
        (["--axis", "-1"], -1),
        (["--axis", "-1,0"], (-1, 0)),
        (["--axis=0, 2"], (0, 2)),
        (["--axis", "(0, 2)"], (0, 2)),
        (["--axis", "[0,2]"], (0, 2)),
        (["--axis", "0", "--axis", "2"], (0, 2)),
        (["--axis", "()"], ()),
    ],
)
def test_axes_are_read_as_people_type_them(kk, field, typed, axis):
    same(kk.reduce("sum", field, *typed), field.sum(axis=axis))


def test_options_may_come_before_the_operands(kk, field):
    same(kk.reduce("--axis", 1, "--keepdims", "SUM", field), field.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(
    "index", ["::2,1::3", "-1", "..., ::-1", "1, ..., -2", "-3:, :-1", "[1:100, None:2]", "4:2"]
)
def test_a_slice_means_what_it_does_in_python(kk, field, index):
    part = eval(f"field[{index.strip('[]')}]")
    same(kk.reduce("sum", field, f"--slice={index}", "--axis", 0), part.sum(axis=0))


def test_a_slice_may_start_with_a_minus_sign(kk, field):
    same(kk.reduce("sum", field, "--slice", "-2:"), field[-2:].sum())


def test_slices_and_casts_apply_in_order(kk, field):
    values = field * 50
    result = kk.reduce("sum", values, "--slice", "1:", "--as", "int64,f32", "--slice", "::2")
    same(result, values[1:][::2].astype(np.int64).astype(np.float32).sum())


@pytest.mark.parametrize(("typed", "q"), [("90", 90), ("90,", [90]), ("10,50,1e2", [10, 50, 100])])
def test_a_list_of_q_adds_an_axis(kk, field, typed, q):
    same(kk.reduce("percentile", field, "--q", typed, "--axis", 2), np.percentile(field, q, axis=2))


def test_several_results_are_stacked(kk, field):
    same(kk.reduce("mean,std", field, "--ddof", 1), [field.mean(), field.std(ddof=1)])


def test_results_of_different_types_take_a_file_each(kk, field):
    assert "an -o for each" in kk.refusal("reduce", "max,argmax", field, "-o", "x.npy", status=2)
    kk.run("reduce", "max,argmax", field, "-o", "max.npy", "-o", "at.npy")
    same(np.load("max.npy"), field.max())
    same(np.load("at.npy"), field.argmax())


def test_min_count_and_fill(kk):
    values = np.array([[1, np.nan, 3], [np.nan, np.nan, 5]])
    same(kk.reduce("nansum", values, "--axis", 1, "--min-count", 2), [4, np.nan])
    same(kk.reduce("nansum", values, "--axis", 1, "--min-count", 2, "--fill", -9), [4.0, -9.0])


def test_a_fill_keeps_all_64_bits(kk):
    values, most = np.array([7], np.uint64), 2**64 - 1
    result = kk.reduce("min", values, "--offsets", np.array([0, 0, 1]), "--fill", most)
    assert result.tolist() == [most, 7]


def test_a_mask_and_weights_broadcast_and_are_sliced_with_the_values(kk, field):
    mask, weights = field[0] > 0, np.arange(7.0)
    result = kk.reduce("sum", field, "--where", mask, "--weights", weights, "--slice", "...,::2")
    same(result, (field * mask * weights)[..., ::2].sum())


def test_an_expression_names_its_files(kk, field):
    np.save("model.npy", field)
    np.save("a=b.npy", field[0])
    result = kk.reduce("sum", "x=model.npy", "y=a=b.npy", "--expr", "(x - y) * (x - y)")
    same(result, ((field - field[0]) ** 2).sum())
    same(kk.reduce("sum", "model.npy", "--expr", "abs(x)"), abs(field).sum())


@pytest.mark.parametrize("dtype", ["int32", "int64", ">i4", "uint8"])
def test_the_four_forms_of_groups(kk, dtype):
    def ints(*values):
        return np.array(values, dtype)

    def sums(*groups):
        return kk.reduce("sum", np.array([1.0, 2, 4]), *groups).tolist()

    assert sums("--offsets", ints(0, 2, 2, 3)) == [3, 0, 4]
    assert sums("--offsets", ints(0, 1, 4), "--indices", ints(2, 0, 0, 1)) == [4, 4]
    assert sums("--starts", ints(1, 0), "--counts", ints(2, 1), "--indices", ints(2, 0, 1)) == [
        3,
        4,
    ]
    assert sums("--labels", ints(2, 0, 2)) == [2, 0, 5]


RMS = """// The root mean square, times p[0].
struct State { double squares; };
State init() { return {0}; }
void step(State& s, T x) { s.squares += double(x) * x; }
void merge(State& s, const State& other) { s.squares += other.squares; }
double finish(const State& s, Index n, const double* p) { return p[0] * sqrt(s.squares / n); }
"""


def test_a_reducer_is_one_kernel_however_an_editor_saved_it(cold, field):
    for encoding, newline in [("utf-8", "\n"), ("utf-8-sig", "\r\n")]:
        Path("rms.cpp").write_text(RMS, encoding=encoding, newline=newline)
        same(cold.reduce("rms.cpp", field, "--param", 2), 2 * np.sqrt((field**2).mean()))
    assert len(cold.events("compile")) == 2  # The kernel and its probe.


def test_a_reducer_is_not_run_without_the_parameters_that_it_reads(kk, field):
    Path("rms.cpp").write_text(RMS)
    assert b"takes 1 parameter, but got 0" in kk.run("reduce", "rms.cpp", field, status=2).stderr
    Path("rms.cpp").write_text(RMS.replace("p[0]", "p[0] * p [ 1 ] /* p[2] */"))
    message = kk.run("reduce", "rms.cpp", field, "--param", 1, status=2).stderr
    assert b"takes 2 parameters, but got 1" in message


def test_a_reducers_own_array_is_not_taken_for_its_parameters(kk):
    Path("own.cpp").write_text("double reduce(T* v, Index) { T p[2] = {v[1], 0}; return p[0]; }")
    same(kk.reduce("own.cpp", np.array([1.0, 7.0])), np.float64(7))


def test_a_reducer_of_gathered_values(kk):
    Path("last.cpp").write_text("/* No State. */ double reduce(T* v, Index n) { return v[n - 1]; }")
    result = kk.reduce("last.cpp", np.array([1, 7, np.nan]), "--skip-nan", "--result-type", "i16")
    same(result, np.int16(7))


def test_a_mistake_in_a_reducer_is_shown_at_its_own_line(kk, field):
    Path("rms.cpp").write_text(RMS.replace("double(x)", "doubel(x)"))
    message = kk.run("reduce", "rms.cpp", field, "--param", 1, status=1).stderr.decode()
    assert ":4:" in message
    assert "doubel" in message


def test_the_number_of_threads_does_not_change_a_bit(kk):
    values = np.random.default_rng(2).normal(size=1_000_000)
    assert_array_equal(*(kk.reduce("sum", values, "--threads", n) for n in (1, 2)))

"""What the functions accept and refuse. This file also runs on the oldest NumPy."""

import collections
import inspect
import pickle
import tracemalloc

import kernkeep as kk
import numpy as np
import pytest
from checks import assert_same

A = np.array([[1.0, 2.0, 3.0], [4.0, 6.0, 11.0]])
AxisError = getattr(np, "exceptions", np).AxisError


def test_positional_arguments_are_in_numpys_order():
    assert_same(kk.sum(A, 1, float, None, True, 10), np.sum(A, 1, float, None, True, 10))
    assert_same(kk.var(A, 0, None, None, 1, True), np.var(A, 0, None, None, 1, True))
    assert_same(kk.max(A, 1, None, True, 5), np.max(A, 1, None, True, 5))
    assert_same(kk.percentile(A, 50, 1), np.percentile(A, 50, 1))
    assert_same(kk.quantile(A, 1), np.float64(11))


def test_a_function_has_a_name_a_signature_and_help_and_pickles():
    assert kk.nanstd.__name__ == "nanstd"
    assert list(inspect.signature(kk.nanstd).parameters)[:5] == [
        "a",
        "axis",
        "dtype",
        "out",
        "ddof",
    ]
    assert "numpy.nanstd" in inspect.getdoc(kk.nanstd)
    assert pickle.loads(pickle.dumps(kk.nanstd)) is kk.nanstd


@pytest.mark.parametrize("values", [[[1, 2], [3, 4]], (1.5, 2), range(4), 7, [], bytearray(b"ab")])
def test_lists_scalars_and_buffers_are_converted(values):
    assert_same(kk.sum(values), np.sum(values))


def test_a_list_that_holds_itself_is_refused():
    endless = []
    endless += [endless, endless]
    with pytest.raises(ValueError, match="nested"):
        kk.sum(endless)


def test_dlpack_input_is_read_in_place():
    class Tensor:
        def __dlpack__(self, **keywords):
            return A.T.__dlpack__(**keywords)

        def __dlpack_device__(self):
            return A.__dlpack_device__()

    assert_same(kk.sum(Tensor(), axis=0), A.sum(axis=1))


def unaligned(count):
    return np.ndarray(count, float, np.zeros(8 * count + 1, np.uint8), 1)


@pytest.mark.parametrize(
    "make",
    [np.zeros, unaligned, lambda n: np.zeros(n, ">f8"), lambda n: np.zeros(2 * n)[::-2]],
    ids=["plain", "unaligned", "byte-swapped", "strided"],
)
@pytest.mark.parametrize(
    "keywords", [{}, {"dtype": np.float32, "threads": 1}], ids=["direct", "cast"]
)
def test_no_array_is_copied(make, keywords):
    a = make(1_000_000)
    a[...] = 1
    a.flags.writeable = False
    tracemalloc.start()
    try:
        assert kk.sum(a, **keywords) == a.size
        assert tracemalloc.get_traced_memory()[1] < a.size / 10
    finally:
        tracemalloc.stop()


def test_a_memory_map_is_read_and_written(tmp_path):
    np.save(tmp_path / "a.npy", A)
    out = np.memmap(tmp_path / "out", float, "w+", shape=3)
    assert kk.sum(np.load(tmp_path / "a.npy", mmap_mode="r"), axis=0, out=out) is out
    assert out.tolist() == [5, 8, 14]


def test_a_masked_array_is_refused_where_its_mask_would_be_lost():
    masked = np.ma.array([1, 0, 1], mask=[0, 1, 0])

    class Variable:
        def __array__(self, dtype=None, copy=None):
            return masked

    class Foreign(np.ndarray):
        mask = masked.mask

    for call in (
        lambda: kk.sum(masked.data.view(Foreign)),
        lambda: kk.sum(collections.deque([masked])),
        lambda: kk.sum([[masked], [masked]]),
        lambda: kk.sum([1, np.ma.masked]),
        lambda: kk.sum([Variable()]),
        lambda: kk.sum(A, axis=0, out=masked),
        lambda: kk.expression("x", x=masked),
        lambda: kk.Groups.from_labels(masked),
    ):
        with pytest.raises(TypeError, match="masked array"):
            call()
    assert kk.mean(masked.data, where=~np.ma.getmaskarray(masked)) == masked.mean()


@pytest.mark.parametrize(
    ("op", "a", "keywords"),
    [
        ("sum", A, {"axis": 2}),
        ("sum", A, {"axis": (0, -3)}),
        ("sum", A, {"axis": (0, -2)}),
        ("sum", A, {"axis": 1.0}),
        ("sum", A, {"axis": True}),
        ("sum", A, {"ddof": 1}),
        ("mean", A, {"q": 0.5}),
        ("median", A, {"parameters": ()}),
        ("sum", A, {"where": np.ones(3)}),
        ("sum", A, {"where": [True, False]}),
        ("sum", A, {"axis": 0, "out": np.zeros(2)}),
        ("sum", A, {"axis": 0, "out": [0, 0, 0]}),
        ("sum", A, {"axis": 0, "out": np.broadcast_to(0.0, 3)}),
        ("sum", A, {"dtype": "nonsense"}),
        ("sum", [[1], [1, 2]], {}),
        ("mean", np.array(["a"]), {}),
        ("min", np.zeros((0, 2)), {"axis": 0}),
        ("argmax", np.zeros(0), {}),
        ("nanargmin", np.array([np.nan]), {}),
        ("nanmean", A, {"dtype": int}),
        ("ptp", np.array([True]), {}),
        ("quantile", A, {"q": 1.5}),
        ("quantile", A, {"q": np.nan}),
        ("percentile", A, {"q": [-1]}),
        ("percentile", A, {"q": 50, "method": "nonsense"}),
        ("percentile", A, {}),
    ],
)
def test_a_mistake_raises_what_numpy_raises(op, a, keywords):
    with pytest.raises((ValueError, TypeError)) as theirs:
        getattr(np, op)(a, **keywords)
    expected = next(t for t in (AxisError, ValueError, TypeError) if isinstance(theirs.value, t))
    with pytest.raises(expected):
        getattr(kk, op)(a, **keywords)


@pytest.mark.parametrize("dtype", [complex, np.longdouble, object, "U1", "i4,i4"])
def test_an_unsupported_type_is_named(dtype):
    with pytest.raises(TypeError, match="kernkeep takes bool") as error:
        kk.max(np.zeros(2, dtype))
    assert str(np.dtype(dtype)) in str(error.value)


@pytest.mark.parametrize(
    ("op", "a", "dtype"),
    [
        ("sum", np.array([100, 100, 100]), np.int8),
        ("sum", np.array([0.5, 0.0]), bool),
        ("prod", np.array([2.9, 3.9]), np.uint16),
        ("mean", np.array([1, 2, 4]), np.int32),
        ("nansum", np.array([np.nan, 0.0]), bool),
        ("nanprod", np.array([np.nan, 3.0]), np.int64),
        ("std", np.array([1, 3]), np.float32),
    ],
)
def test_dtype_is_that_of_the_values_and_the_result(op, a, dtype):
    assert_same(getattr(kk, op)(a, dtype=dtype), getattr(np, op)(a, dtype=dtype))


@pytest.mark.parametrize("dtype", [np.int32, np.float32, ">f8"])
def test_out_may_have_another_type(dtype):
    assert kk.sum(A, axis=1, out=np.zeros(2, dtype)).tolist() == [6, 21]


def test_a_wider_out_gets_the_precision_of_its_type():
    assert kk.sum(np.array([2**24, 1], np.float32), out=np.zeros(())) == 2**24 + 1
    assert kk.sum(np.full(4, 2**62), out=np.zeros((), np.float32)) == 2.0**64


def test_out_may_overlap_the_input():
    a = A.copy()
    assert kk.sum(a, axis=0, out=a[1, ::-1]).tolist() == [5, 8, 14]


def test_initial_stands_in_for_no_values():
    assert_same(kk.min(np.zeros((0, 2)), axis=0, initial=7), np.array([7.0, 7.0]))
    assert_same(kk.sum(np.zeros(0), initial=10**30), np.float64(1e30))
    big = np.uint64(2**64 - 1)
    assert_same(kk.min(np.ones(2, np.uint64), where=[False, False], initial=big), big)


def test_q_may_have_any_shape():
    q = np.array([[0, 0.25], [0.5, 1]])
    assert_same(kk.quantile(A, q, axis=1, keepdims=True), np.quantile(A, q, axis=1, keepdims=True))
    assert_same(kk.quantile(A, q, out=np.zeros((2, 2))), np.quantile(A, q))


@pytest.mark.parametrize(
    ("op", "q", "dtype"),
    [
        ("quantile", 0.5, np.float32),
        ("quantile", [0, 1], np.float32),
        ("quantile", np.float16(0.5), np.float32),
        ("quantile", np.float64(0.5), np.float64),
        ("percentile", [0, 50], np.float64),
    ],
)
def test_q_takes_part_in_type_promotion_as_in_numpy_2(op, q, dtype):
    assert getattr(kk, op)(np.ones(2, np.float32), q).dtype == dtype


def test_q_gives_a_quantile_the_same_type_in_a_list_as_alone():
    a, q = np.arange(5, dtype=np.float32), [0.1, 0.9]
    median, quantiles = kk.reduce(a, ["median", "quantile"], q=q)
    assert_same(median, kk.median(a))
    assert_same(quantiles, kk.quantile(a, q))


def test_a_fill_is_left_out_for_a_result_that_cannot_hold_it():
    assert kk.reduce([1.0, np.nan], ["nanmean", "count"], fill=np.nan) == (1, 1)


def test_a_variance_may_be_taken_about_a_given_centre():
    assert_same(kk.var(A, axis=1, mean=[[0], [1]], correction=1), np.array([7.0, 67.0]))
    assert_same(kk.nanstd([3.0, np.nan, -3.0], mean=0), np.float64(3))
    single = np.array([1, 3], np.float32)
    assert_same(kk.var(single, mean=1.0), np.float32(2))
    assert_same(kk.var(single, mean=np.ones(1)), np.float64(2))
    assert kk.var(single, mean=1.0, out=np.zeros((), int)) == 2
    for centre in (np.zeros((2, 1, 3)), A):
        with pytest.raises(ValueError, match="broadcast"):
            kk.var(A[:1], mean=centre)
    with pytest.raises(ValueError, match="only one"):
        kk.var(A, ddof=1, correction=1)


def test_weights_give_numpys_average():
    assert_same(kk.mean(A, axis=1, weights=[1, 0, 3]), np.average(A, axis=1, weights=[1, 0, 3]))


def test_min_count_and_fill_mark_thin_results():
    a = np.array([[1, np.nan], [2, 3]])
    assert_same(kk.nansum(a, axis=1, min_count=2), np.array([np.nan, 5]))
    assert_same(kk.nansum(a, axis=1, min_count=2, fill=np.float32(-1)), np.array([-1.0, 5]))


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"threads": -1}, ValueError, "threads"),
        ({"min_count": 2**70}, ValueError, "min_count"),
        ({"fill": "x"}, TypeError, "fill"),
        ({"initial": [1, 2]}, TypeError, "initial"),
        ({"initial": 1, "fill": 0}, TypeError, "initial"),
        ({"groups": [0, 1]}, TypeError, "Groups"),
        ({"groups": kk.Reducer("x")}, TypeError, "Groups"),
        ({"runtime": "fast"}, TypeError, "Runtime"),
        ({"dtype": complex}, TypeError, "complex"),
        ({"axis": 2**70}, AxisError, "out of bounds"),
    ],
)
def test_a_bad_keyword_is_named(keywords, error, message):
    with pytest.raises(error, match=message):
        kk.sum(A, **keywords)


@pytest.mark.parametrize(
    ("initial", "exception"), [(-1, OverflowError), (np.inf, OverflowError), (np.nan, ValueError)]
)
def test_an_initial_that_the_result_cannot_hold_raises_what_numpy_does(initial, exception):
    with pytest.raises(exception, match="does not fit uint8"):
        kk.max(np.uint8([1]), initial=initial)

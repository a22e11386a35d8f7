"""How the extension takes calls, and treats the objects in them. This file also runs under ASan."""

import inspect
import itertools
import pydoc
import sys
import weakref

import kernkeep as kk
import numpy as np
import pytest
from checks import assert_same

A = np.array([[1.0, 2.0, 3.0], [4.0, 6.0, 11.0]])
GROUPS = kk.Groups([0, 2, 3])
OURS = "weights=None, min_count=0, fill=None, threads=0, runtime=None)"


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("prod", "a, axis=None, dtype=None, out=None, keepdims=False, initial=None, where=True, *"),
        ("nanmean", "a, axis=None, dtype=None, out=None, keepdims=False, *, where=True"),
        (
            "nanmax",
            "a, axis=None, out=None, keepdims=False, initial=None, where=True, *, dtype=None",
        ),
        ("count", "a, axis=None, out=None, keepdims=False, *, dtype=None, where=True"),
        ("nanlast", "a, axis=None, out=None, keepdims=False, *, dtype=None, where=True"),
        (
            "median",
            "a, axis=None, out=None, overwrite_input=False, keepdims=False, *, "
            "dtype=None, where=True",
        ),
        (
            "std",
            "a, axis=None, dtype=None, out=None, ddof=0, keepdims=False, *, where=True, "
            "mean=None, correction=None",
        ),
        (
            "percentile",
            "a, q, axis=None, out=None, overwrite_input=False, method='linear', keepdims=False, "
            "*, dtype=None, where=True",
        ),
        (
            "reduce",
            "a, op, axis=None, *, dtype=None, out=None, keepdims=False, where=True, initial=None, "
            "ddof=0, q=None, method='linear', parameters=()",
        ),
    ],
)
def test_a_function_and_its_method_show_their_real_signatures(name, start):
    function, method = getattr(kk, name), getattr(GROUPS, name)
    assert str(inspect.signature(function)) == f"({start}, groups=None, windows=None, {OURS}"
    assert str(inspect.signature(method)) == f"({start}, {OURS}"
    assert f"{name}({start}" in " ".join(pydoc.plaintext.document(function).split())
    assert "\naxis : int or tuple of int, optional\n    One axis or several" in inspect.getdoc(
        method
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kk.quantile(A), r"quantile\(\) is missing its argument 'q'"),
        (lambda: kk.sum(axis=0), r"sum\(\) is missing its argument 'a'"),
        (lambda: kk.count(A, 0, None, False, True), r"count\(\) takes from 1 to 4 positional"),
        (lambda: kk.mean(A, None, axis=0), r"mean\(\) got multiple values for argument 'axis'"),
        (lambda: kk.max(A, ddof=1), r"max\(\) got an unexpected keyword argument 'ddof'"),
        (lambda: GROUPS.sum(A, groups=GROUPS), r"Groups.sum\(\) got an unexpected keyword"),
        (lambda: kk.Groups.sum(), r"Groups.sum\(\) must be called on a Groups"),
        (lambda: kk.Groups.sum(A, A), "groups must be a kernkeep.Groups, not ndarray"),
    ],
)
def test_a_wrong_call_is_told_by_its_public_name(call, message):
    with pytest.raises(TypeError, match=f"^{message}"):
        call()


def test_a_keyword_may_be_put_together_at_run_time():
    assert_same(kk.sum(**{"a": A, "".join(["ax", "is"]): 1}), A.sum(1))


@pytest.mark.parametrize("function", [kk.sum, kk.var, kk.median, GROUPS.sum])
def test_none_and_numpys_no_value_mean_the_default(function):
    want = function(A)
    for name in list(inspect.signature(function).parameters)[1:]:
        assert_same(function(A, **{name: np._NoValue}), want)
        if name != "where":
            assert_same(function(A, **{name: None}), want)


def outcome(function, *arguments, **keywords):
    try:
        result = function(*arguments, **keywords)
    except (TypeError, ValueError) as error:
        return type(error), str(error)
    return type(result), result.dtype, result.shape, result.tobytes()


@pytest.mark.parametrize("op", ["sum", "var", "percentile"])
def test_a_function_and_reduce_agree_on_good_and_bad_arguments(op):
    named = {
        "axis": [0, None, -3, 2**70, (1, 0), (), (0, -2), (0, 1.0), True, np.array([1]), [0] * 65],
        "q": [50, np.nan, [[10], [20]], "x", 10**30],
        "keepdims": [True, 1, A],
        "dtype": [float, ">f8", "nonsense", complex],
        "ddof": [1, 0.5, np.nan, 2**63],
        "initial": [np.uint8(2), -(2**70), A],
        "min_count": [np.int8(3), -1, 0.5],
        "groups": [GROUPS, kk.Groups([0, 9]), kk.Runtime()],
        "runtime": [GROUPS],
    }
    function = getattr(kk, op)
    taken = inspect.signature(function).parameters
    required = {"q": 25} if "q" in taken else {}
    choices = [(name, value) for name in named.keys() & taken for value in named[name]]
    for pair in itertools.combinations_with_replacement(choices, 2):
        keywords = required | dict(pair)
        assert outcome(function, A, **keywords) == outcome(kk.reduce, A, op, **keywords), keywords


def test_calls_neither_keep_nor_drop_references():
    a, mask, out, q, axes = A.copy(), A > 2, np.zeros(3), np.array([0.5]), [0]
    held = [a, mask, out, q, axes, a.dtype, GROUPS, GROUPS._native, np.float64]

    def work():
        kk.sum(a)
        kk.sum(a, axes, float, out, where=mask)
        kk.reduce(a, ["quantile", "sum"], q=q)
        GROUPS.sum(a)
        kk.sum(kk.expression("x * x", x=a))
        with pytest.raises(ValueError, match="shape"):
            kk.sum(a, 1, out=out)

    work()
    before = list(map(sys.getrefcount, held))
    for _ in range(50):
        work()
    assert np.abs(np.subtract(list(map(sys.getrefcount, held)), before)).max() < 10


@pytest.mark.parametrize("name", ["sum", "argmax", "median"])
def test_a_call_that_resembles_the_last_gets_its_own_result(name):
    square = np.random.default_rng(1).integers(0, 99, (4, 4)).astype(float)
    arrays = [square, square[::-1].copy(), square.T, square[:2], square[0]]
    arrays += [square.astype(np.int64), square.astype(">f8"), square.copy()]
    calls = [(), (0,), (-1,), {"axis": 0}, {"keepdims": True}, {"axis": -1, "keepdims": True}]
    calls += [{"axis": None}, {"keepdims": 0}]
    pairs = list(itertools.product(arrays, calls))
    for a, rest in [*pairs, *sorted(pairs, key=lambda pair: calls.index(pair[1]))]:
        given, keywords = ((), rest) if isinstance(rest, dict) else (rest, {})
        want = getattr(np, name)(a, *given, **keywords)
        results = [getattr(kk, name)(a, *given, **keywords) for _ in range(4)]
        for result in results:
            assert_same(result, want)
        assert not np.shares_memory(*results[-2:])


def test_a_repeated_call_sees_changes_keeps_no_array_and_still_refuses():
    axis = np.array(0)
    for _ in range(3):
        assert_same(kk.sum(A, axis), A.sum(0))
    axis[()] = 1
    assert_same(kk.sum(A, axis), A.sum(1))

    a = np.array([1.0, np.nan, 3.0])
    assert [kk.nanargmax(a) for _ in range(3)] == [2, 2, 2]
    gone, a = weakref.ref(a), a[::-1].copy()
    assert gone() is None
    assert kk.nanargmax(a) == 0
    a[:] = np.nan
    with pytest.raises(ValueError, match="no values"):
        kk.nanargmax(a)


def test_an_argument_may_reduce_and_change_its_list_while_it_is_read():
    class Axis:
        def __index__(self):
            axes.clear()
            return int(kk.sum(np.zeros(3)))

    axes = [Axis(), Axis(), Axis()]
    assert_same(kk.sum(A, axes), A.sum(0))


def test_pieces_outlive_their_arguments_and_merge():
    def piece(rows):
        return kk._core.Call(a=rows.tolist(), op=["mean", "var", "argmax"], axis=0)

    states = [piece(A[i : i + 1]).partial(i) for i in range(2)]
    like = piece(A)
    mean, variance, index = like.finish(like.merge(states))
    assert_same(mean, A.mean(0))
    assert_same(variance, A.var(0))
    assert_same(index, A.argmax(0))

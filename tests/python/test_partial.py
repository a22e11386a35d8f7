"""States of pieces merge to the results of the whole."""

import pickle

import kernkeep as kk
import numpy as np
import pytest


def test_blocks_merge_in_any_order_to_the_results_of_the_whole():
    whole = np.random.default_rng(3).integers(0, 5, (3, 5, 6)).astype(float)
    operations = ["argmax", "last", "sum"]
    parts = [
        kk.Partial(whole[:, i:j, k:m], operations, (1, 2), offsets=(0, i, k), shape=whole.shape)
        for i, j, k, m in [(2, 5, 0, 6), (0, 2, 4, 6), (0, 0, 0, 0), (0, 2, 0, 4)]
    ]
    sent = pickle.loads(pickle.dumps([part.states for part in parts]))
    argmax, last, total = parts[0].finish(parts[0].merge(sent))
    flat = whole.reshape(3, -1)
    np.testing.assert_array_equal(argmax, flat.argmax(1), strict=True)
    np.testing.assert_array_equal(last, flat[:, -1], strict=True)
    np.testing.assert_array_equal(total, flat.sum(1), strict=True)


def test_one_operation_over_all_axes_gives_a_scalar_and_takes_initial_once():
    left, right = kk.Partial([1.0, 2], "sum", initial=10), kk.Partial([[4.0]], "sum", initial=10)
    total = left.finish(left.merge([left.states, right.states]))
    assert (type(total), total) == (np.float64, 17)


def test_what_cannot_be_done_in_pieces_is_refused():
    with pytest.raises(ValueError, match="not mergeable"):
        kk.Partial([1.0], "median")
    with pytest.raises(ValueError, match="nanlast of a piece needs the piece's offsets"):
        kk.Partial([1.0], ["sum", "nanlast"])
    with pytest.raises(ValueError, match="outside the whole"):
        kk.Partial([1.0], "sum", offsets=3, shape=3)
    with pytest.raises(ValueError, match=r"below 2\*\*63"):
        kk.Partial([1.0], "sum", offsets=0, shape=2**63)
    with pytest.raises(TypeError, match="mask as where"):
        kk.Partial(np.ma.array([1.0]), "sum")
    part = kk.Partial([1.0], "sum")
    with pytest.raises(TypeError, match="uint8"):
        part.finish([1.0])
    with pytest.raises(ValueError, match="a state of sum of float64"):
        part.merge([part.states, part.states[:-1]])
    with pytest.raises(TypeError, match="Dask"):
        kk.Partial(pytest.importorskip("dask.array").ones(3), "sum")


def test_weights_that_a_square_piece_would_read_otherwise_are_refused():
    weights = np.array([[1.0, 2], [3, 10]])
    with pytest.raises(ValueError, match="two ways"):
        kk.Partial(np.ones((2, 2, 2)), "mean", (0, 1), weights=weights)
    with pytest.raises(ValueError, match="two ways"):
        kk.Partial(np.ones((2, 2)), "mean", 0, weights=weights[0])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (([1.0], "max"), ([1], "max")),
        (([1.0], "min"), ([1.0], "max")),
        (
            (kk.expression("x - y", x=[1.0], y=[2.0]), "sum"),
            (kk.expression("y - x", x=[1.0], y=[2.0]), "sum"),
        ),
    ],
    ids=["types", "operations", "expressions"],
)
def test_states_of_another_kind_are_refused(one, other):
    mine, theirs = kk.Partial(*one), kk.Partial(*other)
    with pytest.raises(ValueError, match="expected a state of"):
        mine.merge([mine.states, theirs.states])
    with pytest.raises(ValueError, match="expected a state of"):
        mine.finish(theirs.states)


@pytest.mark.parametrize("width", [1, 256])
def test_a_piece_may_have_no_groups(width):
    part = kk.Partial(np.ones((2, width)), "sum", 0, groups=kk.Groups.from_labels([-1, -1], 0))
    assert part.finish(part.merge([part.states, part.states])).shape == (0, width)

import pickle

import kernkeep as kk
import numpy as np
import pytest
from checks import assert_same
from conftest import FULL, ROOT
from hypothesis import example, given
from hypothesis import strategies as st

LISTS = [[4, 0], [], [1, 2, 1]]
KINDS = {
    "lists": (kk.Groups([0, 2, 2, 5], np.array([4, 0, 1, 2, 1], np.uint8)), LISTS),
    "starts": (kk.Groups.from_starts([1, 2, 1, 3, 4, 0], [4, 0, 0], [2, 0, 3]), LISTS),
    "segments": (kk.Groups([1, 3, 3, 5]), [[1, 2], [], [3, 4]]),
    "labels": (kk.Groups.from_labels([2, 0, -1, 2, -1], count=4), [[1], [], [0, 3], []]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_constructor_and_its_pickle_give_the_listed_groups(kind):
    made, lists = KINDS[kind]
    a = 2.0 ** np.arange(5)
    for groups in (made, pickle.loads(pickle.dumps(made))):
        assert [groups.members(g).tolist() for g in range(len(groups))] == lists
        assert groups.extent == 5
        assert groups.sum(a).tolist() == [a[members].sum() for members in lists]


def test_groups_from_labels_fit_one_length_also_after_pickling():
    with pytest.raises(ValueError, match="6"):
        pickle.loads(pickle.dumps(KINDS["labels"][0])).sum(np.zeros(6))


def test_the_arguments_are_copied():
    offsets = np.array([0, 1, 3])
    groups = kk.Groups(offsets)
    offsets[1] = 2
    assert groups.sum([1.0, 2.0, 4.0]).tolist() == [1, 6]
    assert pickle.loads(pickle.dumps(groups)).sum([1.0, 2.0, 4.0]).tolist() == [1, 6]


def test_every_function_is_a_method():
    for name in kk.__all__:
        if type(getattr(kk, name)) is type(kk.sum):
            assert getattr(kk.Groups, name).__name__ == name


@pytest.mark.parametrize(
    ("op", "keywords"), [("nanstd", {"ddof": 1}), ("max", {}), ("percentile", {"q": [10, 90]})]
)
@example(lists=[], axis=0)
@example(lists=[[], [3, 4], []], axis=1)
@given(
    lists=st.lists(st.lists(st.integers(0, 19), max_size=30), max_size=20),
    axis=st.sampled_from([0, 1, -1]),
)
def test_a_method_gives_numpys_result_for_each_group(op, keywords, lists, axis):
    a = np.random.default_rng(0).normal(size=(20, 20))
    groups = kk.Groups(np.cumsum([0, *map(len, lists)]), [i for members in lists for i in members])
    want = np.full((*np.shape(keywords.get("q", 0)), len(lists), 20), np.nan)
    for group, members in enumerate(lists):
        if len(members) > keywords.get("ddof", 0):
            want[..., group, :] = getattr(np, op)(a.take(members, axis), axis=axis, **keywords)
    want = want if axis == 0 else want.swapaxes(-1, -2)
    assert_same(getattr(groups, op)(a, axis=axis, **keywords), want, atol=1e-13)


@pytest.mark.parametrize(
    "domain", [kk, kk.Groups([0, 2]), kk.Windows(2)], ids=["axes", "groups", "windows"]
)
@pytest.mark.parametrize("name", ["median", *["max"] * FULL])
def test_every_function_takes_the_dtype_that_reduce_does(domain, name):
    a = np.array([0.1, 0.2])
    assert_same(getattr(domain, name)(a, dtype="f4"), domain.reduce(a.astype("f4"), name))


def test_an_empty_group_gives_the_identity_nan_fill_or_an_error():
    groups = kk.Groups([0, 2, 2, 3])
    assert_same(groups.sum([1, 2, 3]), np.array([3, 0, 3]))
    assert_same(groups.mean([1, 2, 3]), np.array([1.5, np.nan, 3]))
    assert_same(groups.min([1, 2, 3], fill=-1), np.array([1, -1, 3]))
    with pytest.raises(ValueError, match="group 1"):
        groups.min([1, 2, 3])


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: kk.Groups([0, 2, 1]), ValueError, "offsets"),
        (lambda: kk.Groups([0, 1], [-1]), ValueError, "indices"),
        (lambda: kk.Groups([0, 1], [0.5]), (TypeError, ValueError), "indices"),
        (lambda: kk.Groups.from_starts([0], [0], [2]), ValueError, "counts|starts"),
        (lambda: kk.Groups.from_labels([3], count=2), ValueError, "labels"),
        (lambda: kk.Groups([0, 1]).members(1), IndexError, "no group 1"),
        (lambda: kk.Groups([0, 3]).sum([1.0]), ValueError, "1"),
    ],
)
def test_bad_groups_are_refused(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_labels_that_are_no_numbers_are_told_by_name():
    with pytest.raises(TypeError, match="labels must be integers, not <U1"):
        kk.Groups.from_labels(["a", "b"])


def test_empty_lists_make_empty_groups():
    assert kk.Groups([0, 0], []).sum([1.0]).tolist() == [0]
    assert len(kk.Groups.from_labels([])) == 0


def test_ocean_neighbourhood_means_match_numpy():
    folder = ROOT.parent / "shared/data/ocean"
    if not folder.is_dir():
        pytest.skip(f"{folder} is absent")
    field, offsets, indices = (
        np.load(folder / f"{name}.npy") for name in ("temperature", "offsets", "indices")
    )
    counts = np.diff(offsets)
    want = np.add.reduceat(field[:, indices], offsets[:-1], axis=1) / counts
    assert_same(kk.Groups.from_starts(indices, offsets[:-1], counts).mean(field), want, atol=1e-12)

"""Groups from labels and weights for entries, against pandas and NumPy, in memory and on Dask."""

import math
import pickle

import kernkeep as kk
import numpy as np
import pytest
from checks import assert_same
from conftest import FULL, ROOT, full_only
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

RNG = np.random.default_rng(0)
FIELD = RNG.integers(0, 20, (50, 7, 9)).astype(float)
REGIONS = RNG.integers(-1, 4, (7, 9))
FUSED = ["mean", "var", "argmax"]


@pytest.fixture
def da():
    return pytest.importorskip("dask.array")


def test_latitude_bands_of_the_ocean_match_pandas():
    pd = pytest.importorskip("pandas")
    ocean = ROOT.parent / "shared/data/ocean"
    if not ocean.is_dir():
        pytest.skip("the ocean data is not in ../shared/data")
    values, band = np.load(ocean / "temperature_nan.npy"), np.load(ocean / "band.npy")
    by_band = pd.DataFrame(values.T.astype(float)).groupby(band)
    names = ["mean", "std", "sum", "max", "first", "median", "count"]
    ops = [name if name == "count" else f"nan{name}" for name in names]
    groups = kk.Groups.from_labels(band)
    for level in (slice(None), 3):
        results = kk.reduce(values[level], ops, groups=groups, ddof=1)
        for name, result in zip(names, results, strict=True):
            expected = getattr(by_band, name)().to_numpy().T[level]
            assert_allclose(result[..., np.unique(band)], expected, rtol=2e-7, err_msg=name)


def test_a_region_mask_groups_the_last_axes_or_those_given():
    groups = pickle.loads(pickle.dumps(kk.Groups.from_labels(REGIONS)))
    weights = np.arange(1.0, 8)[:, None]
    spread = np.broadcast_to(weights, REGIONS.shape)
    inside = [region == REGIONS for region in range(4)]
    means = np.array([np.average(FIELD[:, each], 1, spread[each]) for each in inside])
    assert_allclose(groups.mean(FIELD, weights=weights), means.T)

    medians = np.array([np.median(FIELD[:, each], 1) for each in inside])
    moved = FIELD.transpose(1, 0, 2)
    assert_same(groups.median(moved, (0, 2)), medians)
    assert groups.median(moved, (0, 2), keepdims=True).shape == (4, 50, 1)
    assert_same(groups.members(2), np.flatnonzero(REGIONS == 2))
    with pytest.raises(ValueError, match=r"labels has shape \(7, 9\)"):
        groups.mean(moved)


def test_labels_with_more_axes_than_the_array_are_told_by_their_shape():
    with pytest.raises(ValueError, match=r"labels has shape \(1, 2\), which does not match"):
        kk.Groups.from_labels([[0, 1]]).sum([1.0, 2])


def test_a_result_has_the_same_bits_alone_and_in_a_list_of_large_states():
    rng = np.random.default_rng(1)
    values = np.where(rng.random(9000) < 0.1, np.nan, rng.normal(1e3, 1, 9000))
    labels = rng.choice([0, 1, 2, 17, -1], 9000, p=[0.7, 0.1, 0.1, 0.05, 0.05])
    labels[4000:4300] = 2
    groups = kk.Groups.from_labels(labels)
    deviations, _, exact = kk.reduce(values, ["nanstd", "max", "exact_nansum"], groups=groups)
    assert_same(deviations, groups.nanstd(values))
    kept = [values[(labels == label) & ~np.isnan(values)] for label in range(18)]
    assert exact.tolist() == list(map(math.fsum, kept))


def test_entry_weights_are_a_sparse_product_also_after_pickling():
    indices, weights = np.array([8, -1, 0, 0, 3]), np.array([2, 9, 0.5, 0.25, 1], np.float32)
    groups = kk.Groups.from_starts(indices, [2, 0, 0], [3, 0, 1]).weighted(weights)
    matrix = np.zeros((9, 3))
    matrix[[0, 3, 8], [0, 0, 2]] = 0.75, 1, 2
    for each in (groups, pickle.loads(pickle.dumps(groups))):
        assert_same(each.sum(FIELD.astype(np.float32)), (FIELD @ matrix).astype(np.float32))


def assert_as_in_memory(lazy_field, groups, ops=FUSED, **keywords):
    lazy = kk.reduce(lazy_field, ops, groups=groups, fill=-1, **keywords)
    eager = kk.reduce(FIELD, ops, groups=groups, fill=-1, **keywords)
    for got, want in zip(lazy, eager, strict=True):
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        assert_same(got.compute(scheduler="synchronous"), want, rtol=1e-13)
    return lazy


@pytest.mark.parametrize(
    ("labels", "count", "by_ranges"),
    [
        (np.arange(50) // 4 % 3, 3, False),
        (np.where(np.arange(50) % 9 == 0, -1, np.arange(50) * 3 // 4), 50, True),
        (np.arange(50) * 17 % 40, 41, False),
        (np.full(50, -1), 2, False),
    ],
    ids=["cycling", "advancing", "scattered", "none"],
)
def test_dask_matches_memory_for_uneven_chunks(da, labels, count, by_ranges):
    lazy_field = da.from_array(FIELD, chunks=((7, 0, 1, 13, 9, 5, 15), (4, 3), 9))
    groups = kk.Groups.from_labels(labels, count)
    assert_as_in_memory(lazy_field, groups, axis=0)
    mean, _ = assert_as_in_memory(lazy_field, groups, ["mean", "last"], axis=0)
    assert (mean.numblocks[0] > 1) == by_ranges


@pytest.mark.parametrize("ops", [FUSED, ["mean"], ["median"]])
def test_dask_takes_a_region_mask(da, ops):
    lazy_field = da.from_array(FIELD, chunks=(30, (1, 4, 2), (5, 4)))
    groups = kk.Groups.from_labels(REGIONS, 5)
    assert_as_in_memory(lazy_field, groups, ops)
    assert_as_in_memory(lazy_field, groups, ops, where=FIELD > 3, keepdims=True)


def test_dask_takes_entry_weights_and_no_groups_at_all(da):
    lazy_field = da.from_array(FIELD, chunks=(30, 7, 4))
    assert_as_in_memory(lazy_field, kk.Groups([0, 2, 3], [8, 0, 1]).weighted([3, 1, 2]), ["sum"])
    assert_as_in_memory(lazy_field, kk.Groups.from_labels(np.full(9, -1)))


def test_dask_takes_a_block_with_no_label(da):
    sums = kk.Groups.from_labels([0, 0, -1, -1]).sum(da.from_array(np.ones((4, 256)), (2, 256)), 0)
    assert_same(sums.compute(), np.full((1, 256), 2.0))


@pytest.mark.parametrize("width", [1, 15, 17, 255, 256, 1030] if FULL else [1, 17, 256])
@example(blocks=[[-1, -1], [], [-1]], spare=0)
@example(blocks=[[-1, -1], [2, 0], [-1, -1]], spare=2)
@given(
    blocks=st.lists(st.lists(st.integers(-1, 5), max_size=5), min_size=1, max_size=6).filter(any),
    spare=st.integers(0, 2),
)
def test_any_labels_give_numpys_results_fused_and_alone_and_on_dask(width, blocks, spare):
    da = pytest.importorskip("dask.array")
    labels = np.array([label for block in blocks for label in block])
    groups = kk.Groups.from_labels(labels, labels.max() + 1 + spare)
    a = np.random.default_rng(0).normal(size=(len(labels), width))
    lazy = da.from_array(a, (tuple(map(len, blocks)), width))
    in_memory = groups.reduce(a, FUSED, 0, fill=-1)
    on_dask = da.compute(*groups.reduce(lazy, FUSED, 0, fill=-1), scheduler="synchronous")
    for name, fused, chunked in zip(FUSED, in_memory, on_dask, strict=True):
        want = np.full((len(groups), width), -1, fused.dtype)
        for label in set(labels) - {-1}:
            (rows,) = np.nonzero(labels == label)
            result = getattr(np, name)(a[rows], 0)
            want[label] = rows[result] if name == "argmax" else result
        assert_same(fused, want, atol=1e-14)
        assert_same(chunked, want, atol=1e-14)
        assert_same(groups.reduce(a, name, 0, fill=-1), fused)


def test_no_task_on_dask_holds_the_labelled_axis(da):
    from dask.callbacks import Callback

    sizes = []

    def note(key, result, *_):
        sizes.append(getattr(result, "size", 0))

    mean = kk.Groups.from_labels(np.arange(400) % 2).mean(da.ones((400, 30), chunks=(20, 30)), 0)
    with Callback(posttask=note):
        result = mean.compute(scheduler="synchronous", optimize_graph=False)
    assert_same(result, np.ones((2, 30)))
    assert max(sizes) == 20 * 30


@pytest.mark.parametrize("op", ["mean", "median", "argmax"])
@pytest.mark.parametrize(
    "labels",
    [np.arange(1460) % 365, np.arange(1460) * 12 // 365],
    ids=["days of the year", "months"],
)
def test_dask_holds_few_chunks_for_labels_that_lie_in_few(da, labels, op):
    from dask.callbacks import Callback

    rng = np.random.default_rng(2)
    a, keep = rng.random((1460, 20)), np.ones((1, 20), bool)
    groups = kk.Groups.from_labels(labels)
    lazy = da.from_array(a, (30, 20), inline_array=True).map_blocks(np.copy)
    held = []

    def count_chunks(key, result, graph, state, *_):
        held.append(
            sum(getattr(value, "shape", ()) == (30, 20) for value in state["cache"].values())
        )

    result = groups.reduce(lazy, op, 0, where=keep)
    with Callback(posttask=count_chunks):
        assert_same(result.compute(scheduler="synchronous"), groups.reduce(a, op, 0), rtol=1e-14)
    assert max(result.chunks[0]) < 30
    assert 0 < max(held) <= 12  # Of 49: three for each year.


@pytest.mark.parametrize("axis", [0, 1])
def test_dask_holds_few_states_for_labels_that_return_often(da, axis, monkeypatch):
    from dask.callbacks import Callback
    from dask.sizeof import sizeof

    monkeypatch.setattr("kernkeep._dask.tree.BYTES_IN_A_STRIP", 1)  # As for large chunks.
    a = np.moveaxis(np.random.default_rng(3).random((3650, 300)), 0, axis)
    groups = kk.Groups.from_labels(np.arange(3650) * 12 // 365 % 12)
    held = []

    def weigh_states(key, result, graph, state, *_):
        held.append(sum(sizeof(each) for each in state["cache"].values() if type(each) is dict))

    lazy = groups.mean(da.from_array(a, {axis: 30, 1 - axis: -1}), axis)
    with Callback(posttask=weigh_states):
        assert_same(lazy.compute(scheduler="synchronous"), groups.mean(a, axis), rtol=1e-14)
    whole = kk.Partial(a, "mean", axis, groups=groups).states.nbytes
    assert whole <= max(held) < 3.5 * whole


def test_dask_makes_no_task_for_labels_that_do_not_occur(da):
    labels = np.arange(40) // 2 * 1000
    lazy = kk.Groups.from_labels(labels).sum(da.ones(40, chunks=4))
    assert lazy.numblocks == (10,)
    assert_same(lazy.compute(), np.bincount(labels).astype(float))


def test_dask_masks_the_groups_of_a_range_that_have_no_rows(da):
    values = np.ma.array(np.arange(12), mask=np.arange(12) == 5)
    groups = kk.Groups.from_labels([0, 0, 1, 1, -1, 2, 7, 7, 8, 8, 9, 9], 12)
    for op in ("argmax", "sum"):
        lazy = groups.reduce(da.from_array(values, 2), op)
        assert lazy.numblocks[0] > 1
        assert lazy.compute().tolist() == groups.reduce(values, op).tolist()


@full_only
def test_dasks_query_planning_may_be_on(host, da):
    host.env["KERNKEEP_CACHE_DIR"] = host.env["KERNKEEP_TEST_KERNELS"]
    host.env["DASK_ARRAY__QUERY_PLANNING"] = "True"
    host.run("""
        import dask.array as da, numpy as np, kernkeep as kk
        assert da.array_expr_enabled()
        a = np.random.default_rng(0).random((60, 8))
        for labels in (np.arange(60) % 3, np.arange(60) // 2):
            groups = kk.Groups.from_labels(labels)
            lazy = groups.mean(da.from_array(a, chunks=(7, 8)), 0)
            np.testing.assert_allclose(lazy.compute(), groups.mean(a, 0), rtol=1e-13)
    """)


def test_dask_takes_an_empty_first_block_and_an_absent_label():
    lazy = pytest.importorskip("dask.array").from_array(np.ones((2, 2)), chunks=((0, 2), (2,)))
    assert kk.Groups.from_labels([0, 0], 2).sum(lazy).compute().tolist() == [[2, 0], [2, 0]]

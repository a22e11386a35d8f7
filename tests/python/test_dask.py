"""Dask and xarray."""

import pickle
import shutil

import kernkeep as kk
import numpy as np
import pytest
from checks import assert_same
from conftest import ROOT, full_only

da = pytest.importorskip("dask.array")
xr = pytest.importorskip("xarray")

A = np.random.default_rng(0).integers(0, 20, (9, 20)).astype(float)
LAZY = da.from_array(A, chunks=((4, 0, 1, 4), (3, 3, 3, 3, 3, 5)))
FUSED = ["mean", "var", "argmax"]


def computed(lazy):
    """The result, which must be as the lazy array said."""
    assert isinstance(lazy, da.Array)
    result = lazy.compute(scheduler="synchronous")
    assert (result.dtype, result.shape) == (lazy.dtype, lazy.shape)
    return result[()]


@pytest.mark.parametrize("axis", [None, 0, -1, (1, 0), ()])
@pytest.mark.parametrize("keepdims", [False, True])
def test_merged_states_give_the_eager_results(axis, keepdims):
    keywords = {"axis": axis, "keepdims": keepdims}
    lazy = kk.reduce(LAZY, FUSED, **keywords)
    for got, want in zip(lazy, kk.reduce(A, FUSED, **keywords), strict=True):
        assert_same(computed(got), want, rtol=1e-14)


def test_a_variance_keeps_its_digits_across_chunks():
    values = da.from_array(1e9 + np.array([4.0, 7, 13, 16]), chunks=1)
    assert computed(kk.reduce(values, FUSED, ddof=1)[1]) == 30


def test_an_expression_a_mask_and_weights_may_each_be_lazy_or_not():
    differences = kk.expression("x - y", x=LAZY, y=A[0])
    weights = da.arange(20.0, chunks=7)
    lazy = kk.sum(differences, axis=1, where=LAZY > 5, weights=weights, initial=100)
    assert_same(computed(lazy), ((A - A[0]) * np.arange(20)).sum(1, where=A > 5, initial=100))


def test_chunks_of_unknown_size_are_reduced():
    assert computed(kk.mean(LAZY[0][LAZY[0] > 5])) == pytest.approx(A[0][A[0] > 5].mean())


def unknown(array):
    """Its rows that start with more than 5, in chunks of unknown size."""
    return array[np.asarray(A[:, 0] > 5) if array is A else LAZY[:, 0] > 5]


@pytest.mark.parametrize(
    "call",
    [
        lambda f: kk.mean(f, weights=f),
        lambda f: kk.mean(f, 0, weights=f[:, 1]),
        lambda f: kk.mean(f, 1, weights=A[0]),
        lambda f: kk.mean(f, weights=unknown(A)),
        lambda f: kk.quantile(f, [0.2, 0.5]),
        lambda f: kk.quantile(f, 0.5, 1),
        lambda f: kk.reduce(f, FUSED, 0)[2],
        lambda f: kk.Groups([0, 2, 4]).mean(f, 0),
    ],
)
def test_chunks_of_unknown_size_take_weights_order_statistics_indices_and_groups(call):
    got = call(unknown(LAZY)).compute(scheduler="synchronous")
    assert_same(got[()], call(unknown(A)), rtol=1e-14)


def test_chunks_of_unknown_size_that_differ_are_not_broadcast():
    values = da.from_array(np.arange(6.0), chunks=3)
    lazy = kk.mean(values[values != 0], weights=values[(values == 1) | (values == 4)])
    with pytest.raises(ValueError, match="chunks differ"):
        lazy.compute(scheduler="synchronous")


def test_the_first_and_last_values_are_found_across_chunks():
    gappy = np.where(A < 12, np.nan, A)
    gappy[4] = 0
    first, last = kk.reduce(da.from_array(gappy, LAZY.chunks), ["nanfirst", "last"], 0)
    assert computed(first).tolist() == [column[~np.isnan(column)][0] for column in gappy.T]
    assert_same(computed(last), gappy[-1])


def test_a_variance_about_a_centre_is_lazy():
    assert_same(computed(kk.std(LAZY, 0, mean=A[0], ddof=1)), kk.std(A, 0, mean=A[0], ddof=1))


def test_a_graph_keeps_its_own_copy_of_q():
    q = [0.0]
    lazy = kk.quantile(LAZY, q)
    q[0] = 1.0
    assert computed(lazy) == A.min()


def test_gathering_an_axis_shrinks_the_chunks_of_the_others():
    lazy = kk.quantile(da.zeros((10_000, 100_000), chunks=(100, -1)), 0.5, axis=0)
    assert max(lazy.chunks[0]) * 10_000 * 8 <= 2**28


def test_dasks_query_planning_may_be_on(host):
    host.env["KERNKEEP_CACHE_DIR"] = host.env["KERNKEEP_TEST_KERNELS"]
    host.env["DASK_ARRAY__QUERY_PLANNING"] = "True"
    host.run("""
        import dask.array as da, numpy as np, kernkeep as kk
        assert da.array_expr_enabled()
        a = np.random.default_rng(0).random((6, 20))
        for call in (
            lambda x: kk.mean(x),
            lambda x: kk.mean(x[0, 0]),
            lambda x: kk.mean(x, 0, keepdims=True)[0, 3:9],
            lambda x: kk.mean(x, 0, weights=x[:, 0]),
            lambda x: kk.mean(x, 1, weights=a[0]),
            lambda x: kk.reduce(x, ["mean", "var", "argmax"])[2],
            lambda x: kk.quantile(x, [0.1, 0.9], 1),
            lambda x: kk.Groups([0, 2, 5]).mean(x, 0),
            lambda x: kk.std(x, 0, mean=a[0]),
            lambda x: kk.Windows().sum(x),
            lambda x: kk.Windows(3).sum(x),
        ):
            lazy = call(da.from_array(a, chunks=(4, 1)))
            assert lazy.shape == call(a).shape
            np.testing.assert_allclose(lazy.compute(), call(a), rtol=1e-13)
    """)


def test_no_values_give_nan():
    assert_same(computed(kk.mean(LAZY[:0], axis=0)), np.full(20, np.nan))


@pytest.mark.parametrize("q", [0.5, [0.1, 0.9], [[0.0, 0.5, 1.0]]])
@pytest.mark.parametrize("axis", [0, None])
def test_order_statistics_gather_their_axes(q, axis):
    assert_same(computed(kk.quantile(LAZY, q, axis)), np.quantile(A, q, axis), rtol=1e-14)


@pytest.mark.parametrize("axis", [0, None])
def test_groups_gather_their_axis(axis):
    groups = kk.Groups([0, 2, 2, 5], [8, 0, 1, 2, 7])
    assert_same(computed(groups.mean(LAZY, axis)), groups.mean(A, axis))


def test_a_graph_holds_its_groups_once():
    graph = kk.Groups([0, 50_000], np.arange(50_000) % 20).mean(LAZY).dask
    assert sum(len(pickle.dumps(task)) > 50_000 for task in dict(graph).values()) == 1


def test_a_block_of_another_type_than_its_array_is_converted_or_refused():
    def claiming_float64(dtype):
        return LAZY.map_blocks(lambda block: block.astype(dtype), meta=A[:0, :0])

    assert_same(computed(kk.mean(claiming_float64(np.int16))), A.mean(), rtol=1e-14)
    with pytest.raises(TypeError, match="block of complex128"):
        computed(kk.mean(claiming_float64(complex)))


def test_graphs_are_named_by_what_they_compute():
    def name(offsets):
        return kk.Groups(offsets).mean(LAZY).name

    assert name([0, 2]) == name([0, 2]) != name([0, 3])
    assert kk.reduce(LAZY, FUSED)[1].name != kk.reduce(LAZY, FUSED, ddof=1)[1].name


def test_mistakes_are_found_before_any_block_is_computed():
    def explode(block):
        raise AssertionError

    never = LAZY.map_blocks(explode, meta=A[:0, :0])
    assert kk.mean(never, axis=0).shape == (20,)
    with pytest.raises(ValueError, match="axis"):
        kk.mean(never, axis=2)
    with pytest.raises(TypeError, match="out"):
        kk.mean(never, out=np.zeros(()))
    with pytest.raises(TypeError, match="masked"):
        kk.expression("x", x=da.ma.masked_greater(never, 5))


CLUSTER = """
        def cluster():
            from distributed import Client
            any_port = "127.0.0.1:0"
            return Client(n_workers=2, threads_per_worker=2, host="127.0.0.1",
                          dashboard_address=any_port, worker_dashboard_address=any_port,
                          scheduler_kwargs={"dashboard": False}, local_directory="dask")
"""


def test_an_added_bundle_travels_with_a_graph_to_the_workers(host):
    host.env["KERNKEEP_NO_COMPILE"] = "1"
    program = """
        import os, sys
        import dask.array as da, kernkeep as kk

        if __name__ == "__main__":
            with cluster() as client:
                here = os.getcwd()
                os.chdir(os.path.dirname(sys.argv[1]))
                kk.add_bundle(os.path.basename(sys.argv[1]))
                os.chdir(here)
                print(kk.mean(da.arange(100.0, chunks=10)).compute())
                assert sum(stats.hits for stats in client.run(kk.stats).values()) > 0
    """
    assert host.run(CLUSTER + program, ROOT / "tests/bundle/pinned/fixture.kkb") == "49.5"


@full_only
def test_a_worker_does_without_a_bundle_that_it_cannot_reach(host):
    host.env["KERNKEEP_CACHE_DIR"] = host.env["KERNKEEP_TEST_KERNELS"]
    shutil.copy(ROOT / "tests/bundle/pinned/fixture.kkb", host.folder)
    host.run("""
        import os, pickle, dask.array as da, kernkeep as kk
        kk.add_bundle("fixture.kkb")
        with open("graph", "wb") as file:
            pickle.dump(kk.mean(da.arange(100.0, chunks=10)), file)
        os.remove("fixture.kkb")
    """)
    assert host.run("import pickle; print(pickle.load(open('graph', 'rb')).compute())") == "49.5"


@pytest.mark.parametrize("scheduler", ["threads", pytest.param("distributed", marks=full_only)])
def test_twelve_chunks_compile_each_kernel_once_while_the_graph_is_built(host, scheduler):
    program = """
        import contextlib, os, sys
        import dask.array as da, numpy as np, kernkeep as kk

        if __name__ == "__main__":
            a = np.random.default_rng(0).random((300, 400))
            with cluster() if sys.argv[1] == "distributed" else contextlib.nullcontext() as client:
                chunks = da.from_array(a, chunks=100)
                assert chunks.npartitions == 12
                lazy = kk.sum(chunks, axis=1)
                print(kk.stats().compiles)
                np.testing.assert_allclose(lazy.compute(), a.sum(axis=1), rtol=1e-13)
                if client:
                    assert sum(stats.hits for stats in client.run(kk.stats).values()) > 0
    """
    while_building = int(host.run(CLUSTER + program, scheduler))
    keys = host.compiled_keys()
    assert len(keys) == while_building == 1


@pytest.mark.parametrize(
    ("keywords", "shapes"),
    [
        ({"axis": 0}, 1),
        ({"axis": 1}, 2),  # The last chunk has short rows.
        ({"groups": kk.Groups(np.arange(0, 601, 3), np.arange(600)[::-1])}, 1),
    ],
    ids=["columns", "rows", "groups"],
)
def test_a_graph_prepares_only_the_kernels_that_will_run(keywords, shapes):
    runtime = kk.Runtime()

    def kernels():
        return runtime.stats().compiles + runtime.stats().hits

    a = np.random.default_rng(0).random((80, 600))
    chunks = da.from_array(a, chunks=(40, 290)).map_blocks(np.ascontiguousarray)
    lazy = kk.mean(chunks, runtime=runtime, **keywords)
    assert kernels() == shapes
    result = lazy.compute()
    assert kernels() == shapes
    np.testing.assert_allclose(result, kk.mean(a, **keywords), rtol=1e-14)


def test_tasks_start_no_threads(host):
    host.env["KERNKEEP_PATH"] = host.env["KERNKEEP_TEST_KERNELS"]
    host.run("""
        import os, dask.array as da, kernkeep as kk
        lazy = kk.mean(da.ones(8_000_000, chunks=4_000_000))
        before = len(os.listdir("/proc/self/task"))
        assert lazy.compute(scheduler="synchronous") == 1
        assert len(os.listdir("/proc/self/task")) == before
    """)


@pytest.mark.parametrize("data", [A, LAZY], ids=["numpy", "dask"])
def test_xarray_reduces_by_dimension_names(data):
    field = xr.DataArray(data, dims=["level", "node"])
    for dim in ("level", ["level", "node"], None):
        reduced = field.reduce(kk.mean, dim)
        assert (reduced.chunks is None) == (data is A)
        xr.testing.assert_allclose(reduced, field.mean(dim))


@pytest.mark.parametrize(("data", "dask"), [(A, "forbidden"), (LAZY, "allowed")])
def test_xarray_applies_groups_along_a_core_dimension(data, dask):
    smoothed = xr.apply_ufunc(
        kk.Groups([0, 4, 9]).mean,
        xr.DataArray(data, dims=["level", "node"]),
        input_core_dims=[["level"]],
        output_core_dims=[["layer"]],
        dask=dask,
    )
    assert smoothed.dims == ("node", "layer")
    np.testing.assert_allclose(smoothed, np.c_[A[:4].mean(0), A[4:].mean(0)])


def test_weights_line_up_with_a_reduced_axis_of_unknown_length():
    a = da.from_array(np.arange(1.0, 10).reshape(3, 3), chunks=2)
    weights = da.from_array(np.array([1.0, 2, 5]), chunks=2)
    for values, given in ((a[a[:, 0] > 0], [1, 2, 5]), (a, weights[weights > 0])):
        assert_same(kk.mean(values, axis=0, weights=given).compute(), np.array([5.5, 6.5, 7.5]))


def test_a_list_that_reads_the_values_in_two_ways_goes_by_whole_rows():
    values = da.from_array(np.array([1.5, np.nan, 2.5]), chunks=2)
    assert da.compute(*kk.reduce(values, ["nansum", "argmax"], dtype="i8")) == (3, 2)


def test_an_attribute_of_a_data_array_is_no_mask():
    values = np.arange(4.0)
    assert kk.sum(xr.DataArray(values, dims="x", attrs={"mask": values > 1})) == 6

"""Output of the FESOM2 ocean model, from the test files of UXarray, with NumPy as the oracle."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

NINE = [
    ("mean", {}),
    ("sum", {}),
    ("min", {}),
    ("max", {}),
    ("ptp", {}),
    ("var", {"ddof": 1}),
    ("std", {}),
    ("median", {}),
    ("percentile", {"q": 90}),
    ("quantile", {"q": 0.25}),
]


def options(keywords):
    return [f"--{name}={value}" for name, value in keywords.items()]


def neighbours(ocean):
    return ["--offsets", ocean / "offsets.npy", "--indices", ocean / "indices.npy"]


def over_neighbours(ocean, function, values, **keywords):
    offsets, indices = np.load(ocean / "offsets.npy"), np.load(ocean / "indices.npy")
    sizes = np.diff(offsets)
    result = np.empty((len(values), len(sizes)))
    for size in np.unique(sizes):
        (nodes,) = np.nonzero(sizes == size)
        members = indices[offsets[nodes, None] + np.arange(size)]
        result[:, nodes] = function(values[:, members], axis=-1, **keywords)
    return result


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, for a node that stands alone.
@pytest.mark.parametrize(("name", "keywords"), NINE)
def test_neighbourhoods_match_numpy(kk, ocean, name, keywords):
    file = ocean / "temperature.npy"
    result = kk.reduce(name, file, *neighbours(ocean), *options(keywords))
    expected = over_neighbours(ocean, getattr(np, name), np.load(file), **keywords)
    assert_allclose(result, expected, rtol=1e-12, atol=1e-13)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(("name", "keywords"), NINE)
def test_each_axis_matches_numpy(kk, ocean, name, keywords, axis):
    file = ocean / "temperature.npy"
    result = kk.reduce(name, file, "--axis", axis, *options(keywords))
    expected = getattr(np, name)(np.load(file), axis=axis, **keywords)
    assert_allclose(result, expected, rtol=1e-12, atol=1e-13)


def test_the_first_node_has_its_known_statistics(kk, ocean):
    results = kk.reduce("count", ocean / "temperature.npy", *neighbours(ocean))
    assert results[0, 0] == 159
    results = kk.reduce("mean,median,std", ocean / "temperature.npy", *neighbours(ocean))
    known = [-1.614987432341556, -1.6131955379859964, 0.020531925282265957]
    assert_allclose(results[:, 0, 0], known, rtol=1e-13)


@pytest.mark.parametrize("name", ["nanmean", "nanstd", "nanmax"])
def test_the_sea_floor_is_skipped(kk, ocean, name):
    file = ocean / "temperature_nan.npy"
    result = kk.reduce(name, file, *neighbours(ocean))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        expected = over_neighbours(ocean, getattr(np, name), np.load(file).astype(float))
    assert result.dtype == np.float32
    assert_allclose(result, expected, rtol=1e-7, atol=1e-12)


def test_latitude_bands_are_weighted_by_area(kk, ocean):
    files = [ocean / f"{name}.npy" for name in ("temperature", "band", "area")]
    result = kk.reduce("mean", files[0], "--labels", files[1], "--weights", files[2])
    values, band, area = map(np.load, files)
    assert np.isnan(result[:, 0]).all()
    for b in range(1, 18):
        expected = np.average(values[:, band == b], axis=1, weights=area[band == b])
        assert_allclose(result[:, b], expected, rtol=1e-12, atol=1e-13)

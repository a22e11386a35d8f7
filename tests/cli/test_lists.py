"""Several operations in one call, each with options of its own."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

GAPS = np.array([[np.nan, 1, 2, 6, np.nan], [np.nan] * 5])


def results(kk, operations, *arguments, **options):
    names = [f"{i}.npy" for i in range(operations.count(",") + 1)]
    kk.run("reduce", operations, *arguments, *(f"--output={name}" for name in names), **options)
    return [np.load(name) for name in names]


def test_a_fill_is_for_the_results_that_it_fits(kk):
    mean, count = results(kk, "nanmean,count", GAPS, "--axis", 1, "--fill", "nan")
    assert_array_equal(mean, [3, np.nan])
    assert count.tolist() == [3, 0]


def test_own_options_take_the_place_of_the_lists(kk, field):
    typed = "std,std:ddof=2,quantile:q=0.1:q=0.9,percentile"
    expected = [field.std(ddof=1), field.std(ddof=2), np.quantile(field, [0.1, 0.9])]
    found = results(kk, typed, field, "--ddof", 1, "--q", 30)
    for result, value in zip(found, [*expected, np.percentile(field, 30)], strict=True):
        assert_allclose(result, value, strict=True)


def test_quantiles_of_one_list_have_methods_of_their_own(kk, field):
    found = results(kk, "quantile:method=weibull,quantile:method=lower,quantile", field, "--q", 0.3)
    for result, method in zip(found, ["weibull", "lower", "linear"], strict=True):
        assert_allclose(result, np.quantile(field, 0.3, method=method), rtol=1e-14, strict=True)


def test_printed_results_are_labelled_as_typed(kk):
    text = kk.text("reduce", "nanmean:fill=-1,count:min_count=4:fill=-9", GAPS, "--axis", 1)
    assert text == "nanmean:fill=-1: [3.0, -1.0]\ncount:min_count=4:fill=-9: [-9, -9]\n"


def test_a_file_has_parameters_of_its_own_and_may_have_a_colon_in_its_name(kk):
    source = "double reduce(T* v, Index, const double* p) { return p[0] * v[0] + p[1]; }"
    Path("a:b=c.cpp").write_text(source)
    found = results(kk, "a:b=c.cpp,a:b=c.cpp:param=2:param=1", np.array([5.0]), "--param", "1,0")
    assert found == [5, 11]
    assert "but got 1" in kk.refusal("reduce", "a:b=c.cpp:param=2", np.array([5.0]), status=2)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("std:dof=1", "did you mean 'ddof'"),
        ("std:1", "NAME=VALUE"),
        ("std:ddof=x", "expected a number"),
        ("std:ddof=1:ddof=2", "twice"),
        ("mean:ddof=1", "mean takes no ddof"),
        ("median:q=0.5", "median takes no q"),
        ("sum:param=1", "sum takes no param"),
        ("quantile:q=90", "90"),
        ("quantile:q=0.1,0.9", "q=0.1:q=0.9"),
    ],
)
def test_a_mistake_is_named(kk, typed, cause):
    assert cause in kk.refusal("reduce", typed, GAPS, status=2)


def test_first_and_last_from_the_command_and_from_a_manifest(kk):
    Path("k.toml").write_text(
        "[[reduction]]\nops = [['first', 'last', 'nanfirst', 'nanlast']]\ndtypes = 'f64'"
    )
    kk.run("precompile", "k.toml", "-o", "app.kkb")
    env = {"KERNKEEP_CACHE_DIR": "off", "KERNKEEP_NO_COMPILE": "1", "KERNKEEP_PATH": "app.kkb"}
    values = np.array([[np.nan, 1, 2, 6], [3, 4, 5, np.nan]])
    found = kk.reduce("first,last,nanfirst,nanlast", values, "--axis", 1, env=env)
    assert_array_equal(found, [[np.nan, 3], [6, np.nan], [1, 3], [6, 5]])
    assert {"first", "nanlast", "ptp"} <= set(kk.text("reduce", "--help").split())

"""Wrong usage gives status 2, and files that do not fit it status 1: each with one line."""

import os
import shlex

import numpy as np
import pytest

FILES = {
    "a": np.ones((2, 3)),
    "empty": np.ones(0),
    "offsets": np.array([0, 1, 2]),
    "falling": np.array([0, 2, 1]),
    "indices": np.array([0, 1]),
    "far": np.array([0, 77]),
    "negative": np.array([0, -5]),
    "reals": np.array([0.0, 1.0]),
}


@pytest.fixture(autouse=True)
def _files(_own_directory):
    for name, array in FILES.items():
        np.save(name, array)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "subcommand is required"),
        ("redcue sum a.npy", "reduce"),
        ("reduce sum", "FILE is required"),
        ("reduce meen a.npy", "mean"),
        ("reduce a.npy sum", "the operation comes first"),
        ("reduce sum a.npy --axes 0", "--axes"),
        ("reduce sum a.npy --axis 0 1", "a list takes commas"),
        ("reduce sum a.npy --axis x", "--axis: expected a 64-bit integer"),
        ("reduce sum a.npy --axis 0,,1", "no empty item"),
        ("reduce sum a.npy --slice ::0", "a step other than 0"),
        ("reduce sum a.npy --as complex64", "complex64"),
        ("reduce sum a.npy --threads -1", "--threads"),
        ("reduce std a.npy --ddof 1,5", "--ddof: expected a number"),
        ("reduce percentile a.npy", "q"),
        ("reduce quantile a.npy --q 90", "90"),
        ("reduce sum a.npy --indices indices.npy", "groups come from"),
        ("reduce sum a.npy --skip-nan", "nanmean"),
        ("reduce sum - --weights -", "only one file"),
        ("reduce sum a.npy -o a.npz", ".npz"),
        ("reduce min,max a.npy -o b.npy -o ./b.npy", "twice"),
        ("prune --max-size lots", "--max-size"),
        ("prune --max-files 0", "--all"),
        ("prune --older-than 30", "30d"),
        ("prune --older-than 6M", "30d"),
        ("verify --repair --read-only", "do not go together"),
    ],
)
def test_wrong_usage(kk, typed, cause):
    assert cause in kk.refusal(*shlex.split(typed), status=2)


@pytest.mark.parametrize(
    ("typed", "file", "cause"),
    [
        ("sum a.npy --axis 2", "a.npy", "axis 2"),
        ("sum a.npy --axis 0,-2", "a.npy", "axis"),
        ("sum a.npy --slice 0,0,0", "a.npy", "too many indices"),
        ("sum a.npy --slice 9", "a.npy", "9"),
        ("min empty.npy", "empty.npy", "min"),
        ("sum a.npy --offsets falling.npy --indices indices.npy", "falling.npy", "offsets"),
        ("sum a.npy --offsets offsets.npy --indices far.npy", "far.npy", "77"),
        ("sum a.npy --offsets offsets.npy --indices negative.npy", "negative.npy", "-5"),
        ("sum a.npy --offsets far.npy", "far.npy", "7"),
        ("sum a.npy --offsets reals.npy", "reals.npy", "float64"),
        ("sum a.npy --labels indices.npy", "indices.npy", "3"),
        ("sum a.npy --weights reals.npy", "reals.npy", "broadcast"),
        ("sum a.npy --where a.npy", "a.npy", "bool"),
    ],
)
def test_files_that_do_not_fit(kk, typed, file, cause):
    line = kk.refusal("reduce", *shlex.split(typed), "-o", "out.npy")
    assert line.startswith(f"{file}: ")
    assert cause in line
    assert not os.path.exists("out.npy")


def test_a_bad_variable_is_named(kk):
    assert "KERNKEEP_THREADS" in kk.refusal("reduce", "sum", "a.npy", env={"KERNKEEP_THREADS": "x"})


def test_help_and_version_need_no_cache(cold):
    overview = cold.text("--help")
    for name in ("reduce", "ls", "stats", "verify", "prune", "doctor"):
        assert name in overview
        assert f"kernkeep {name}" in cold.text(name, "--help")
    assert cold.text("--version").startswith("kernkeep ")
    assert not cold.cache.exists()


@pytest.mark.parametrize(("code", "name"), [("i8", "int"), ("U8", "uint")])
@pytest.mark.parametrize("option", ["--as", "--result-type"])
def test_a_type_that_could_count_bits_or_bytes_is_refused(kk, option, code, name):
    message = kk.refusal("reduce", "sum", np.array([1000, 2000, 3000]), option, code, status=2)
    assert f"write {name}8 or {name}64" in message

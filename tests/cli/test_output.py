"""Printing results, and writing them without harm to what is there."""

import ast
import os
import resource
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

ELEMENTS = ("--axis", "()")


def test_results_are_printed_as_python_lists(kk):
    values = np.array([[1.0, 2], [3, 4.5]])
    assert kk.text("reduce", "sum", values) == "10.5\n"
    assert kk.text("reduce", "min,max", values, "--axis", 0) == "min: [1.0, 2.0]\nmax: [3.0, 4.5]\n"
    assert kk.text("reduce", "max", values, *ELEMENTS) == "[[1.0, 2.0],\n [3.0, 4.5]]\n"
    assert kk.text("reduce", "any", values) == "True\n"
    odd = np.array([np.nan, -np.inf, -0.0])
    assert kk.text("reduce", "max", odd, *ELEMENTS) == "[nan, -inf, -0.0]\n"


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i8", "u8"])
def test_printed_numbers_read_back_exactly(kk, dtype):
    values = np.frombuffer(np.random.default_rng(3).bytes(16000), dtype)
    values = values[np.isfinite(values)]
    printed = ast.literal_eval(kk.text("reduce", "max", values, *ELEMENTS, "--all"))
    assert_array_equal(np.array(printed, dtype), values)


def test_a_large_result_is_shortened_and_says_so(kk):
    lines = kk.text("reduce", "max", np.arange(2000), *ELEMENTS).splitlines()
    assert lines[0] == "[0, 1, 2, ..., 1997, 1998, 1999]"
    assert "--all" in lines[1]


def test_the_output_may_be_the_input_and_keeps_its_mode_and_links(kk, field):
    np.save("a.npy", field)
    os.chmod("a.npy", 0o640)
    os.symlink("a.npy", "link.npy")
    kk.run("reduce", "max", "a.npy", "-o", "link.npy")
    assert np.load("a.npy") == field.max()
    assert Path("link.npy").is_symlink()
    assert os.stat("a.npy").st_mode & 0o777 == 0o640


def test_a_failed_write_leaves_the_old_file_and_no_other(kk):
    np.save("a.npy", np.ones(100_000))
    arguments = ("reduce", "max", "a.npy", *ELEMENTS, "-o", "out.npy")
    kk.run(*arguments)
    Path("out.npy").write_text("earlier")
    before = sorted(os.listdir())
    line = kk.refusal(
        *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000,) * 2)
    )
    assert line == "out.npy: cannot write: File too large"
    assert Path("out.npy").read_text() == "earlier"
    assert sorted(os.listdir()) == before


def test_no_output_is_replaced_unless_all_can_be(kk, field):
    Path("first.npy").write_text("earlier")
    line = kk.refusal("reduce", "min,max", field, "-o", "first.npy", "-o", "missing/second.npy")
    assert line == "missing/second.npy: cannot create: No such file or directory"
    assert Path("first.npy").read_text() == "earlier"


def test_a_full_standard_output_is_a_failure(kk, field):
    with open("/dev/full", "wb") as full:
        for output in ([], ["-o", "-"]):
            line = kk.refusal("reduce", "max", field, *output, stdout=full)
            assert line == "standard output: cannot write: No space left on device"

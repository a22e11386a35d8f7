"""What a caller reads: docstrings, types and messages."""

import importlib.util
import inspect
import os
import re
import subprocess
import sys

import kernkeep as kk
import numpy as np
import pytest
from conftest import FULL, ROOT

# The library makes these, so their constructors are not for callers.
RESULTS = (kk.Claim, kk.Expression, kk.Kernel, kk.Statistics)


def public_callables():
    for name in kk.__all__:
        value = getattr(kk, name)
        if not callable(value) or (inspect.isclass(value) and issubclass(value, Exception)):
            continue
        if value not in RESULTS:
            yield name, value
        if inspect.isclass(value) and value is not kk.Statistics:
            for member, method in inspect.getmembers(value, inspect.isroutine):
                if not member.startswith("_"):
                    yield f"{name}.{member}", method


def undocumented(function):
    """The parameters that the docstring does not give in NumPy's style."""
    section = (inspect.getdoc(function) or "").partition("Parameters\n----------\n")[2]
    lines = re.findall(r"^([\w*, ]+) : .+\n    \S", section, re.MULTILINE)
    given = {name.strip("* ") for line in lines for name in line.split(",")}
    return inspect.signature(function).parameters.keys() - given - {"self"}


def test_every_function_and_method_documents_each_of_its_parameters():
    callables = dict(public_callables())
    assert {"nanquantile", "Groups.sum", "Runtime", "Claim.put"} <= callables.keys()
    assert [name for name, function in callables.items() if not inspect.getdoc(function)] == []
    assert {name: left for name, f in callables.items() if (left := undocumented(f))} == {}


def test_the_stubs_are_those_that_the_table_gives():
    path = ROOT / "tools/write_stubs.py"
    spec = importlib.util.spec_from_file_location("write_stubs", path)
    writer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(writer)
    assert writer.STUBS.read_text() == writer.stubs(), f"run {path}"


TYPED = """\
import kernkeep as kk
import numpy as np
from numpy.typing import NDArray

a: NDArray[np.float32] = np.ones(3, np.float32)
groups = kk.Groups([0, 3])
reveal_type(kk.nanmax(a))
reveal_type(groups.argmax(a, axis=0))
reveal_type(kk.reduce(a, ["mean", kk.Reducer("")], runtime=kk.Runtime(), groups=groups))
kk.quantile(kk.expression("x", x=a), [0.5], 0, keepdims=True, min_count=2)
kk.max(a, ddof=1)
kk.quantile(a)
groups.mean(a, min_count="1")
"""


@pytest.mark.skipif(not FULL, reason="left to the full form: mypy is slow to read NumPy")
def test_mypy_knows_the_results_and_finds_wrong_calls(tmp_path):
    (tmp_path / "typed.py").write_text(TYPED)
    report = subprocess.run(
        [sys.executable, "-m", "mypy", "--config-file", ROOT / "mypy.ini", "typed.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": "", "MYPYPATH": str(ROOT / "runtime/bindings/python")},
        capture_output=True,
        text=True,
    ).stdout
    element, array, several = re.findall(r'Revealed type is "(.*)"', report)
    assert re.search("float32|_32Bit", element)
    assert re.search("ndarray.*(int64|_64Bit)", array)
    assert "tuple[Any, ...]" in several
    assert re.findall(r"typed.py:(\d+): error", report) == ["11", "12", "13"]


NO_CACHE = kk.Runtime(cache_dir="off", no_compile=True)
GOOD_CALLS = {
    "compile": {"source": "", "entry": "f", "runtime": NO_CACHE},
    "load": {"data": b"", "entry": "f"},
    "find": {"namespace": "n", "identity": "i", "runtime": NO_CACHE},
    "Reducer": {"source": "?"},
    "Runtime": {},
    "Groups": {"offsets": [0, 1]},
    "Groups.from_labels": {"labels": [0]},
    "quantile": {"a": [1.0], "q": 0.5, "runtime": NO_CACHE},
    "var": {"a": np.ma.array([1.0], mask=[1]), "runtime": NO_CACHE},
    "reduce": {"a": np.zeros(1, "M8[s]"), "op": "min", "runtime": NO_CACHE},
}
INTERNAL = re.compile(r"incompatible function|\b_[a-z]\w+|\w\(\) (missing|got|takes)|std::")


@pytest.mark.parametrize("name", GOOD_CALLS)
def test_no_message_for_a_bad_argument_shows_an_internal_name(name):
    function = dict(public_callables())[name]
    messages = set()
    for parameter in inspect.signature(function).parameters:
        for bad in (object(), 1.5, "\ud800", b"\xff", [1], {1: 2}, {"x": "\ud800"}):
            try:
                function(**GOOD_CALLS[name] | {parameter: bad})
            except (TypeError, ValueError, OSError, kk.Error) as error:
                messages.add(str(error))
    assert messages
    assert [message for message in messages if INTERNAL.search(message)] == []


def test_a_formula_that_is_no_text_is_told_by_its_name():
    with pytest.raises(TypeError, match="formula must be a str, not int"):
        kk.expression(3, x=[1])


def test_the_example_of_the_readme_runs():
    (block,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    names = {}
    exec(block, names)
    np.testing.assert_allclose(names["std"], names["field"].std(1))


def test_the_examples_of_the_manual_run():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    names = {}
    exec("\n".join(blocks), names)
    assert names["f"](2) == 8
    np.testing.assert_allclose(names["mean"], names["a"].mean(1))

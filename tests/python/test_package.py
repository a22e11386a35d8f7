"""The package's structure: its imports, its stubs, and the names that pickles hold."""

import ast
import graphlib
import pickle
import re
from pathlib import Path

import kernkeep as kk
import pytest
from conftest import ROOT

SOURCES = ROOT / "runtime/bindings/python"
MODULES = {path.stem: path for path in (SOURCES / "kernkeep").glob("*.py*")}


def imports_of(path):
    """The package's own modules that a file imports anywhere, for type checkers too."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = ".".join(filter(None, [node.level and "kernkeep", node.module]))
            names = [f"{base}.{alias.name}" for alias in node.names]
        else:
            continue
        for package, *rest in (name.split(".") for name in names):
            if package == "kernkeep":
                yield rest[0] if rest and rest[0] in MODULES else "__init__"


def test_no_modules_import_each_other_in_a_circle():
    graph = {name: set(imports_of(path)) for name, path in MODULES.items() if name != "py"}
    for path in SOURCES.glob("*.cpp"):
        graph["_core"].update(re.findall(r'imported\("kernkeep\.(\w+)"', path.read_text()))
    assert "_arrays" in graph["_core"]
    assert "_dask" in graph["_reduce"]
    graphlib.TopologicalSorter(graph).prepare()  # Raises CycleError.


def test_a_star_import_gives_the_public_names_alone():
    others = {"__version__", "add_bundle", "compile", "expression", "set_num_threads", "stats"}
    others |= {"Claim", "find", "get_or_claim", "get_or_create", "load", "precompile"}
    errors = {"CompileError", "Error", "NotCachedError"}
    classes = {"Expression", "Groups", "Kernel", "Reducer", "Runtime", "Statistics", "Windows"}
    classes |= {"Partial"}
    assert set(kk.__all__) == {*kk._core.__all__, *others, *errors, *classes}


@pytest.mark.parametrize("again", [False, True], ids=["as stored", "pickled again"])
def test_what_the_first_release_pickled_still_works(again):
    old = pickle.loads(Path(__file__).with_name("objects-0.1.0.pickle").read_bytes())
    if again:
        old = pickle.loads(pickle.dumps(old))
    a = [1.0, 2.0, 4.0]
    assert old["functions"] == [kk.nanstd, kk.reduce, kk.Groups.sum, kk.expression, kk.compile]
    assert [groups.sum(a).tolist() for groups in old["groups"]] == [[3, 4], [4, 1], [2, 5]]
    assert old["method"](a).tolist() == [3, 4]
    assert kk.sum(old["expression"]) == 14
    assert kk.reduce(a, old["reducer"], runtime=old["runtime"]) == 4
    assert old["statistics"].hits == 2
    assert type(old["error"]) is kk.NotCachedError

"""The package's structure: its imports, its stubs, and the names that pickles hold."""

import ast
import graphlib
import pickle
import re
from importlib.util import resolve_name
from pathlib import Path

import kernkeep as kk
import pytest
from conftest import ROOT

SOURCES = ROOT / "runtime/bindings/python"
MODULES = {
    ".".join(path.relative_to(SOURCES).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (SOURCES / "kernkeep").rglob("*.py*")
    if path.suffix in (".py", ".pyi")
}


def imports_of(path):
    """The package's own modules that a file imports anywhere, for type checkers too."""
    package = ".".join(path.relative_to(SOURCES).parent.parts)
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in MODULES)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            if base in MODULES:
                names = (f"{base}.{alias.name}" for alias in node.names)
                yield from (name if name in MODULES else base for name in names)


def test_no_modules_import_each_other_in_a_circle():
    graph = {name: set(imports_of(path)) for name, path in MODULES.items()}
    for path in SOURCES.glob("*.cpp"):
        graph["kernkeep._core"].update(re.findall(r'imported\("([\w.]+)"', path.read_text()))
    assert "kernkeep._inputs.arrays" in graph["kernkeep._core"]
    assert "kernkeep._dask.graph" in graph["kernkeep._reduce"]
    graphlib.TopologicalSorter(graph).prepare()  # Raises CycleError.


def test_a_star_import_gives_the_public_names_alone():
    others = {"__version__", "add_bundle", "compile", "expression", "set_num_threads", "stats"}
    others |= {"Claim", "find", "get_or_claim", "get_or_create", "load", "precompile", "serve"}
    errors = {"CompileError", "Error", "NotCachedError"}
    classes = {"Expression", "Groups", "Kernel", "Reducer", "Runtime", "Statistics", "Windows"}
    classes |= {"Partial"}
    assert set(kk.__all__) == {*kk._core.__all__, *others, *errors, *classes}


@pytest.mark.parametrize("again", [False, True], ids=["as stored", "pickled again"])
@pytest.mark.parametrize("release", ["0.1.0", "c58e165"])
def test_what_a_release_pickled_still_works(release, again):
    old = pickle.loads(Path(__file__).with_name(f"objects-{release}.pickle").read_bytes())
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
    if release != "0.1.0":
        assert [windows.sum(a).tolist() for windows in old["windows"]] == [[3, 7, 6], [1, 3, 7]]
        assert old["window_method"](a).tolist() == [1, 2, 4]
        assert old["weighted"].sum(a).tolist() == [9]
        assert old["regions"].sum([a, a]).tolist() == [3, 7]
        assert old["store"] == [kk.find, kk.get_or_claim, kk.get_or_create, kk.load, kk.precompile]

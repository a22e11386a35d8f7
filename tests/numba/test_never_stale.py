"""Random programs: after a change to any one dependency, the result is that of an uncached run."""

import collections
import random
import re

import pytest
from conftest import FULL
from parts import PARTS

PARTS_IN_A_PROGRAM = 3


def programs():
    """Each round uses every part once."""
    for seed in range(6 if FULL else 1):
        names = random.Random(seed).sample(sorted(PARTS), len(PARTS))
        for start in range(0, len(names), PARTS_IN_A_PROGRAM):
            yield names[start : start + PARTS_IN_A_PROGRAM]


def write(project, names, knobs):
    """Spreads the parts over two files, and calls each through up to two other functions."""
    choose = random.Random(str(names))
    files = collections.defaultdict(str, config="", other_config="")
    files["lib"] = "import config, other_config\n"
    files["main"] = "import config, other_config, lib\n"
    calls = []
    for number, (name, knob) in enumerate(zip(names, knobs, strict=True)):
        text = re.sub(r"(?<=[A-Za-z])_\b", f"_{number}", PARTS[name]).replace("KNOB", str(knob))
        text, *others = re.split(r"^# (\w+)$", text, flags=re.MULTILINE)
        for other, definitions in zip(others[::2], others[1::2], strict=True):
            files[other] += definitions + "\n"
        callee = f"part_{number}"
        for depth in range(choose.randrange(3)):
            decorator = choose.choice(["njit", "njit(cache=True)", "register_jitable"])
            text += f"\n@{decorator}\ndef via_{number}_{depth}(x): return {callee}(x)"
            callee = f"via_{number}_{depth}"
        home = choose.choice(["main", "lib"])
        files[home] += text + "\n"
        calls.append(f"lib.{callee}(x)" if home == "lib" else f"{callee}(x)")
    # The first function leaves one of the second's callees compiled, or loaded.
    files["main"] += f"""
@njit
def first(x): return {choose.choice(calls)}
@njit
def second(x): return {", ".join(calls)},
first(5)
print(*second(5))
"""
    project.write(files.pop("main"), lib=files.pop("lib"))
    project.write(prelude="", **files)


@pytest.mark.parametrize("names", list(programs()), ids=", ".join)
def test_changing_any_one_dependency_gives_what_an_uncached_run_gives(project, names):
    knobs = [2] * len(names)
    write(project, names, knobs)
    original = project.run()
    assert not project.uncached()
    for position in range(len(names)):
        write(project, names, [*knobs[:position], 3, *knobs[position + 1 :]])
        assert project.run() == project.run_unserved() != original, names[position]
    write(project, names, knobs)
    project.events()
    assert project.run() == original
    assert project.compiled() == []

"""What is particular to kernkeep-cc and kernkeep-c++."""

import platform
import re
import shutil
from pathlib import Path

import pytest
from conftest import PROGRAMS, write

RELEASED = Path(__file__).with_name("released")

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")


def only_from(bundle):
    return {"KERNKEEP_CACHE_DIR": "off", "KERNKEEP_PATH": bundle, "KERNKEEP_NO_COMPILE": 1}


def test_it_answers_the_questions_of_tools_that_sniff_a_compiler(built_in):
    assert built_in.run(*built_in.cc, "--version").stdout.startswith("gcc-compatible ")
    assert re.match(r"12\.\d+\.\d+$", built_in.run(*built_in.cxx, "-dumpfullversion").stdout)


def test_a_link_to_it_needs_no_other_compiler(built_in):
    Path("links").mkdir()
    Path("links/g++").symlink_to(PROGRAMS / "kernkeep-c++")
    write({"f.c": 'int n = 42;\nextern "C" double answer() { return n; }'})
    built_in.run("g++", "-w", "-shared", "f.c", "-o", "f.so", env={"PATH": Path.cwd() / "links"})
    assert (built_in.call("f.so"), built_in.outcomes()) == (42, ["compile"])


@on_x86
def test_a_bundle_for_other_targets_is_right_or_names_what_it_lacks(built_in):
    write({"f.c": "#ifdef __SSE4_2__\n#define V 2\n#else\n#define V 1\n#endif\n"})
    write({"f.c": Path("f.c").read_text() + "double answer(void) { return V; }"})
    levels = {"x86-64": 1, "x86-64-v2": 2}
    precompile = ["precompile", "--from-cache", built_in.cache, "-o", "trial.kkb"]
    precompile += ["--target", ",".join(levels)]

    built_in.answer("f.c", "-march=native", env={"KERNKEEP_TARGET": "x86-64"})
    assert "not for x86-64-v2" in built_in.kernkeep(*precompile, status=1).stderr
    built_in.answer("f.c", "-march=native", env={"KERNKEEP_TARGET": "x86-64-v2"})
    built_in.kernkeep(*precompile)
    for level, value in levels.items():
        env = only_from("trial.kkb") | {"KERNKEEP_TARGET": level}
        assert built_in.answer("f.c", "-march=native", env=env) == value


@on_x86
@pytest.mark.parametrize("stored", [["old.kkb"], ["old.toml", "--target", "x86-64"]])
def test_what_release_0_2_stored_hits_only_once_it_is_rebuilt(built_in, stored):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    built_in.env["KERNKEEP_TARGET"] = "x86-64"
    built_in.kernkeep("precompile", *stored, "-o", "new.kkb")
    for line in Path("commands.txt").read_text().splitlines():
        program, *words = line.split()
        command = [PROGRAMS / program, *words, "-o", "out.so"]
        assert "is in no cache" in built_in.run(*command, env=only_from("old.kkb"), status=1).stderr
        built_in.run(*command, env=only_from("new.kkb"))
        assert built_in.call("out.so") == pytest.approx(42)

"""--depfile, as real build tools read it."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

MANIFEST = '[[kernel]]\nfile = "k.c"\nentries = "f"\n'


def write_sources(folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "k.toml").write_text(MANIFEST)
    (folder / "k.c").write_text('#include "n.h"\nint f = N;')
    (folder / "n.h").write_text("#define N 1")


def edit(path, text, bundle):
    """Makes the file newer than the bundle, even where the clock is coarse."""
    while True:
        path.write_text(text)
        if path.stat().st_mtime_ns > bundle.stat().st_mtime_ns:
            return


def succeed(kk, *words, cwd=None):
    done = subprocess.run(words, cwd=cwd, env=kk.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def builder(kk, tool, folder, manifest):
    """A function that runs the tool, and returns the bundle's bytes and its time of writing."""
    words = [kk.program, "precompile", str(manifest), "-o", "app.kkb", "--depfile", "app.d"]
    command = shlex.join(words).replace("$", "$$")
    if tool == "make":
        (folder / "Makefile").write_text(f"app.kkb:\n\t{command}\n-include app.d\n")
    else:
        deps = "  deps = gcc\n" if tool == "ninja with deps" else ""
        rule = f"rule kernels\n  command = {command}\n  depfile = app.d\n{deps}"
        (folder / "build.ninja").write_text(rule + "build app.kkb: kernels\n")

    def build():
        succeed(kk, tool.split()[0], cwd=folder)
        return (folder / "app.kkb").read_bytes(), (folder / "app.kkb").stat().st_mtime_ns

    return build


@pytest.mark.parametrize("tool", ["make", "ninja", "ninja with deps"])
@pytest.mark.parametrize("name", ["plain", "label=linux", "a b#c$d:e%f(g)[h],é"])
@pytest.mark.parametrize("absolute", [False, True])
def test_an_edit_rebuilds_the_bundle_and_nothing_else_does(kk, tool, name, absolute):
    folder = Path(name).absolute()
    write_sources(folder)
    build = builder(kk, tool, folder, folder / "k.toml" if absolute else "k.toml")
    first = build()
    assert build() == first
    edit(folder / "n.h", "#define N 2", folder / "app.kkb")
    assert build()[0] != first[0]


@pytest.mark.parametrize("tool", ["make", "ninja"])
def test_a_header_that_is_no_longer_used_may_be_deleted(kk, tool):
    write_sources(Path())
    build = builder(kk, tool, Path(), "k.toml")
    first = build()
    edit(Path("k.c"), "int f = 3;", Path("app.kkb"))
    os.remove("n.h")
    assert build()[0] != first[0]


@pytest.mark.parametrize(
    ("folder", "output"),
    [(name, "app.kkb") for name in ["a;b", "a|b", "a\\b", "a\nb", "a\tb", "~a", "[x]"]]
    + [("a", name) for name in ["a=b.kkb", "a%.kkb", "a(b)"]],
)
def test_a_path_that_make_would_misread_is_refused_before_any_compile(cold, folder, output):
    write_sources(Path(folder))
    write_sources(Path("x"))
    line = cold.refusal("precompile", f"{folder}/k.toml", "-o", output, "--depfile", "app.d")
    assert "Make would misread" in line
    assert sorted(os.listdir()) == sorted([folder, "x"])


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_cmake_rebuilds_linked_kernels_in_a_folder_with_an_equals_sign(kk, generator):
    source, build = Path("label=linux").absolute(), Path("label=linux/out").absolute()
    write_sources(source / "sub")
    top = "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_subdirectory(sub)\n"
    (source / "CMakeLists.txt").write_text(top)
    (source / "sub/CMakeLists.txt").write_text(f"""
        include("{ROOT}/tools/cmake/AddKernels.cmake")
        add_library(model OBJECT)
        target_include_directories(model PRIVATE "{ROOT}/runtime/include")
        kernkeep_add_kernels(model MANIFEST k.toml TARGETS x86-64)""")
    succeed(
        kk, "cmake", "-S", source, "-B", build, "-G", generator, f"-DKERNKEEP_COMMAND={kk.program}"
    )
    succeed(kk, "cmake", "--build", build)
    (bundle,) = build.glob("sub/*.kkb")
    first = bundle.read_bytes(), bundle.stat().st_mtime_ns
    succeed(kk, "cmake", "--build", build)
    assert bundle.stat().st_mtime_ns == first[1]
    edit(source / "sub/n.h", "#define N 2", bundle)
    succeed(kk, "cmake", "--build", build)
    assert bundle.read_bytes() != first[0]

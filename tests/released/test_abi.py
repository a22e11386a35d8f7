"""abidiff finds nothing that a program compiled against the release could depend on changed."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import probe
import pytest

HERE = Path(__file__).resolve().parent
HEADERS = HERE.parents[1] / "runtime/include"
LIBRARIES = Path(os.environ["TEST_LIBRARIES"])

pytestmark = [
    pytest.mark.skipif(not shutil.which("abidiff"), reason="abidiff is not installed"),
    pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host"),
]


def changes(old, new):
    """abidiff's report, or nothing. Additions are not changes."""
    options = ["--no-default-suppression", "--suppressions", HERE / "allowed.abignore"]
    command = ["abidiff", *options, "--no-added-syms", "--redundant", old, new]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    assert done.returncode & 3 == 0, "abidiff itself failed"
    return done.stdout if done.returncode else ""


def changes_of_types(made, include):
    source = probe.source_for(made)
    old = probe.build(source, made / "include", made / "old")
    return changes(old, probe.build(source, include, made / "new"))


def test_the_library_has_its_soname_and_every_symbol(made):
    found = changes(made / "libkernkeep.abi", LIBRARIES / "libkernkeep.so.1")
    assert not found, found


def test_the_mpi_library_has_its_soname_and_every_symbol(made):
    library = LIBRARIES / "libkernkeep_mpi.so.1"
    if not library.exists() or b"ompi_" not in library.read_bytes():
        pytest.skip("kernkeep was built without Open MPI")
    found = changes(made / "libkernkeep_mpi.abi", library)
    assert not found, found


def test_public_types_and_signatures_are_unchanged(made):
    found = changes_of_types(made, HEADERS)
    assert not found, found


def test_the_comparison_notices_each_kind_of_break(made):
    breaks = [  # A header, a text and its replacement, and what the report must then name
        ("reduce.hpp", "origin = 0;", "origin = 0; int added = 0;", "probe_Options"),
        ("runtime.hpp", "std::uint64_t hits", "double hits", "probe_Statistics"),
        ("target.hpp", "x86_64_v2, x86_64_v3", "x86_64_v3, x86_64_v2", "probe_Target"),
        ("groups.hpp", "std::int64_t extent", "int extent", "Groups6extent"),
        ("kernkeep.h", "KK_IO = 7", "KK_IO = 70", "probe_KK_IO"),
        ("kernkeep.h", "int64_t kk_groups_size", "int kk_groups_size", "probe_kk_groups_size"),
        ("kernkeep.h", "int keepdims;", "int added; int keepdims;", "kk_options_keepdims_offset"),
        ("kernkeep.h", "const char* text;", "const char* text; int added;", "kk_recipe_headers"),
    ]
    broken = shutil.copytree(made / "include", made / "broken")
    for name, text, replacement, _ in breaks:
        header = broken / "kernkeep" / name
        header.write_text(header.read_text().replace(text, replacement))
    found = changes_of_types(made, broken)
    assert [named for *_, named in breaks if named not in found] == []

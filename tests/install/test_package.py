"""The examples build against an install that has been moved, and run.

It is an install of this build, so the preset `static` tests the static library.
"""

import ctypes
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from outside import (
    BUILD,
    CMAKE,
    FORTRAN,
    OUTPUT,
    SOURCE,
    attempt,
    build_command,
    cache_of,
    needs_fortran,
    run,
    run_outside,
)

LANGUAGES = ["cpp", "c", pytest.param("fortran", marks=needs_fortran)]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An install in its second home, with a copy of the examples beside it."""
    top = tmp_path_factory.mktemp("install")
    run(CMAKE, "--install", BUILD, "--prefix", top / "first")
    shutil.copytree(SOURCE / "docs/examples", top / "examples")
    yield (top / "first").rename(top / "moved here")
    shutil.rmtree(top)


@pytest.fixture(scope="module")
def examples(prefix):
    """The build directory of the examples' own CMake project."""
    build = prefix.parent / "examples-build"
    source = prefix.parent / "examples"
    run_outside(CMAKE, "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    return build


def pkg_config(prefix, *question):
    directory = next(prefix.rglob("kernkeep.pc")).parent
    return shlex.split(run("pkg-config", *question, "kernkeep", PKG_CONFIG_PATH=directory))


def shared_library(prefix):
    return next(prefix.rglob("libkernkeep.so"), None) or pytest.skip("the library is static")


def small_project(prefix, directory, languages, body):
    (directory / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.22)\nproject(small {languages})\n{body}\n"
    )
    return attempt(CMAKE, "-S", directory, "-B", directory / "b", f"-DCMAKE_PREFIX_PATH={prefix}")


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_example_builds_by_cmake_and_runs(examples, language):
    run_outside(*build_command(examples, f"reduce_{language}"))
    assert run_outside(examples / f"reduce_{language}") == OUTPUT[language]


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_example_builds_by_pkg_config_and_runs(prefix, language, tmp_path):
    sources = prefix.parent / "examples"
    (module,) = pkg_config(prefix, "--variable=fortran_source")
    (libdir,) = pkg_config(prefix, "--variable=libdir")
    compiler = {
        "cpp": [os.environ["CXX"], "-std=c++20", sources / "reduce.cpp"],
        "c": [os.environ["CC"], "-std=c99", "-pedantic", "-Wall", "-Werror", sources / "reduce.c"],
        "fortran": [FORTRAN, module, sources / "reduce.f90"],
    }[language]
    flags = pkg_config(prefix, "--cflags", "--libs")
    run_outside(*compiler, *flags, f"-Wl,-rpath,{libdir}", "-o", "example", cwd=tmp_path)
    assert run_outside(tmp_path / "example") == OUTPUT[language]


@pytest.mark.parametrize(
    ("language", "file", "target"),
    [
        ("C", "reduce.c", "kernkeep"),
        pytest.param("Fortran", "reduce.f90", "fortran", marks=needs_fortran),
    ],
)
def test_a_project_needs_no_language_but_its_own(prefix, language, file, target, tmp_path):
    shutil.copy(prefix.parent / "examples" / file, tmp_path)
    body = f"""
        find_package(kernkeep REQUIRED OPTIONAL_COMPONENTS fortran)
        find_package(kernkeep REQUIRED OPTIONAL_COMPONENTS fortran)
        add_executable(example {file})
        target_link_libraries(example PRIVATE kernkeep::{target})"""
    configured = small_project(prefix, tmp_path, language, body)
    assert configured.returncode == 0, configured.stderr
    run_outside(*build_command(tmp_path / "b"))
    assert run_outside(tmp_path / "b/example") == OUTPUT[language.lower()]


def test_the_mpi_example_builds_by_cmake_and_runs(prefix, examples, tmp_path):
    if not any(prefix.rglob("libkernkeep_mpi.*")):
        pytest.skip("kernkeep was built without MPI")
    run_outside(*build_command(examples, "reduce_mpi"))
    launch = shutil.copy(SOURCE / "tests/mpi/launch", tmp_path)
    mpiexec = cache_of(examples)["MPIEXEC_EXECUTABLE"]
    printed = run_outside(launch, mpiexec, 2, examples / "reduce_mpi")
    assert printed == "mean 999.5, largest at 1999, answer 42; 2 compiles in all\n"


@pytest.mark.parametrize(
    ("component", "reason"), [("mpj", 'no component "mpj"'), ("fortran", "enables Fortran")]
)
def test_a_component_that_cannot_be_had_says_why(prefix, component, reason, tmp_path):
    done = small_project(prefix, tmp_path, "C", f"find_package(kernkeep REQUIRED {component})")
    assert done.returncode != 0
    assert reason in " ".join(done.stderr.split())


def test_the_command_finds_the_moved_worker(prefix, tmp_path):
    report = run_outside(prefix / "bin/kernkeep", "doctor", KERNKEEP_CACHE_DIR=tmp_path / "cache")
    assert str(prefix) in report


@pytest.mark.parametrize("compiler", ["kernkeep-cc", "kernkeep-c++"])
def test_the_moved_compilers_build_a_shared_object(prefix, tmp_path, compiler):
    (tmp_path / "f.c").write_text("int answer = 42;")
    arguments = ["-shared", tmp_path / "f.c", "-o", tmp_path / "f.so"]
    run_outside(prefix / "bin" / compiler, *arguments, KERNKEEP_CACHE_DIR="off")
    assert ctypes.c_int.in_dll(ctypes.CDLL(str(tmp_path / "f.so")), "answer").value == 42


def test_no_installed_text_or_run_path_names_where_it_came_from(prefix):
    for file in (path for path in prefix.rglob("*") if path.is_file()):
        with file.open("rb") as stream:
            start = stream.read(4)
        if start == b"!<ar":
            continue
        text = run("readelf", "--dynamic", file) if start == b"\x7fELF" else file.read_text()
        for place in (SOURCE, BUILD, prefix.parent):
            assert f"{place}/" not in text, file


@pytest.mark.skipif(not Path("/usr/share/doc/libtbb-dev/copyright").exists(), reason="no texts")
def test_it_has_the_licences_of_what_it_redistributes(prefix):
    folder = prefix / "share/doc/kernkeep/licenses"
    assert "unknown package" not in (folder / "README").read_text()
    for project, words in [
        ("LLVM", "TERMS AND CONDITIONS FOR USE"),
        ("LLVM", "Unicode, Inc."),
        ("LLVM", "Yann Collet"),
        ("glibc", "GNU LESSER GENERAL PUBLIC LICENSE"),
        ("libstdc++", "GCC RUNTIME LIBRARY EXCEPTION"),
        ("xxHash", "Redistribution and use"),
    ]:
        assert any(words in text.read_text() for text in (folder / project).iterdir()), project


def test_the_notices_name_the_terms_that_no_package_has(prefix):
    readme = (prefix / "share/doc/kernkeep/licenses/README").read_text()
    for words in ["WITH Linux-syscall-note", "Henry Spencer", "unicode.org", "sourceware.org"]:
        assert words in readme


def test_valgrind_has_a_notice_if_the_compiler_finds_its_header(prefix):
    found = attempt(os.environ["CXX"], "-E", "-xc++", "-include", "valgrind/helgrind.h", os.devnull)
    texts = (prefix / "share/doc/kernkeep/licenses").glob("Valgrind/*")
    assert any("OpenWorks" in text.read_text() for text in texts) == (found.returncode == 0)


def test_the_manifest_lists_the_notices(tmp_path):
    component = "kernkeep_notices"
    run(CMAKE, "--install", BUILD, "--component", component, "--prefix", "/kk", DESTDIR=tmp_path)
    written = {f"/{path.relative_to(tmp_path)}" for path in tmp_path.rglob("*") if path.is_file()}
    assert "/kk/share/doc/kernkeep/licenses/README" in written
    assert set((BUILD / f"install_manifest_{component}.txt").read_text().splitlines()) == written


def test_the_headers_need_no_other_library(prefix):
    headers = [path for path in (prefix / "include").rglob("*.h*") if "mpi" not in path.name]
    # Line markers, since Clang's -M also lists the oneTBB header that libstdc++ only looks for.
    text = run(os.environ["CXX"], "-std=c++20", "-E", "-xc++", f"-I{prefix}/include", *headers)
    read = "\n".join(set(re.findall(r'^# \d+ "(.*)"', text, re.MULTILINE)))
    assert "/kernkeep/reduce.hpp" in read
    assert not re.search(r"/(fmt|tbb|oneapi|llvm|lld|nlohmann)/|xxhash", read)


def test_the_library_has_a_soname_and_needs_neither_llvm_nor_mpi(prefix):
    dynamic = run("readelf", "--dynamic", shared_library(prefix))
    assert "soname: [libkernkeep.so.2]" in dynamic
    assert not re.search(r"\[lib(LLVM|clang|mpi)", dynamic)


def test_the_library_exports_what_its_headers_declare_and_no_more(prefix):
    listing = run("nm", "--dynamic", "--defined-only", "--demangle", shared_library(prefix))
    symbols = {line.split(" ", 2)[2] for line in listing.splitlines()}
    c_header = (prefix / "include/kernkeep/kernkeep.h").read_text()
    c_names = set(re.findall(r"KERNKEEP_API [^(;]*\b(kk_\w+)\(", c_header))
    assert {symbol for symbol in symbols if symbol.startswith("kk_")} == c_names

    text = "".join(path.read_text() for path in (prefix / "include").rglob("*.hpp"))
    declared = re.findall(r"(?:class|struct) KERNKEEP_API (\w+)", text)
    declared += re.findall(r"(?<!class )KERNKEEP_API [^;{]*?(\w+)\(", text)
    # libkernkeep_mpi uses resolve::Relay, the engine's rules for pieces, and the C API's helpers.
    rules = "engine::(reduced_axes|describe|why_not_in_pieces|check_placement|merge_patches)"
    names = "|".join([*declared, "Settings::from_environment", "resolve::Relay", rules, r"c::\w+"])
    public = re.compile(rf"((typeinfo|typeinfo name|vtable) for )?kernkeep::v1::({names})\b")
    assert [symbol for symbol in symbols - c_names if not public.match(symbol)] == []

"""add_subdirectory works, and leaves the parent project as it was."""

import pytest
from outside import (
    BUILD,
    CMAKE,
    FORTRAN,
    OUTPUT,
    SOURCE,
    build_command,
    builds_the_library,
    cache_of,
    run,
)

PARENT = """
cmake_minimum_required(VERSION 3.22)
project(parent C CXX ${FORTRAN})
enable_testing()
foreach(common_name tests bench tools runtime jit check)
  add_custom_target(${common_name})
endforeach()

if(KERNKEEP_SOURCE)
  add_subdirectory("${KERNKEEP_SOURCE}" kernkeep)
  add_executable(reduce_c "${KERNKEEP_SOURCE}/docs/examples/reduce.c")
  target_link_libraries(reduce_c PRIVATE kernkeep::kernkeep)
  add_executable(reduce_cpp "${KERNKEEP_SOURCE}/docs/examples/reduce.cpp")
  target_link_libraries(reduce_cpp PRIVATE kernkeep::kernkeep)
  if(FORTRAN)
    add_executable(reduce_fortran "${KERNKEEP_SOURCE}/docs/examples/reduce.f90")
    target_link_libraries(reduce_fortran PRIVATE kernkeep::fortran)
  endif()
endif()

add_library(own own.cpp)
"""


def same_toolchain():
    """The options for another build of the library that borrows this build's worker."""
    return [
        f"-DKERNKEEP_LLVM_CONFIG={cache_of(BUILD)['KERNKEEP_LLVM_CONFIG']}",
        f"-DKERNKEEP_STATIC_LLVM={cache_of(BUILD)['KERNKEEP_STATIC_LLVM']}",
        f"-DKERNKEEP_WORKER={(BUILD / 'libexec/kernkeep/kernkeep-jit').resolve()}",
    ]


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """The parent, configured without kernkeep and with it."""
    top = tmp_path_factory.mktemp("parent")
    (top / "CMakeLists.txt").write_text(PARENT)
    (top / "own.cpp").write_text("int own() { return 1; }\n")
    options = ["-S", top, "-G", "Ninja", f"-DFORTRAN={'Fortran' if FORTRAN else ''}"]
    run(CMAKE, *options, "-B", top / "alone")
    run(CMAKE, *options, "-B", top / "with", f"-DKERNKEEP_SOURCE={SOURCE}", *same_toolchain())
    run(CMAKE, top / "with")  # What the first run left in the cache acts only on the second.
    return top / "alone", top / "with"


def test_the_parent_builds_its_own_library_by_the_same_commands(builds):
    alone, joined = (run("ninja", "-C", build, "-t", "commands", "own") for build in builds)
    assert "libown.a" in alone
    assert joined == alone


def test_the_parent_keeps_its_settings(builds):
    alone, joined = (cache_of(build) for build in builds)
    assert "BUILD_SHARED_LIBS" not in joined
    expected = {name: value.replace(*map(str, builds)) for name, value in alone.items()}
    assert {name: joined[name] for name in alone} == expected


def test_the_parent_gains_no_tests_and_installs_nothing_more(builds, tmp_path):
    assert "Total Tests: 0" in run(CMAKE[: -len("cmake")] + "ctest", "-N", cwd=builds[1])
    run(CMAKE, "--install", builds[1], "--prefix", tmp_path)
    assert list(tmp_path.iterdir()) == []


@builds_the_library
def test_the_examples_build_in_the_parent_and_run(builds):
    run(CMAKE, builds[1], "-DKERNKEEP_UNITY=ON")
    run(*build_command(builds[1]))
    for language in ["cpp", "c", "fortran"] if FORTRAN else ["cpp", "c"]:
        assert run(builds[1] / f"reduce_{language}") == OUTPUT[language]

"""Programs in C and Fortran build against the installed MPI component, and run."""

import shlex
import shutil

import pytest
from outside import BUILD, CMAKE, SOURCE, build_command, needs_fortran, run, run_outside

PROGRAMS = {"C": "ranks.c", "Fortran": "ranks.f90"}
LANGUAGES = ["C", pytest.param("Fortran", marks=needs_fortran)]
C = """
#include <kernkeep/mpi.h>
#include <stdio.h>
int main(void) {
  kk_communicator* world;
  double piece[] = {1, 2}, sum;
  const kk_input input = {sizeof input, .values = KK_VIEW(piece, KK_FLOAT64, 2)};
  MPI_Init(NULL, NULL);
  if (kk_communicator_create(MPI_COMM_WORLD, &world, NULL)) return 1;
  if (kk_mpi_reduce(world, NULL, "sum", &input, NULL, NULL, KK_SCALAR(&sum, KK_FLOAT64), NULL))
    return 2;
  printf("%.1f\\n", sum);
  kk_communicator_free(world);
  return MPI_Finalize();
}
"""
FORTRAN = """
use mpi
use kernkeep_mpi
type(kk_communicator) :: world
double precision :: total
integer :: status
call MPI_Init(status)
world = kk_communicator_create(MPI_COMM_WORLD)
total = kk_reduce("sum", [1d0, 2d0], communicator=world)
print '(f3.1)', total
call MPI_Finalize(status)
end
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    top = tmp_path_factory.mktemp("install")
    run(CMAKE, "--install", BUILD, "--prefix", top / "first")
    yield (top / "first").rename(top / "moved")
    shutil.rmtree(top)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "ranks.c").write_text(C)
    (tmp_path / "ranks.f90").write_text(FORTRAN)
    shutil.copy(SOURCE / "tests/mpi/launch", tmp_path)
    return tmp_path


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_program_builds_by_pkg_config_and_runs(prefix, folder, language):
    def ask(*question):
        directory = next(prefix.rglob("kernkeep-mpi.pc")).parent
        return shlex.split(run("pkg-config", *question, "kernkeep-mpi", PKG_CONFIG_PATH=directory))

    compiler = {
        "C": ["mpicc", "-std=c99", "-pedantic", "-Wall", "-Werror"],
        "Fortran": ["mpifort", *ask("--variable=fortran_source")],
    }[language]
    flags = [*ask("--cflags", "--libs"), f"-Wl,-rpath,{ask('--variable=libdir')[0]}"]
    run_outside(*compiler, PROGRAMS[language], *flags, "-o", "ranks", cwd=folder)
    assert run_outside(folder / "launch", "mpiexec", 2, folder / "ranks") == "6.0\n6.0\n"


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_cmake_project_needs_no_language_but_its_own(prefix, folder, language):
    components, target = {"C": ("mpi", "mpi"), "Fortran": ("mpi fortran", "mpi_fortran")}[language]
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(small {language})
        find_package(kernkeep REQUIRED {components})
        find_package(kernkeep REQUIRED {components})
        add_executable(ranks {PROGRAMS[language]})
        target_link_libraries(ranks PRIVATE kernkeep::{target})""")
    run_outside(CMAKE, "-S", folder, "-B", folder / "b", f"-DCMAKE_PREFIX_PATH={prefix}")
    run_outside(*build_command(folder / "b"))
    assert run_outside(folder / "launch", "mpiexec", 2, folder / "b/ranks") == "6.0\n6.0\n"

"""kernkeep_add_kernels, and the build with no compiler."""

import json
import shutil

from outside import (
    BUILD,
    CMAKE,
    SOURCE,
    attempt,
    build_command,
    builds_the_library,
    cache_of,
    hiding,
    run,
    run_outside,
)

EXAMPLE = SOURCE / "docs/examples/linked_kernels"
OUTPUT = "normals 3 30\n"

PARENT = f"""
cmake_minimum_required(VERSION 3.22)
project(parent C CXX)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${{PROJECT_BINARY_DIR}}/shipped")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${{PROJECT_BINARY_DIR}}/shipped")
add_subdirectory("{SOURCE}" kernkeep)
add_subdirectory("{EXAMPLE}" example)
"""


@builds_the_library
def test_a_library_with_linked_kernels_runs_read_only_on_a_runtime_without_llvm(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PARENT)
    build, shipped = tmp_path / "build", tmp_path / "shipped"
    options = ["-DKERNKEEP_JIT=OFF", "-DKERNKEEP_MPI=OFF", "-DBUILD_SHARED_LIBS=ON", "-GNinja"]
    configure = [CMAKE, "-S", tmp_path, "-B", build, "-DKERNKEEP_UNITY=ON", *options]
    assert "KERNKEEP_COMMAND" in attempt(*configure).stderr
    run(*configure, f"-DKERNKEEP_COMMAND={BUILD}/bin/kernkeep")
    run(*build_command(build, "report"))
    assert "KERNKEEP_LLVM_CONFIG" not in cache_of(build)

    shutil.copytree(build / "shipped", shipped)
    shutil.copy(next(build.rglob("libkernkeep.so.2")), shipped)
    shutil.rmtree(build)
    command = [shipped / "report"]
    if hiding():  # Root writes in spite of any mode, but not through a read-only mount.
        script = 'mount --bind -o ro "$0" "$0" && cd "$0" && ! touch x 2>&- && exec ./report'
        command = [*hiding(), "sh", "-c", script, shipped]
    shipped.chmod(0o555)
    variables = {"LD_LIBRARY_PATH": shipped, "HOME": shipped, "TMPDIR": shipped}
    variables |= {"KERNKEEP_CACHE_DIR": "", "KERNKEEP_LOG": "stderr"}
    done = attempt(*command, cwd=shipped, **variables)
    shipped.chmod(0o755)
    assert done.stdout == OUTPUT, done.stderr
    (event,) = map(json.loads, done.stderr.splitlines())
    assert (event["event"], event["tier"]) == ("hit", "bundle")


def test_an_archive_carries_its_kernels_and_follows_their_sources_and_headers(tmp_path):
    prefix, source, build = tmp_path / "prefix", tmp_path / "my source", tmp_path / "my build"
    run(CMAKE, "--install", BUILD, "--prefix", prefix)
    shutil.copytree(EXAMPLE, source)
    with (source / "kernels.toml").open("a") as manifest:
        manifest.write('[[kernel]]\nfile = "k.c"\nentries = "f"\n')
    (source / "k.c").write_text('#include "a b.h"\n')
    (source / "a b.h").write_text("int f = 1;\n")
    run(CMAKE, "-S", source, "-B", build, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")

    def rebuild():
        return run(*build_command(build), KERNKEEP_CACHE_DIR=tmp_path / "cache")

    rebuild()
    assert run_outside(build / "report", KERNKEEP_NO_COMPILE=1) == OUTPUT
    assert "no work to do" in rebuild()
    for name in ["a b.h", "k.c"]:
        mark = f"/* A change in {name} */"
        (source / name).write_text((source / name).read_text() + mark)
        rebuild()
        assert mark.encode() in (build / "report").read_bytes()
    shutil.rmtree(prefix)

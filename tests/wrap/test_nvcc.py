"""kernkeep-wrap in front of nvcc. Nothing here needs a GPU."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import WRAP, write

pytestmark = pytest.mark.skipif(
    not shutil.which("nvcc"), reason="the CUDA toolkit is not installed"
)

SOURCE = """
extern "C" __global__ void scale(float* x) { x[threadIdx.x] *= 3; }
#ifndef __CUDA_ARCH__
#include "host.h"
extern "C" double answer() { return V; }
#endif
"""


@pytest.fixture(autouse=True)
def project(toolchain):
    write({"k.cu": SOURCE, "host.h": "#define V 1\n"})


def test_four_processes_in_their_own_folders_compile_a_cubin_once(wrapped):
    def build(folder):
        write({"k.cu": SOURCE}, folder)
        wrapped.run(WRAP, "nvcc", "-cubin", "-arch=sm_90", f"{folder}/k.cu", "-o", f"{folder}/k")
        return Path(folder, "k").read_bytes()

    wrapped.run("nvcc", "-cubin", "-arch=sm_90", "k.cu")
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(build, "abcd")) == {Path("k.cubin").read_bytes()}
    assert sorted(wrapped.outcomes()) == ["compile", "hit", "hit", "hit"]
    wrapped.run(WRAP, "nvcc", "-cubin", "-arch=sm_80", "k.cu")
    assert wrapped.outcomes() == ["compile"]


def test_an_object_is_compiled_once_and_follows_its_host_code(wrapped):
    def build(*words):
        wrapped.run(WRAP, "nvcc", "-Xcompiler", "-fPIC", *words)

    build("-c", "k.cu")
    Path("k.o").unlink()
    build("-c", "k.cu", "-MMD", "-o", "k.o")
    assert Path("k.d").read_text().replace("\\", "").split()[:3] == ["k.o", ":", "k.cu"]
    assert "host.h" in Path("k.d").read_text()
    build("-shared", "k.o", "-o", "k.so")
    assert (wrapped.call("k.so"), wrapped.outcomes()) == (1, ["compile", "hit"])

    write({"host.h": "#define V 2\n"})
    build("-shared", "k.cu", "-o", "k.so")
    assert (wrapped.call("k.so"), wrapped.outcomes()) == (2, ["compile"])

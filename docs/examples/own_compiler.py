"""A JIT that keeps g++ as its compiler, with kernkeep as its cache and its loader."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import kernkeep as kk

SOURCE = """
#include <numeric>
#include <vector>

extern "C" long triangle(int n) {
  std::vector<long> numbers(n);
  std::iota(numbers.begin(), numbers.end(), 1);
  return std::accumulate(numbers.begin(), numbers.end(), 0L);
}
"""
COMMAND = ["g++", "-O2", "-shared", "-fPIC", "-fno-gnu-unique", "-x", "c++", "-"]


def build() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "kernel.so")
        subprocess.run([*COMMAND, "-o", library], input=SOURCE, text=True, check=True)
        return library.read_bytes()


# The identity holds all that shapes the bytes: the compiler, its target, the options, the source.
compiler = subprocess.check_output(["g++", "--version"], text=True).splitlines()[0]
machine = subprocess.check_output(["g++", "-dumpmachine"], text=True).strip()
identity = "\n".join([compiler, machine, " ".join(COMMAND), SOURCE])

data = kk.get_or_create("example-1", identity, build)
triangle = ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_int)(kk.load(data, "triangle").address)
print(f"triangle {triangle(100)}, compiles {kk.stats().compiles}")

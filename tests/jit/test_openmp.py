"""Kernels with -fopenmp, in hosts that have an OpenMP library of their own or none."""

import os
import shutil
from pathlib import Path

import pytest

# A digit for each thread, and then the copies of LLVM's library that are in the process.
KERNEL = r"""
#include <omp.h>
#include <stdio.h>
#include <string.h>

int f(void) {
  int digits = 0, total = 0;
#pragma omp parallel num_threads(3) reduction(+ : digits)
  {
    digits += (int[]){1, 20, 300}[omp_get_thread_num()];
#pragma omp for schedule(dynamic, 1) reduction(+ : total)
    for (int i = 1; i <= 100; ++i) total += i;
  }
  char line[4096];
  for (FILE* maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);) {
    if (strstr(line, " r-xp ") && (strstr(line, "/libomp") || strstr(line, "/libiomp"))) {
      fputs(strchr(line, '/'), stdout);
    }
  }
  return total == 5050 ? digits : -1;
}
"""
OURS = Path(os.environ["TEST_WORKER"]).with_name("libomp.so.5")


@pytest.mark.parametrize("preload", ["", "libgomp.so.1"])
def test_threads_are_real_and_come_from_the_library_beside_the_worker(host, preload):
    output = host.run("-fopenmp", host.write("k.c", KERNEL), LD_PRELOAD=preload)
    assert output.splitlines() == [str(OURS.resolve()), "321"]


def test_a_library_that_the_host_has_is_used_and_no_second_one_is_loaded(host):
    theirs = host.folder / "libiomp5.so"
    shutil.copy(OURS, theirs)
    output = host.run("-fopenmp", host.write("k.c", KERNEL), LD_PRELOAD=str(theirs))
    assert output.splitlines() == [str(theirs.resolve()), "321"]

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from kernkeep import _core

PROGRAM = [sys.executable, "-B", "-m", "mpi4py", Path(__file__).with_name("on_ranks.py")]
MPIS = {"default": {}}
if os.environ.get("KERNKEEP_TEST_FULL") and shutil.which("mpiexec.mpich"):
    MPIS["mpich"] = {"mpiexec": "mpiexec.mpich", "MPI4PY_LIBMPI": "libmpich.so.12"}


def test_the_package_links_no_mpi():
    dynamic = subprocess.check_output(["readelf", "--dynamic", _core.__file__], text=True)
    assert "libc.so" in dynamic
    assert "libmpi" not in dynamic


@pytest.mark.parametrize("mpi", MPIS)
def test_the_package_works_across_ranks_and_the_ocean_has_one_total(launch, ocean, mpi):
    printed = launch(6, *PROGRAM, ocean, OPENBLAS_NUM_THREADS="1", **MPIS[mpi])
    assert printed == "15 splits gave the exact total\npassed\n"

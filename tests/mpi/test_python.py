import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from kernkeep import _core

PROGRAM = [sys.executable, "-B", "-m", "mpi4py", Path(__file__).with_name("on_ranks.py")]
MPICH = sorted(Path("/usr/lib").glob("*/libmpich.so.12"))
MPIS = ["default"]
if os.environ.get("KERNKEEP_TEST_FULL") and MPICH and shutil.which("mpiexec.mpich"):
    MPIS.append("mpich")


def test_the_package_links_no_mpi():
    dynamic = subprocess.check_output(["readelf", "--dynamic", _core.__file__], text=True)
    assert "libc.so" in dynamic
    assert "libmpi" not in dynamic


@pytest.mark.parametrize("mpi", MPIS)
def test_the_package_works_across_ranks_and_the_ocean_has_one_total(launch, ocean, mpi, tmp_path):
    choice = {}
    if mpi == "mpich":
        library = tmp_path / "libmpi.so.12"  # The name that mpi4py's wheel knows, and not Debian's.
        library.symlink_to(MPICH[0])
        choice = {
            "mpiexec": "mpiexec.mpich",
            "MPI4PY_LIBMPI": str(library),
            "LD_LIBRARY_PATH": str(tmp_path),
        }
    printed = launch(6, *PROGRAM, ocean, OPENBLAS_NUM_THREADS="1", **choice)
    assert printed == "15 splits gave the exact total\npassed\n"

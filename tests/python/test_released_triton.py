"""The Triton entries that release 0.2.0 stored, which tests/released/record made."""

import importlib.util
import subprocess

import pytest
from conftest import ROOT

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="no Triton")


def test_a_group_and_a_file_still_hit(host):
    archive = ROOT / "tests/released/0.2.0/made.tar.xz"
    subprocess.run(["tar", "-xf", archive, "-C", host.folder, "./triton"], check=True)
    host.env |= {"KERNKEEP_PATH": str(host.folder / "triton"), "KERNKEEP_NO_COMPILE": "1"}
    host.run("""
        from pathlib import Path
        from kernkeep.triton import CacheManager

        group = CacheManager("KERNEL").get_group("scale.json")
        files = {name: Path(path).read_bytes() for name, path in group.items()}
        assert files == {"scale.json": b"{}", "scale.cubin": b"\\0code/"}
        assert Path(CacheManager("LAUNCHER").get_file("launcher.so")).read_bytes() == b"\\0launcher"
    """)

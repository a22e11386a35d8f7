import subprocess
from pathlib import Path

import pytest


@pytest.fixture(params=["0.1.0", "0.2.0"])
def release(request):
    return Path(__file__).resolve().parent / request.param


@pytest.fixture
def made(release, tmp_path):
    """A copy of what the release made, which the test may change. `record` lists its parts."""
    folder = tmp_path / "made"
    folder.mkdir()
    options = ["--no-same-owner", "--touch", "-C", folder]
    subprocess.run(["tar", "-xf", release / "made.tar.xz", *options], check=True, umask=0o022)
    return folder

import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def release():
    return Path(__file__).resolve().parent / "0.1.0"


@pytest.fixture
def made(release, tmp_path):
    """A copy of what the release made, which the test may change. `record` lists its parts."""
    folder = tmp_path / "made"
    folder.mkdir()
    options = ["--no-same-owner", "--touch", "-C", folder]
    subprocess.run(["tar", "-xf", release / "made.tar.xz", *options], check=True, umask=0o022)
    return folder

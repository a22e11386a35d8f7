"""Runs the workloads of the benchmark, each in a process and a folder of its own."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("TEST_PROGRAMS", ROOT / "build/plain/bin"))
PYTHON = Path(os.environ.get("TEST_PYTHON", ROOT / "build/venv-generators/bin/python"))
WORKLOADS = ROOT / "bench/generators"


class Toolchain:
    """A pair of compilers. No run sees the generator's own cache of another."""

    def __init__(self, folder, cc=PROGRAMS / "kernkeep-cc", cxx=PROGRAMS / "kernkeep-c++"):
        if not PYTHON.exists():
            pytest.skip("the generators are not installed; `tools/check generators` does that")
        self.folder = folder
        self.log = folder / "log"
        self.variables = {"CC": cc, "CXX": cxx, "PATH": os.environ["PATH"], "PYTHONPATH": WORKLOADS}
        self.variables |= {"KERNKEEP_CACHE_DIR": folder / "cache", "KERNKEEP_LOG": self.log}
        self.variables |= {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
        self.variables |= {"PYTHONDONTWRITEBYTECODE": "1"}

    def python(self, *arguments, under=(), program=PYTHON, **variables):
        """What the program saved as result.npy or result.json."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        done = subprocess.run(
            [*under, program, *arguments],
            cwd=folder,
            env=self.variables | {"HOME": folder, "TMPDIR": folder} | variables,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        self.output = done.stdout + done.stderr
        if (folder / "result.json").exists():
            return np.array(json.loads((folder / "result.json").read_text()))
        return np.load(folder / "result.npy")

    def run(self, workload, **options):
        return self.python(WORKLOADS / "generated.py", workload, **options)

    def events(self, kind):
        events = map(json.loads, self.log.read_text().splitlines())
        return [event for event in events if event["event"] == kind]


def assert_agree(actual, expected, tolerance):
    assert np.isfinite(expected).all()
    assert np.ptp(expected) > 0
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


@pytest.fixture
def ours(tmp_path):
    return Toolchain(tmp_path)


@pytest.fixture(scope="session")
def gcc(tmp_path_factory):
    return Toolchain(tmp_path_factory.mktemp("gcc"), "gcc", "g++")

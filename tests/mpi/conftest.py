"""Starts the programs that run on several ranks, and writes the field that they add up."""

import math
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).resolve().parent


@pytest.fixture
def launch():
    """What the ranks print. They must succeed."""

    def run(ranks, *command, mpiexec=os.environ["TEST_MPIEXEC"], **variables):
        words = [str(word) for word in (HERE / "launch", mpiexec, ranks, *command)]
        done = subprocess.run(
            words, env=os.environ | variables, capture_output=True, text=True, timeout=800
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def ocean(tmp_path):
    """A file of levels and nodes as int64, and then as float64 the area-weighted total by
    `math.fsum`, the temperatures and the areas. They are the ocean model's if that data is here,
    and otherwise random."""
    folder = HERE.parents[2] / "shared/data/ocean"
    if folder.exists():
        temperature, area = np.load(folder / "temperature.npy"), np.load(folder / "area.npy")
    else:
        random = np.random.default_rng(1948)
        temperature, area = random.normal(4, 8, (47, 3140)), random.lognormal(25, 1, 3140)
    total = math.fsum((temperature * area).ravel())
    file = tmp_path / "ocean"
    head = struct.pack("qqd", *temperature.shape, total)
    file.write_bytes(head + temperature.tobytes() + area.tobytes())
    return file

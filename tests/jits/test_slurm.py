"""The recipes of docs/clusters.md, as they stand there, under a real Slurm."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, full_only

pytestmark = [
    full_only,
    pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as several users"),
    pytest.mark.skipif(
        not shutil.which("slurmd"), reason="no Slurm: run `tools/check --full jits`"
    ),
]

MODEL = """#!/usr/bin/env python
import os, subprocess, sys, tempfile
import kernkeep as kk, numba, numpy as np

size = {"small-case.nml": 10, "large-case.nml": 100_000}.get(sys.argv[-1], 10)
with tempfile.TemporaryDirectory() as folder:
    with open(f"{folder}/f.c", "w") as source:
        source.write("int square(int x) { return x * x; }")
    subprocess.run(["cc", "-c", "f.c"], cwd=folder, check=True)
assert numba.njit(lambda x: 3 * x)(2) == 6
assert kk.sum(np.ones(size)) == size
print("finished", os.environ["SLURM_PROCID"], flush=True)
"""
# Each job leaves its output and its events in files of its own.
SUBMIT = """
for job in recipe*.sh; do
  KERNKEEP_LOG=$PWD/$job.log sbatch --wait --nodes=1 --ntasks-per-node=4 --output=$job.out $job ||
    { cat $job.out; exit 1; }
done
srun -n 1 kernkeep run -- sh -c 'exit 7'
echo "status $?"
"""


def test_the_recipes_run_and_compile_everything_once(cluster):
    text = (ROOT / "docs/clusters.md").read_text()
    section = text.partition("## Slurm recipes")[2].partition("\n## ")[0]
    recipes = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
    for number, recipe in enumerate(recipes):
        (cluster.folder / f"recipe{number}.sh").write_text(f"#!/bin/sh -e\n{recipe}")
    for name in ("model", "train.py"):
        (cluster.folder / name).write_text(MODEL)
        (cluster.folder / name).chmod(0o755)
    del cluster.env["KERNKEEP_SERVE"]
    programs = f"{PROGRAM.parent}:{Path(sys.executable).parent}"
    done = subprocess.run(
        [Path(__file__).with_name("slurm"), cluster.folder / "slurm", "sh", "-c", SUBMIT],
        env=cluster.env
        | {
            "PATH": f"{programs}:{os.environ['PATH']}:/usr/sbin",
            "SCRATCH": str(cluster.node("scratch")),
            "TMPDIR": str(cluster.node("a")),
        },
        cwd=cluster.folder,
        capture_output=True,
        text=True,
        timeout=800,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "status 7" in done.stdout

    jobs = [(n, recipe) for n, recipe in enumerate(recipes) if "kernkeep run" in recipe]
    assert len(jobs) == 3
    for number, recipe in jobs:
        output = (cluster.folder / f"recipe{number}.sh.out").read_text()
        assert set(re.findall(r"finished (\d)", output)) == set("0123")
        cluster.log = cluster.folder / f"recipe{number}.sh.log"
        for tool in ("numba", "compiler"):
            assert len(cluster.events("compile", tool)) == (0 if "sbcast" in recipe else 1)
            assert len(cluster.events("hit", tool)) >= 3

"""Jobs on a pretended cluster: its nodes have their own temporary files, and share one cache."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KERNKEEP_TEST_BUILD", ROOT / "build/plain")).resolve()
PROGRAM = BUILD / "bin/kernkeep"
FULL = bool(os.environ.get("KERNKEEP_TEST_FULL"))
full_only = pytest.mark.skipif(not FULL, reason="left to the full form")

PRELUDE = """
import json, os, sys, time
from pathlib import Path

def meet(name="start"):
    "Returns once all the processes of this job have come here."
    Path(f"{name}-{os.environ['JOB']}-{os.getpid()}").touch()
    while len(list(Path().glob(f"{name}-{os.environ['JOB']}-*"))) < int(os.environ["RANKS"]):
        time.sleep(0.01)

def answer(*values):
    print(json.dumps(values), flush=True)
"""


def python_of(environment):
    """The Python of a folder of build/jits, or for None the one that runs the tests."""
    if environment is None:
        return sys.executable
    python = ROOT / "build/jits" / environment / "bin/python"
    if not python.exists():
        is_conda = environment.startswith("torch")
        pytest.skip(
            f"no {environment}: run `tools/check --full jits`"
            + (", or micromamba is not installed" if is_conda else "")
        )
    return python


class Cluster:
    def __init__(self, folder, python):
        self.folder = folder
        self.python = python
        self.cache = folder / "cache"
        self.log = folder / "events.log"
        self.errors = ""
        self._jobs = 0
        self._processes = []
        # Python reads a .pth file only in a directory of packages.
        (site := folder / "site").mkdir()
        (site / "sitecustomize.py").write_text(
            f"import site\nsite.addsitedir({str(BUILD / 'python')!r})\n"
        )
        theirs = ("KERNKEEP_", "TRITON_", "TORCH", "JAX_", "XLA_", "PYTHON", "CC", "CXX")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(theirs)} | {
            "KERNKEEP_CACHE_DIR": str(self.cache),
            "KERNKEEP_LOG": str(self.log),
            "KERNKEEP_SERVE": "all",
            "PYTHONPATH": str(site),
            "TRITON_HOME": str(folder / "home"),
            "XDG_CACHE_HOME": str(folder / "home"),
            "JAX_PLATFORMS": "cpu",
            "OMP_NUM_THREADS": "1",
        }

    def node(self, name):
        """Its temporary directory."""
        (folder := self.folder / f"node-{name}").mkdir(exist_ok=True)
        return folder

    def start(self, program, nodes, launcher=(), **variables):
        """One process on each node. Its argument is its rank."""
        self._jobs += 1
        script = self.folder / f"job{self._jobs}.py"
        script.write_text(PRELUDE + textwrap.dedent(program))
        env = self.env | {"JOB": str(self._jobs), "RANKS": str(len(nodes))} | variables
        started = [
            subprocess.Popen(
                [*launcher, self.python, script, str(rank)],
                env={k: str(v) for k, v in env.items() if v is not None}
                | {"TMPDIR": str(self.node(node))},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
            for rank, node in enumerate(nodes)
        ]
        self._processes += started
        return started

    def finish(self, processes):
        """The last answer of each. They must succeed."""
        answers, self.errors = [], ""
        for process in processes:
            output, errors = process.communicate(timeout=800)
            assert process.returncode == 0, errors
            self.errors += errors
            answers.append(json.loads(output.splitlines()[-1]) if output else None)
        return answers

    def run(self, program, nodes="a", **options):
        self.log.unlink(missing_ok=True)
        return self.finish(self.start(program, nodes, **options))

    def events(self, kind, tool=""):
        """Those of the last `run`."""
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [
            event
            for event in map(json.loads, lines)
            if event["event"] == kind and event.get("namespace", "").startswith(tool)
        ]

    def names(self, kind, tool=""):
        return sorted(event["kernel"] for event in self.events(kind, tool))

    def command(self, *arguments):
        return subprocess.check_output(
            [PROGRAM, *arguments], env=self.env, cwd=self.folder, text=True
        )

    def stop(self):
        for process in self._processes:
            process.kill()
            process.communicate()


@pytest.fixture
def cluster(tmp_path, environment):
    made = Cluster(tmp_path, python_of(environment))
    yield made
    made.stop()


@pytest.fixture
def environment():
    return None

"""All the tests share one cache of kernels; those that count compiles have one of their own."""

import importlib.util
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parents[2]
FULL = bool(os.environ.get("KERNKEEP_TEST_FULL"))
full_only = pytest.mark.skipif(not FULL, reason="left to the full form")

for variable in list(os.environ):
    if variable.startswith("KERNKEEP_") and not variable.startswith("KERNKEEP_TEST_"):
        del os.environ[variable]
os.environ.setdefault("KERNKEEP_TEST_KERNELS", str(ROOT / "build/test-kernels"))
os.environ["KERNKEEP_CACHE_DIR"] = os.environ["KERNKEEP_TEST_KERNELS"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60 if FULL else 12,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


class Host:
    """Runs Python programs in fresh processes, with an empty cache and a log of events."""

    def __init__(self, folder):
        self.folder = folder
        self.cache = folder / "cache"
        self.log = folder / "events.log"
        self.env = os.environ | {
            "KERNKEEP_CACHE_DIR": str(self.cache),
            "KERNKEEP_LOG": str(self.log),
        }

    def start(self, program, *arguments):
        script = self.folder / "program.py"
        script.write_text(textwrap.dedent(program))
        return subprocess.Popen(
            [sys.executable, "-B", script, *arguments],
            env=self.env,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, program, *arguments):
        """What the program prints. It must succeed."""
        with self.start(program, *arguments) as process:
            try:
                output, errors = process.communicate(timeout=300)
            finally:
                process.kill()
        assert process.returncode == 0, errors
        return output.strip()

    def command(self, *arguments):
        """What the `kernkeep` command prints. It must succeed."""
        program = Path(importlib.util.find_spec("kernkeep").origin).with_name("kernkeep")
        return subprocess.check_output(
            [program, *arguments], env=self.env, cwd=self.folder, text=True
        )

    def compiled_keys(self):
        events = map(json.loads, self.log.read_text().splitlines())
        return [event["key"] for event in events if event["event"] == "compile"]


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path)

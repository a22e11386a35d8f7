import json
import os
import shutil
import subprocess

import pytest


class Host:
    """Runs host.cpp in a folder of its own, with its own cache and event log."""

    def __init__(self, folder):
        self.folder = folder
        self.program = os.environ["TEST_HOST"]
        self.cache = folder / "cache"
        self.environment = {
            "PATH": os.environ["PATH"],
            "TMPDIR": str(folder),
            "KERNKEEP_CACHE_DIR": str(self.cache),
            "KERNKEEP_LOG": str(folder / "log"),
        }

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return str(self.folder / name)

    def numbered(self, count):
        return [self.write(f"{i}.c", f"int f(void) {{ return {i}; }}") for i in range(count)]

    def run(self, *arguments, under=(), cwd=None, **variables):
        if under and not shutil.which(under[0]):
            pytest.skip(f"{under[0]} is not installed")
        done = subprocess.run(
            [*under, self.program, *arguments],
            env=self.environment | variables,
            cwd=cwd or self.folder,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def events(self, kind):
        events = map(json.loads, (self.folder / "log").read_text().splitlines())
        return [event for event in events if event["event"] == kind]


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path)

"""The command as a black box: each test has a directory of its own, and makes its own input."""

import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("KERNKEEP_TEST_COMMAND", str(ROOT / "build/dev/bin/kernkeep"))


class Command:
    """Runs kernkeep. An array among the arguments is saved, and stands for its file."""

    def __init__(self, cache):
        self.program = PROGRAM
        self.cache = cache
        self.log = Path.cwd() / "events.log"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("KERNKEEP_")}
        self.env |= {"KERNKEEP_CACHE_DIR": str(cache), "KERNKEEP_LOG": str(self.log)}

    def run(self, *arguments, status=0, env=None, **options):
        words = [self.program]
        for position, argument in enumerate(arguments):
            if isinstance(argument, np.ndarray):
                np.save(f"argument{position}.npy", argument)
                argument = f"argument{position}.npy"
            words.append(argument if isinstance(argument, bytes) else str(argument))
        options.setdefault("stdout", subprocess.PIPE)
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(
            words, env=self.env | (env or {}), stderr=subprocess.PIPE, timeout=300, **options
        )
        assert done.returncode == status, done.stderr.decode(errors="replace")
        return done

    def text(self, *arguments, **options):
        return self.run(*arguments, **options).stdout.decode()

    def json(self, *arguments, **options):
        return json.loads(self.text(*arguments, "--json", **options))

    def reduce(self, *arguments, **options):
        return np.load(io.BytesIO(self.run("reduce", *arguments, "-o", "-", **options).stdout))

    def refusal(self, *arguments, status=1, **options):
        """The one line with which the command fails."""
        done = self.run(*arguments, status=status, **options)
        assert not done.stdout
        (line,) = done.stderr.decode().splitlines()
        assert line.startswith("kernkeep: ")
        return line.removeprefix("kernkeep: ")

    def events(self, kind):
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [event for event in map(json.loads, lines) if event["event"] == kind]

    def entries(self):
        return sorted(self.cache.glob("*/*"))


@pytest.fixture(autouse=True)
def _own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def common_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def kk(common_cache):
    """With a cache that the tests share, so that each kernel is compiled once."""
    return Command(common_cache)


@pytest.fixture
def cold(tmp_path):
    """With a cache that does not exist yet."""
    return Command(tmp_path / "cache")


@pytest.fixture
def field():
    return np.random.default_rng(1).normal(size=(5, 6, 7))


@pytest.fixture
def ocean():
    folder = ROOT.parent / "shared/data/ocean"
    if not folder.is_dir():
        pytest.skip("the ocean data is not in ../shared/data")
    return folder

"""Compilers as black boxes. Each test has a folder and a cache of its own."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("TEST_PROGRAMS", ROOT / "build/plain/bin"))
WRAP = PROGRAMS / "kernkeep-wrap"
FULL = bool(os.environ.get("KERNKEEP_TEST_FULL"))

COMPILERS = {
    "gcc": (["gcc"], ["g++"]),
    "wrapped": ([WRAP, "gcc"], [WRAP, "g++"]),
    "built-in": ([PROGRAMS / "kernkeep-cc"], [PROGRAMS / "kernkeep-c++"]),
}

# A process of its own loads each library, so that its destructors run and nothing stays loaded.
HOST = r"""
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char** argv) {
  void* library = dlopen(argv[1], RTLD_NOW);
  if (!library) return fprintf(stderr, "%s\n", dlerror()), 1;
  printf("%g\n", ((double (*)(void))dlsym(library, "answer"))());
}
"""


def write(files, folder="."):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


class Toolchain:
    def __init__(self, kind, folder, host):
        self.cc, self.cxx = COMPILERS[kind]
        self.host = host
        self.cache = folder / f"cache-{kind}"
        self.log = folder / f"log-{kind}"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("KERNKEEP_")}
        self.env |= {"KERNKEEP_CACHE_DIR": str(self.cache), "KERNKEEP_LOG": str(self.log)}

    def run(self, *words, status=0, env=None, **options):
        """`status=None` takes any."""
        if "input" not in options:
            options["stdin"] = subprocess.DEVNULL
        done = subprocess.run(
            [str(word) for word in words],
            env=self.env | {name: str(value) for name, value in (env or {}).items()},
            capture_output=True,
            text=True,
            timeout=300,
            **options,
        )
        assert status in (None, done.returncode), done.stderr
        return done

    def kernkeep(self, *words, **options):
        return self.run(PROGRAMS / "kernkeep", *words, **options)

    def call(self, library, **options):
        return float(self.run(self.host, Path(library).absolute(), **options).stdout)

    def answer(self, *arguments, **options):
        """Builds a library, and gives what its function `answer` returns."""
        is_cxx = any(str(word).endswith(".cpp") for word in arguments)
        compiler = self.cxx if is_cxx else self.cc
        library = Path("answer.so").absolute()
        library.unlink(missing_ok=True)
        self.run(*compiler, "-fPIC", "-shared", *arguments, "-o", library, **options)
        return self.call(library)

    def events(self):
        """Those since the last call."""
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        self.log.unlink(missing_ok=True)
        return [event for event in map(json.loads, lines) if event["event"] != "wait"]

    def outcomes(self):
        return [event["event"] for event in self.events()]


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    program = tmp_path_factory.mktemp("host") / "host"
    libraries = ["-Wl,--no-as-needed", "-ldl", "-lm"]
    subprocess.run(
        ["gcc", "-xc", "-", "-o", program, *libraries], input=HOST, text=True, check=True
    )
    return program


@pytest.fixture
def toolchain(tmp_path, host, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return lambda kind: Toolchain(kind, tmp_path, host)


@pytest.fixture
def gcc(toolchain):
    return toolchain("gcc")


@pytest.fixture
def wrapped(toolchain):
    return toolchain("wrapped")


@pytest.fixture
def built_in(toolchain):
    return toolchain("built-in")


@pytest.fixture(params=["wrapped", "built-in"])
def ours(request, toolchain):
    return toolchain(request.param)

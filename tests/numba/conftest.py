"""Runs programs that use Numba, with and without kernkeep, on a cache of their own."""

import compileall
import gc
import importlib.util
import json
import multiprocessing
import os
import runpy
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

FULL = bool(os.environ.get("KERNKEEP_TEST_FULL"))
PACKAGE = Path(importlib.util.find_spec("kernkeep").origin).parent

for variable in list(os.environ):
    if variable.startswith(("KERNKEEP_", "NUMBA_")) and not variable.startswith("KERNKEEP_TEST_"):
        del os.environ[variable]
os.environ["OPENBLAS_NUM_THREADS"] = "1"
compileall.compile_dir(PACKAGE, quiet=2)  # Or else each of several hundred processes would.

PRELUDE = """\
import ctypes, enum, collections, operator, os, sys
import numba, numpy as np
from numba import cfunc, guvectorize, njit, prange, types, vectorize
from numba.experimental import jitclass, structref
from numba.extending import *
"""


def _as_main(folder, script, arguments, env, output):
    os.chdir(folder)
    os.environ.update(env)
    sys.argv, sys.dont_write_bytecode = [script, *arguments], True
    sys.path.insert(0, str(folder))
    with open(f"{output}.out", "w", 1) as sys.stdout, open(f"{output}.err", "w", 1) as sys.stderr:
        try:
            import _kernkeep_serve

            _kernkeep_serve.serve_from_environment()
            runpy.run_path(script, run_name="__main__")
        except BaseException:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
    os._exit(0)


class Forked:
    """A program in a child of this process, which has loaded Numba but compiled nothing.

    That saves a second for each run. Its addresses are its siblings', so use `Project.fresh` to
    show that none is stored.
    """

    def __init__(self, project, script, arguments, env):
        import kernkeep  # noqa: F401
        from numba.core.registry import cpu_target

        cpu_target.target_context.refresh()
        gc.freeze()
        project.runs += 1
        self._output = project.folder / f"run{project.runs}"
        self.process = multiprocessing.get_context("fork").Process(
            target=_as_main, args=(project.folder, script, arguments, env, self._output)
        )
        self.process.start()

    def finish(self):
        """What it printed. It must succeed."""
        self.process.join(600)
        self.process.kill()
        self.errors = self._output.with_suffix(".err").read_text()
        assert self.process.exitcode == 0, self.errors[-2000:]
        return self._output.with_suffix(".out").read_text().strip()


class Project:
    def __init__(self, folder):
        self.folder = folder / "project"
        self.folder.mkdir()
        self.cache = folder / "cache"
        self.runs = 0
        self._log = folder / "events.log"
        self._read = 0
        # Python reads a .pth file only in a directory of installed packages.
        (folder / "sitecustomize.py").write_text(
            f"import site; site.addsitedir({str(PACKAGE.parent)!r})"
        )
        self.env = {
            "KERNKEEP_SERVE": "numba",
            "KERNKEEP_CACHE_DIR": str(self.cache),
            "KERNKEEP_LOG": str(self._log),
            "PYTHONPATH": str(folder),
            "PYTHONDONTWRITEBYTECODE": "1",
        }

    def write(self, main=None, prelude=PRELUDE, **modules):
        for name, text in ({"main": main} | modules).items():
            if text is not None:
                (self.folder / f"{name}.py").write_text(prelude + textwrap.dedent(text))

    def edit(self, module, old, new):
        """Keeps the file's time, as `cp -p` or a fast editor would."""
        file = self.folder / f"{module}.py"
        text, times = file.read_text(), file.stat()
        assert text.count(old) == 1
        file.write_text(text.replace(old, new))
        os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))

    def start(self, *arguments, **env):
        return Forked(self, "main.py", [*map(str, arguments)], self.env | env)

    def run(self, *arguments, **env):
        return self.start(*arguments, **env).finish()

    def run_unserved(self, *arguments, **env):
        """With no cache at all."""
        shutil.rmtree(self.folder / "__pycache__", ignore_errors=True)
        return self.run(*arguments, KERNKEEP_SERVE="", **env)

    def call(self, *command, **env):
        return subprocess.run(
            command,
            env=os.environ | self.env | env,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=7200,
        )

    def fresh(self, *arguments, **env):
        """What the program prints in a new interpreter. It must succeed."""
        done = self.call(sys.executable, "main.py", *arguments, **env)
        assert done.returncode == 0, done.stderr[-2000:]
        return done.stdout.strip()

    def command(self, *arguments):
        done = self.call(PACKAGE / "kernkeep", *arguments)
        assert done.returncode == 0, done.stderr[-2000:]
        return done.stdout

    def events(self):
        """Those since the last call."""
        lines = self._log.read_text().splitlines() if self._log.exists() else []
        new, self._read = lines[self._read :], len(lines)
        return [json.loads(line) for line in new]

    def compiled(self):
        """The names of what has been compiled, stored or not, since the last call."""
        return sorted(e["kernel"] for e in self.events() if e["event"] in ("compile", "uncached"))

    def uncached(self):
        return {e["kernel"]: e for e in self.events() if e["event"] == "uncached"}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)

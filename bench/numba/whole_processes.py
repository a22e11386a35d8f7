"""Whole processes of unmodified libraries, served by kernkeep and with Numba alone.

Run it on idle cores, with a Python that has requirements.txt and can import kernkeep. Times are
processor seconds, user and system. Numba alone has its own cache wherever a library asks for it.
"""

import argparse
import collections
import compileall
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from library_jobs import JOBS

SCRIPT = Path(__file__).with_name("library_jobs.py")
TOGETHER = 8
SECOND_PROCESSES = 3

READ_PTH = """
import site, sys, time
sys.path.append(sys.argv[1])
start = time.perf_counter()
site.addpackage(sys.argv[1], "kernkeep.pth", set())
print(time.perf_counter() - start)
"""


def installed_packages() -> Path:
    package = importlib.util.find_spec("kernkeep")
    if package is None or package.origin is None:
        sys.exit("this Python cannot import kernkeep")
    return Path(package.origin).parents[1]


class Runner:
    """Runs one job on caches that start empty, and adds the digests of its results to a set."""

    def __init__(self, job: str, folder: Path, digests: set[bytes], serve: str) -> None:
        own = Path(tempfile.mkdtemp(dir=folder))
        # Python reads a .pth file only in a directory of installed packages.
        site = f"import site; site.addsitedir({str(installed_packages())!r})"
        (own / "sitecustomize.py").write_text(site)
        self._command = [sys.executable, str(SCRIPT), job]
        self._digests = digests
        self._log = own / "log"
        self._started: list[subprocess.Popen[bytes]] = []
        self._env = os.environ | {
            "PYTHONPATH": str(own),
            "KERNKEEP_SERVE": serve,
            "KERNKEEP_CACHE_DIR": str(own / "kernkeep"),
            "KERNKEEP_PATH": "",
            "KERNKEEP_LOG": str(self._log),
            "NUMBA_CACHE_DIR": str(own / "numba"),
        }

    def start(self, processes: int = 1) -> "Runner":
        self._log.write_text("")
        self._started = [
            subprocess.Popen(self._command, env=self._env, stdout=subprocess.PIPE)
            for _ in range(processes)
        ]
        return self

    def seconds(self) -> float:
        """Waits for the processes that were started."""
        total = 0.0
        for process in self._started:
            _, status, usage = os.wait4(process.pid, 0)
            self._digests.add(process.communicate()[0])
            if status != 0:
                sys.exit(f"{self._command} failed")
            total += usage.ru_utime + usage.ru_stime
        return total

    def events(self) -> str:
        """Those of the last run."""
        names = (json.loads(line)["event"] for line in self._log.read_text().splitlines())
        return ", ".join(f"{count} {name}" for name, count in collections.Counter(names).items())


def compare(job: str, folder: Path, is_quick: bool, is_together: bool) -> None:
    digests: set[bytes] = set()

    def runners() -> tuple[Runner, Runner]:
        return Runner(job, folder, digests, serve=""), Runner(job, folder, digests, serve="numba")

    def report(what: str, alone: float, ours: float, events: str) -> None:
        cells = [job, what, f"{alone:.2f}", f"{ours:.2f}", f"{ours / alone:.3f}", events]
        print(f"| {' | '.join(cells)} |", flush=True)

    # Side by side, so that whatever disturbs one disturbs the other.
    alone, served = (runner.start() for runner in runners())
    first = alone.seconds()
    report("first process", first, served.seconds(), served.events())

    turns = range(SECOND_PROCESSES)
    theirs = statistics.median(alone.start().seconds() for _ in turns[: 1 if is_quick else None])
    ours = statistics.median(served.start().seconds() for _ in turns)
    report("second process", theirs, ours, served.events())

    if is_together:
        alone, served = runners()
        note = f" (alone: {TOGETHER} times the first)" if is_quick else ""
        theirs = TOGETHER * first if is_quick else alone.start(TOGETHER).seconds()
        ours = served.start(TOGETHER).seconds()
        report(f"{TOGETHER} cold processes{note}", theirs, ours, served.events())
    if len(digests) != 1:
        sys.exit(f"the results of {job} differ")


def report_start_of_python() -> None:
    command = [sys.executable, "-c", READ_PTH, str(installed_packages())]
    for value in ("", "numba"):
        env = os.environ | {"KERNKEEP_SERVE": value}
        seconds = statistics.median(
            float(subprocess.check_output(command, env=env)) for _ in range(21)
        )
        print(f"kernkeep.pth, with KERNKEEP_SERVE={value!r}: {seconds * 1e3:.2f} ms\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help=f"any of {', '.join(JOBS)}")
    parser.add_argument("--quick", action="store_true", help="run Numba alone only twice")
    parser.add_argument("--no-together", action="store_true", help="leave out the cold processes")
    options = parser.parse_args()
    if unknown := set(options.jobs) - JOBS.keys():
        parser.error(f"there is no job {min(unknown)}")
    compileall.compile_dir(installed_packages(), quiet=1)  # As pip does.
    report_start_of_python()
    print("| Job | Run | Numba alone, s | Served, s | Ratio | Events |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for job in options.jobs:
            compare(job, Path(folder), options.quick, not options.no_together)


if __name__ == "__main__":
    main()

"""Each JIT with kernkeep beside its own cache, in processor seconds. See docs/performance.md.

Run it with a Python that has Numba and Triton. JAX and PyTorch are those of build/jits. A node is a
process with its own temporary directory, and only the cache is shared.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
OWN_CACHES = {
    "numba": "NUMBA_CACHE_DIR",
    "jax": "JAX_COMPILATION_CACHE_DIR",
    "torch": "TORCHINDUCTOR_CACHE_DIR",
    "triton": "TRITON_CACHE_DIR",
}


class Setup:
    """One tool with one kind of cache."""

    def __init__(self, tool: str, is_served: bool, package: Path, folder: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.cache = self.folder / "cache"
        python = ROOT / "build/jits" / tool / "bin/python"
        self.command = [str(python) if python.exists() else sys.executable, f"{HERE}/job.py", tool]
        (self.folder / "sitecustomize.py").write_text(
            f"import site\nsite.addsitedir({str(package)!r})\n"
        )
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("KERNKEEP_")}
        self.env |= {"PYTHONPATH": str(self.folder), "OMP_NUM_THREADS": "1", "JAX_PLATFORMS": "cpu"}
        if is_served:
            self.env |= {"KERNKEEP_SERVE": tool, "KERNKEEP_CACHE_DIR": str(self.cache)}
        else:
            self.env[OWN_CACHES[tool]] = str(self.cache)
            self.env["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"

    def run(self, nodes: str, launcher: tuple[str, ...] = ()) -> tuple[float, float]:
        """The seconds of all the first calls, and of the whole processes."""
        meeting = tempfile.mkdtemp(dir=self.folder)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        processes = []
        for node in nodes:
            (self.folder / node).mkdir(exist_ok=True)
            command = [*launcher, *self.command, meeting, str(len(nodes))]
            env = self.env | {"TMPDIR": str(self.folder / node)}
            processes.append(subprocess.Popen(command, env=env, stdout=subprocess.PIPE))
        calls = sum(float(process.communicate()[0]) for process in processes)
        return calls, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def files_in(*folders: Path) -> str:
    sizes = [p.stat().st_size for folder in folders for p in folder.rglob("*") if p.is_file()]
    return f"{len(sizes)}, {sum(sizes) / 1e6:.2f} MB"


def nfs_requests(setups: list[Setup]) -> list[int]:
    """The lab's CPU is emulated, so a warm process is traced here, and its calls made there."""
    for setup in setups:
        trace = ("strace", "-f", "-qq", "--seccomp-bpf", "-e", "trace=%file", "-o")
        setup.run("n", (*trace, str(setup.folder / "trace")))
    replay = [sys.executable, f"{HERE}/replay.py", *(str(setup.folder) for setup in setups)]
    output = subprocess.check_output(
        [ROOT / "tests/nfs/run", "4.2", *replay], env=os.environ | {"KERNKEEP_NFS_CLIENTS": "1"}
    )
    return list(json.loads(output.splitlines()[-1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path, help="the folder `python` of a build")
    parser.add_argument("tools", nargs="*", default=list(OWN_CACHES))
    parser.add_argument("--rounds", type=int, default=7, help="of warm processes")
    parser.add_argument("--nfs", action="store_true", help="count requests, in the NFS lab")
    arguments = parser.parse_args()
    rows, filled = [], []
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as scratch:
        for tool in arguments.tools:
            own, ours, alone = (
                Setup(tool, is_served, arguments.package.resolve(), Path(scratch))
                for is_served in (False, True, False)
            )
            one = alone.run("a")[0]
            cold = [setup.run("abcd")[0] for setup in (own, ours)]
            warm = [[own.run("a"), ours.run("a")] for _ in range(arguments.rounds)]
            uncacheable = min(statistics.median(w[side][0] for w in warm) for side in (0, 1))
            for side, setup in enumerate((own, ours)):
                call, whole = (statistics.median(w[side][part] for w in warm) for part in (0, 1))
                row = [tool, ("its own", "kernkeep")[side], f"{call:.3f}", f"{whole:.2f}"]
                row += [f"{cold[side]:.1f}", f"{cold[side] / one:.2f}"]
                compiles = (cold[side] - 4 * uncacheable) / (one - uncacheable)
                row += [f"{compiles:.2f}", files_in(setup.cache)]
                rows.append([*row, files_in(*(setup.folder / node for node in "abcd"))])
            filled += [own, ours]
        requests = map(str, nfs_requests(filled)) if arguments.nfs else [""] * len(rows)
        print(
            "| Tool | Cache | Warm call, s | Warm process, s | Four cold calls, s | Over one alone"
            " | The same, less warm calls | Files in the cache | Files on the four nodes"
            " | NFS requests, warm |"
        )
        print("| --- " * 10 + "|")
        for row, count in zip(rows, requests, strict=True):
            print("|", " | ".join([*row, count]), "|")
    print(
        "\nTargets: a warm process is no slower, and four cold ones compile at most 1.4 times one."
    )


if __name__ == "__main__":
    main()

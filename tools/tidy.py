"""Runs clang-tidy once on each of the named C and C++ files, from the top of the repository.

Unlike run-clang-tidy it also covers what no CMake target compiles: the examples, and the headers
that only the JIT reads. Any other header is checked through the files that include it.

Where the build compiles sources in batches, each batch is checked as one file.

A file that has passed is skipped until something that it reads has changed.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path("build/tidy")
KERNELS = Path("runtime/reduce/kernels")
CONFIGS = [Path(".clang-tidy")]
NOISE = re.compile(r"^\d+ warnings? (and \d+ errors? )?generated\.\n", re.MULTILINE)


class Run:
    """One call of clang-tidy, and its record of having passed."""

    def __init__(self, program: str, arguments: list[str], compile_command: str = "") -> None:
        self.command = [program, "--quiet", *arguments]
        self.compile_command = compile_command
        name = hashlib.sha256(repr((self.command, compile_command)).encode()).hexdigest()
        self.record = (BUILD / "passed" / name).resolve()
        self.depfile = self.record.with_suffix(".d")

    def has_passed(self) -> bool:
        # By ctime, because a package manager gives new files old modification times.
        try:
            _, *read = shlex.split(self.depfile.read_text().replace("\\\n", " "))
            inputs = [*map(Path, read), *CONFIGS, Path(self.command[0])]
            return max(file.stat().st_ctime for file in inputs) < self.record.stat().st_mtime
        except (OSError, ValueError):
            return False

    def passes(self) -> bool:
        self.record.parent.mkdir(exist_ok=True)
        self.record.unlink(missing_ok=True)
        start = self.record.with_suffix(".start")
        start.touch()
        program, *arguments = self.command
        command = [program, f"--extra-arg=-Wp,-MD,{self.depfile}", *arguments]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        print(NOISE.sub("", done.stdout), end="", flush=True)
        if done.returncode == 0:
            start.rename(self.record)
        return done.returncode == 0


def compile_commands() -> dict[Path, dict[str, str]]:
    """One command for each file, however many targets compile it."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    return {Path(entry["file"]).resolve(): entry for entry in reversed(entries)}


def batches_of(commands: dict[Path, dict[str, str]]) -> dict[Path, Path]:
    """For each source that the build has in a batch, the file that includes the largest such."""
    batches = [file for file in commands if file.parent.name == "Unity"]
    return {
        Path(name).resolve(): batch
        for batch in sorted(batches, key=os.path.getsize)
        for name in re.findall(r'#include "(.+)"', batch.read_text())
    }


def precompile(entry: dict[str, str]) -> None:
    """Makes a precompiled header, for which Ninja would first build all that its target needs."""
    header = Path(entry["file"])
    command = re.sub(r" -o \S+", f" -o {header.with_suffix('.pch')}", entry["command"])
    subprocess.run(command, shell=True, cwd=entry["directory"], check=True)


def kernel_flags() -> list[str]:
    """As in the worker: no system headers, and the kernels under their installed name."""
    mount = BUILD / "jit-include/kernkeep/kernels"
    mount.parent.mkdir(parents=True, exist_ok=True)
    if not mount.is_symlink():
        mount.symlink_to(KERNELS.resolve())
    includes = ["-nostdlibinc", f"-I{mount.parent.parent}"]
    return ["-xc++-header", "-std=gnu++20", "-DKERNKEEP_KERNEL_ABI=abi_revision", *includes]


def example_flags(file: Path) -> list[str]:
    """Our public headers, and those of the libraries that the build has found."""
    commands = (BUILD / "compile_commands.json").read_text()
    libraries = sorted({*re.findall(r"-isystem (\S+)", commands), "/usr/include/eigen3"})
    # Debian allows one release of Clang's <omp.h> at a time. GCC's will do, less one attribute.
    gcc = subprocess.check_output(["gcc", "-print-file-name=include"], text=True).strip()
    return [
        "-std=c11" if file.suffix == ".c" else "-std=c++20",
        *(f"-I{path}" for path in Path().glob("runtime/**/include")),
        *(f"-isystem{path}" for path in libraries),
        *("-fopenmp", f"-idirafter{gcc}", "-D__malloc__(free)="),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--clang-tidy", default="clang-tidy")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()

    program = shutil.which(arguments.clang_tidy)
    if not program:
        parser.error(f"{arguments.clang_tidy} is not installed")

    commands = compile_commands()
    database = BUILD / "once"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(list(commands.values())))

    # The longest first, so that the last jobs end together.
    files: list[Path] = sorted(arguments.files, key=os.path.getsize, reverse=True)
    batches = batches_of(commands)
    wanted = {batches[file.resolve()] for file in files if file.resolve() in batches}
    in_batch = [
        f"-p={database}",
        f"--config-file={CONFIGS[0]}",
        "--checks=-bugprone-suspicious-include",
    ]
    runs = [
        Run(program, [str(batch), *in_batch], commands[batch]["command"] + batch.read_text())
        for batch in sorted(wanted, key=os.path.getsize, reverse=True)
    ]
    for file in files:
        if file.resolve() in batches:
            continue
        if entry := commands.get(file.resolve()):
            runs.append(Run(program, [str(file), f"-p={database}"], entry["command"]))
        elif file.is_relative_to(KERNELS):
            runs.append(Run(program, [str(file), "--", *kernel_flags()]))
        elif file.suffix in (".c", ".cpp"):
            runs.append(Run(program, [str(file), "--", *example_flags(file)]))

    due = [run for run in runs if not run.has_passed()]
    used = " ".join(run.compile_command for run in due)
    headers = [
        entry
        for entry in commands.values()
        if entry["file"].endswith("cmake_pch.hxx.cxx")
        and entry["file"].removesuffix(".cxx") in used
    ]

    with ThreadPoolExecutor(arguments.jobs) as pool:
        list(pool.map(precompile, headers))
        failures = list(pool.map(Run.passes, due)).count(False)
    print(
        f"clang-tidy: {len(runs)} runs, {len(runs) - len(due)} unchanged, {failures} with findings"
    )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

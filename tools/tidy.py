"""Runs clang-tidy once on each of the named C and C++ files, from the top of the repository.

Unlike run-clang-tidy it also covers what no CMake target compiles: the examples, and the headers
that only the JIT reads. Any other header is checked through the files that include it.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path("build/tidy")
KERNELS = Path("runtime/reduce/kernels")
KERNEL_LIBRARY = Path("jit/headers")
NOISE = re.compile(r"^\d+ warnings? (and \d+ errors? )?generated\.\n", re.MULTILINE)


def compile_commands() -> dict[Path, dict[str, str]]:
    """One command for each file, however many targets compile it."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    return {Path(entry["file"]).resolve(): entry for entry in reversed(entries)}


def precompile(entry: dict[str, str]) -> None:
    """Makes a precompiled header, for which Ninja would first build all that its target needs."""
    header = Path(entry["file"])
    command = re.sub(r" -o \S+", f" -o {header.with_suffix('.pch')}", entry["command"])
    subprocess.run(command, shell=True, cwd=entry["directory"], check=True)


def flags_outside_the_build(file: Path) -> list[str]:
    language = ["-xc", "-std=c11"] if file.suffix in (".c", ".h") else ["-xc++", "-std=c++20"]
    if file.is_relative_to(KERNELS) or file.is_relative_to(KERNEL_LIBRARY):
        # As in the worker: no system headers, and the kernels under their installed name.
        mount = BUILD / "jit-include/kernkeep/kernels"
        mount.parent.mkdir(parents=True, exist_ok=True)
        if not mount.is_symlink():
            mount.symlink_to(KERNELS.resolve())
        includes = ["-nostdlibinc", f"-idirafter{KERNEL_LIBRARY}", f"-I{mount.parent.parent}"]
        return [*language, *includes, "-Wno-pragma-once-outside-header"]
    # An example sees our public headers, and those of the libraries that the build has found.
    commands = (BUILD / "compile_commands.json").read_text()
    libraries = sorted(set(re.findall(r"-isystem (\S+)", commands)))
    public = [*Path().glob("runtime/**/include"), *file.parent.glob("include")]
    return [
        *language,
        *(f"-I{p}" for p in public),
        *(f"-isystem{p}" for p in libraries),
        "-fopenmp",
    ]


def is_checked_alone(file: Path) -> bool:
    return file.suffix in (".c", ".cpp") or any(map(file.is_relative_to, (KERNELS, KERNEL_LIBRARY)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--clang-tidy", default="clang-tidy")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()

    commands = compile_commands()
    database = BUILD / "once"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(list(commands.values())))

    # The longest first, so that the last jobs end together.
    files = sorted(filter(is_checked_alone, arguments.files), key=os.path.getsize, reverse=True)
    used = " ".join(commands[f.resolve()]["command"] for f in files if f.resolve() in commands)
    headers = [
        entry
        for entry in commands.values()
        if entry["file"].endswith("cmake_pch.hxx.cxx")
        and entry["file"].removesuffix(".cxx") in used
    ]
    runs = [
        [arguments.clang_tidy, "--quiet", str(file)]
        + (
            [f"-p={database}"]
            if file.resolve() in commands
            else ["--", *flags_outside_the_build(file)]
        )
        for file in files
    ]

    def passes(command: list[str]) -> bool:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        print(NOISE.sub("", done.stdout), end="", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(arguments.jobs) as pool:
        list(pool.map(precompile, headers))
        failures = list(pool.map(passes, runs)).count(False)
    print(f"clang-tidy: {len(files)} files, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

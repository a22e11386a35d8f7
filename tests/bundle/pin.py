"""Writes pinned/ anew: python3 tests/bundle/pin.py build/dev/bin/kernkeep

The bundle and the keys there stand for the bundles that users have built. Run this only after
raising a revision, or adding an operation.
"""

import json
import subprocess
import sys
from pathlib import Path

PINNED = Path(__file__).resolve().parent / "pinned"


def run(*command):
    done = subprocess.run(command, env={}, check=True, stdout=subprocess.PIPE, text=True)
    return done.stdout


def current_keys(program):
    """Every loop shape of one reduction, and one of each of the others."""
    report = run(program, "explain", PINNED / "keys.toml", "--target", "x86-64", "--json")
    return "".join(
        f"{kernel['key']} {kernel['name']}\n"
        for kernel in json.loads(report)["kernels"]
        if kernel["name"].endswith("-along") or kernel["name"].startswith("sum-float32-")
    )


if __name__ == "__main__":
    (_, kernkeep) = sys.argv
    (PINNED / "keys.txt").write_text(current_keys(kernkeep))
    options = ["--target", "x86-64,aarch64", "-o", PINNED / "fixture.kkb"]
    print(run(kernkeep, "precompile", PINNED / "fixture.toml", *options), end="")

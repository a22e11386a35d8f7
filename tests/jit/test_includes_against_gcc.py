"""Include directories on random layouts, edited between runs, with gcc as the judge.

`#include_next` is left to includes_test.cpp: compilers disagree on what is next after a file that
was found beside its includer.
"""

import os
import random
import subprocess

import pytest

DIRECTORIES = ["one", "two", "three"]
NAMES = ["a.h", "b.h", "config.h", "sub/a.h", "sub/b.h", "sub/config.h"]
SEEDS = range(300 if os.environ.get("KERNKEEP_TEST_FULL") else 16)


class Layout:
    """Each header that is read adds its own number to the function's, in order."""

    def __init__(self, folder, seed):
        self.folder, self.random, self.clock = folder, random.Random(seed), 0
        for directory in DIRECTORIES:
            (folder / directory / "sub").mkdir(parents=True)
        for _ in range(self.random.randint(4, 14)):
            self.edit()

    def mention(self):
        """Lines that include a header if it is there, in one of the ways that people do."""
        name = self.random.choice(NAMES)
        name = self.random.choice([name] * 4 + [name.split("/")[-1], f"../two/{name}"])
        operand = self.random.choice([f"<{name}>", f'"{name}"'])
        form = self.random.choice(["plain", "plain", "macro", "absolute", "ask"])
        test, include = f"__has_include({operand})", f"include {operand}"
        if form == "macro":
            test, include = f"HAS({name})", f"include TEXT({name})"
        elif form == "absolute":
            path = f'"{self.folder}/{self.random.choice(DIRECTORIES)}/{self.random.choice(NAMES)}"'
            test, include = f"__has_include({path})", f"include {path}"
        action = "n += 1;" if form == "ask" else f"#{include}"
        return f"#if __INCLUDE_LEVEL__ < 4 && {test}\n{action}\n#endif\n"

    def edit(self):
        path = self.folder / self.random.choice(DIRECTORIES) / self.random.choice(NAMES)
        files = [each for each in sorted(self.folder.rglob("*.h")) if not each.is_symlink()]
        action = self.random.choice(["write"] * 4 + ["link", "remove"])
        path.unlink(missing_ok=True)
        if action == "link" and path not in files and files:
            path.symlink_to(self.random.choice(files))
        elif action != "remove":
            self.clock += 1
            once = self.random.choice(["", "#pragma once\n"])
            mentions = "".join(self.mention() for _ in range(self.random.randint(0, 2)))
            path.write_text(f"{once}n = n * 31 + {self.clock};\n{mentions}")

    def source(self):
        mentions = "".join(self.mention() for _ in range(5))
        return (
            "#define TEXT(x) #x\n#define HAS(x) __has_include(#x)\n"
            f"int f(void) {{\nunsigned n = 0;\n{mentions}return n % 1000003;\n}}\n"
        )


def by_gcc(source, options):
    text = subprocess.run(
        ["gcc", "-E", "-P", *options, source], capture_output=True, text=True, check=True
    ).stdout
    n = 0
    for line in text.splitlines():
        if line.startswith("n = n * 31 + "):
            n = n * 31 + int(line[13:-1])
        n = (n + (line == "n += 1;")) % 2**32
    return n % 1000003


@pytest.mark.parametrize("seed", SEEDS)
def test_a_kernel_reads_what_gcc_reads_also_after_edits(host, seed):
    layout = Layout(host.folder / "tree", seed)
    source = host.write("main.c", layout.source())
    searched = layout.random.sample(DIRECTORIES, layout.random.randint(1, 3))
    options = [f"-I{layout.folder / directory}" for directory in searched]
    for _ in range(4):
        assert int(host.run(*options, source)) == by_gcc(source, options)
        layout.edit()

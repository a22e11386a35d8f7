"""Random projects, built and edited many times, by gcc and through the cache."""

import os
import random
import shutil
from pathlib import Path

import pytest
from conftest import FULL, write

FOLDERS = [".", "a", "b", "c", "a/sub"]
HEADERS = ["one.h", "two.h", "config.h", "endian.h"]
SEARCHES = ["-I", "-isystem", "-iquote", "-idirafter"]
OPTIONS = ["-O0", "-O1", "-O2", "-Ofast", "-g", "-Wall", "-DSWITCH", "-USWITCH", "-std=c99"]
OPTIONS += ["-ffast-math", "-fno-fast-math", "-funsigned-char", "-fsigned-char", "-pipe", "-MMD"]

# Each header that is entered adds its own number to a sum, at a weight that shows the order.
SOURCE = """
int g(void);
double answer(void) {{
  unsigned sum = 1;{unused}
#define ADD(n) sum = (sum * 31 + n) % 9973;
{includes}
#ifdef __OPTIMIZE__
  ADD(1)
#endif
  ADD((char)200 < 0)
  ADD(g())
  return sum;
}}
"""


class Project:
    def __init__(self, seed, gcc):
        self.random = random.Random(seed)
        self.gcc = gcc
        for folder in [*FOLDERS, "lib1", "lib2"]:
            Path(folder).mkdir(exist_ok=True)
        self.write_source()
        self.choose_options()
        self.write_library("lib2")
        for _ in range(8):
            self.write_header()

    def inclusion(self, name, suffix=""):
        spelled = self.random.choice(['"{}"', "<{}>"]).format(name)
        # The system's endian.h declares functions, so it cannot stand inside one.
        if name == "endian.h":
            return '#if __has_include("a/endian.h")\n#include "a/endian.h"\n#endif\n'
        operand = self.random.choice([spelled, "NAME"])
        return (
            f"#if __has_include{suffix}({spelled})\n#undef NAME\n#define NAME {spelled}\n"
            f"#include{suffix} {operand}\n#else\nADD(7)\n#endif\n"
        )

    def write_source(self):
        includes = "".join(map(self.inclusion, self.random.sample(HEADERS, 3)))
        unused = self.random.choice(["", " int unused;", " int unused; /* a remark */"])
        write({"f.c": SOURCE.format(includes=includes, unused=unused)})

    def any_header(self):
        return Path(self.random.choice(FOLDERS), self.random.choice(HEADERS))

    def write_header(self):
        path, number = self.any_header(), self.random.randrange(1000)
        text = f"ADD({number})\n#ifdef SWITCH\nADD(3)\n#endif\n"
        text += self.inclusion(self.random.choice(HEADERS))
        if self.random.random() < 0.3:
            text = f"#if __INCLUDE_LEVEL__ < 4\n{text}#endif\n"
        else:
            text = f"#ifndef GUARD{number}\n#define GUARD{number}\n{text}#endif\n"
        before = path.stat() if path.exists() else None
        path.unlink(missing_ok=True)
        path.write_text(text)
        if before:  # As `cp -p` and tar leave it.
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def link_header(self):
        path, target = self.any_header(), self.any_header()
        if target.is_file() and not target.is_symlink() and path != target:
            path.unlink(missing_ok=True)
            path.symlink_to(os.path.relpath(target, path.parent))

    def remove_header(self):
        self.any_header().unlink(missing_ok=True)

    def write_library(self, folder=None):
        folder = folder or self.random.choice(["lib1", "lib2"])
        write({"g.c": f"int g(void) {{ return {self.random.randrange(100)}; }}"})
        if self.random.random() < 0.5:
            self.gcc.run("gcc", "-fPIC", "-shared", "g.c", "-o", f"{folder}/libg.so")
        else:
            Path(folder, "libg.so").unlink(missing_ok=True)
            self.gcc.run("gcc", "-fPIC", "-c", "g.c")
            self.gcc.run("ar", "rcs", f"{folder}/libg.a", "g.o")

    def choose_options(self):
        folders = self.random.sample(FOLDERS[1:], 3)
        self.options = [word for f in folders for word in (self.random.choice(SEARCHES), f)]
        self.options += self.random.choices(OPTIONS, k=4)

    def move(self):
        place = Path.cwd().with_name(f"moved{self.random.randrange(10**9)}")
        shutil.copytree(".", place, symlinks=True)
        os.chdir(place)

    def edit(self):
        edits = [self.write_header] * 3 + [self.link_header, self.remove_header, self.move]
        edits += [self.write_source, self.choose_options, self.write_library]
        self.random.choice(edits)()

    def build(self, toolchain):
        """What it returns, the compiler's messages, and the dependency file."""
        Path("f.d").unlink(missing_ok=True)
        libraries = ["-Llib1", "-Llib2", "-lg", "-Wl,-rpath,$ORIGIN/lib1:$ORIGIN/lib2"]
        words = [*self.options, "-fPIC", "-shared", "f.c", *libraries, "-o", "f.so"]
        messages = toolchain.run(*toolchain.cc, *words).stderr
        rule = Path("f.d").read_text() if "-MMD" in self.options else None
        return toolchain.call("f.so"), messages, rule


@pytest.mark.parametrize("seed", range(40 if FULL else 4))
def test_every_build_is_what_the_compiler_gives(gcc, wrapped, built_in, toolchain, seed):
    clang = toolchain("built-in")
    clang.env["KERNKEEP_WRAPPED"] = "1"  # The built-in compiler alone, for its own messages.
    project = Project(seed, gcc)
    for _ in range(15):
        expected = project.build(gcc)
        assert project.build(wrapped) == expected
        ours = project.build(built_in)
        assert ours == project.build(clang)
        assert ours[0] == expected[0]
        project.edit()
    for each in (wrapped, built_in):
        assert set(each.outcomes()) == {"compile", "hit"}

"""kernkeep-cc and kernkeep-c++, as a tool that runs a compiler sees them."""

import ctypes
import itertools
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import Command

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86's options")


class Compiler(Command):
    serial = itertools.count()

    def __init__(self, cache, name):
        super().__init__(cache)
        self.program = str(Path(self.program).with_name(name))

    def load(self, *arguments, **options):
        output = Path(f"{next(self.serial)}.so").absolute()
        self.run("-fPIC", "-shared", *arguments, "-o", output, **options)
        return ctypes.CDLL(str(output))

    def errors(self, *arguments, **options):
        done = self.run(*arguments, status=1, **options)
        assert not done.stdout
        return done.stderr.decode()

    def compiles(self):
        return len(self.events("compile"))


@pytest.fixture
def cc(tmp_path):
    return Compiler(tmp_path / "cache", "kernkeep-cc")


@pytest.fixture
def cxx(tmp_path):
    return Compiler(tmp_path / "cache", "kernkeep-c++")


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return path


def returning(expression, prefix="", path="f.c"):
    return write(path, f"{prefix}\nint f(void) {{ return {expression}; }}\n")


def test_it_exports_what_a_compiler_would(cc):
    source = """
        int table[] = {7};
        static int own(void) { return 1; }
        __attribute__((visibility("hidden"))) int hidden(void) { return 2; }
        int shown(void) { return own() + hidden(); }
    """
    library = cc.load("-O0", write("x.c", source))
    assert library.shown() == 3
    assert ctypes.c_int.in_dll(library, "table").value == 7
    assert not hasattr(library, "own")
    assert not hasattr(library, "hidden")


def test_the_language_follows_the_program_the_suffix_and_x(cc, cxx):
    source = """
        #ifdef __cplusplus
        extern "C"
        #endif
        int f(void) { return sizeof 'a'; }
    """
    assert cc.load(write("a.c", source)).f() == 4
    assert cc.load(write("a.cpp", source)).f() == 1
    assert cxx.load("a.c").f() == 1
    assert cxx.load("-x", "c", "a.cpp").f() == 4
    assert cc.load("-xc", "-", input=source.encode()).f() == 4


@pytest.mark.parametrize(
    ("options", "value"),
    [("-DN", 1), ("-D N=2 -DN=3", 3), ("-DN=2 -UN", 0), ("-U N -DN=4", 4), ("-Wp,-DN=5", 5)],
)
def test_the_last_word_on_a_macro_holds(cc, options, value):
    source = returning("N", "#ifndef N\n#define N 0\n#endif")
    assert cc.load(*options.split(), source).f() == value


def test_the_places_of_the_source_and_its_headers_are_not_in_the_key(cc):
    returning("NEAR + FAR", '#include "near.h"\n#include <far.h>', "a/src/f.c")
    write("a/src/near.h", "#define NEAR 1")
    write("a/include/far.h", "#define FAR 20")
    shutil.copytree("a", "b c")
    assert cc.load("-Ia/include", "-Imissing", "a/src/f.c").f() == 21
    assert cc.load("-I", Path("b c/include").absolute(), "b c/src/f.c", "-lm", "-pipe").f() == 21
    assert cc.load("a/src/f.c", "-L/a", "-Wl,-rpath,/a", env={"CPATH": "b c/include"}).f() == 21
    assert cc.compiles() == 1

    write("a/src/near.h", "#define NEAR 2")
    assert cc.load("-Ia/include", "a/src/f.c").f() == 22


def test_only_a_quoted_name_is_looked_for_beside_the_source(cc):
    write("limits.h", "#error not this one")
    assert cc.load(returning("CHAR_BIT", "#include <limits.h>")).f() == 8


def test_a_header_beside_the_source_may_have_a_standard_name(cc):
    write("features.h", "#define N 9")
    write("math.h", '#pragma once\n#include <math.h>\n#include "features.h"')
    assert cc.load(returning("sqrt(N)", '#include "math.h"')).f() == 3
    message = cc.errors("-shared", returning("sqrt(M)", '#include "math.h"'))
    assert "undeclared identifier 'M'" in message
    assert "1 error generated" in message


def test_installed_headers_are_found_but_never_replace_the_standard_ones(cc):
    source = returning("XXH_VERSION_NUMBER > 0", "#include <stdio.h>\n#include <xxhash.h>")
    assert cc.load("-I/usr/include", source).f() == 1
    files = cc.text("-M", "-I/usr/include", source).split()
    assert "/usr/include/xxhash.h" in files
    assert not [file for file in files if re.search("/(stdio|stdlib|string).h|/bits/", file)]


def test_nostdinc_keeps_installed_headers_out_of_the_key(cc):
    source = returning("CHAR_BIT", "#include <limits.h>\n#if 0\n#include <xxhash.h>\n#endif")
    assert "xxhash.h" in cc.text("-M", source)
    assert cc.text("-M", "-nostdinc", source) == "f.o: f.c\n"
    assert cc.load("-nostdinc", source).f() == 8


def test_nostdinc_keeps_an_installed_folder_that_is_named(cc):
    source = returning(1, "#include <stdio.h>\n#include <xxhash.h>")
    for option in ("-I", "-isystem"):
        files = cc.text("-M", "-nostdinc", option, "/usr/include", source).split()
        assert "/usr/include/xxhash.h" in files
        assert "/usr/include/stdio.h" not in files


def test_warnings_are_shown_but_not_those_of_system_headers(cc):
    write("include/h.h", "static int g(void) { int unused; return __LINE__; }")
    source = returning("g()", "#include <h.h>")
    options = ["-shared", "-Wall", "-Wno-maybe-uninitialized", source, "-o", "f.so"]
    assert b"unused variable" in cc.run("-Iinclude", *options).stderr
    assert cc.run("-isystem", "include", *options).stderr == b""
    assert ctypes.CDLL(str(Path("f.so").absolute())).f() == 1


def test_errors_name_the_files_and_leave_the_output_alone(cc):
    write("include/bad.h", "\nint x = y;")
    source = returning("z", "#include <bad.h>", "src/my-file.c")
    write("f.so", "old")
    lines = cc.errors("-shared", "-Iinclude", source, "-o", "f.so").splitlines()
    assert lines[0] == "In file included from src/my-file.c:1:"
    assert lines[1].startswith("include/bad.h:2:9: error: use of undeclared identifier 'y'")
    assert any(line.startswith("src/my-file.c:2:22: error: ") for line in lines)
    assert lines[-2:] == [
        "2 errors generated.",
        "kernkeep-cc: error: cannot compile the kernel 'my-file'",
    ]
    assert Path("f.so").read_text() == "old"
    assert not list(Path().glob(".kernkeep*"))


def test_the_output_is_replaced_whole_so_a_loaded_copy_goes_on_working(cc):
    cc.run("-shared", returning(1), "-o", "f.so")
    first = ctypes.CDLL(str(Path("f.so").absolute()))
    assert os.access("f.so", os.X_OK)
    cc.run("-shared", returning(2), "-o", "f.so")
    assert first.f() == 1
    assert ctypes.CDLL(os.path.abspath(shutil.copy("f.so", "copy.so"))).f() == 2


@pytest.mark.parametrize(
    "options",
    [
        "-Llib -lseven",
        "-L lib -l seven -Wl,-rpath -Wl,lib",
        "-Wl,-rpath=lib -lseven",
        "lib/libseven.so",
    ],
)
def test_it_links_a_library(cc, options):
    library = write("lib/seven.c", "int seven(void) { return 7; }")
    subprocess.check_call(["cc", "-shared", "-fPIC", library, "-o", "lib/libseven.so"])
    assert cc.load(returning("seven()", "int seven(void);"), *options.split()).f() == 7


def test_a_missing_library_is_named(cc):
    assert "libabsent.so" in cc.errors("-shared", returning(1), "-labsent", "-o", "f.so")
    assert not Path("f.so").exists()


def test_compiling_and_then_linking_compiles_once(cc):
    cc.run("-c", "-O2", returning("N"), "-DN=6")
    os.remove("f.c")
    assert cc.load("f.o", "-lm", "-O2", "-Wl,-O1,-z,relro", "-Wl,-Bsymbolic-functions").f() == 6
    assert cc.compiles() == 1
    assert "undeclared identifier" in cc.errors("-c", returning("N"))


def test_an_object_that_is_damaged_or_another_compilers_is_refused(cc):
    cc.run("-c", returning(123))
    Path("f.o").write_bytes(Path("f.o").read_bytes().replace(b"return 123", b"return 124"))
    assert "f.o: the object is damaged" in cc.errors("-shared", "f.o")
    subprocess.check_call(["cc", "-c", "f.c"])
    assert "f.o: only an object from `kernkeep-cc -c`" in cc.errors("-shared", "f.o")


def test_it_writes_rules_for_make(cc):
    write("a b.h", "")
    write("system/s.h", "")
    options = ["-isystem", "system", returning(1, '#include "a b.h"\n#include <s.h>')]
    assert cc.text("-M", *options) == "f.o: f.c \\\n a\\ b.h \\\n system/s.h\n"
    assert cc.compiles() == 0
    cc.run("-MMD", "-MP", "-c", *options, "-o", "g.o")
    assert Path("g.d").read_text() == "g.o: f.c \\\n a\\ b.h\na\\ b.h:\n"
    cc.run("-MM", "-MT", "all", "-MF", "rule", *options)
    assert Path("rule").read_text().startswith("all: f.c")


def test_a_bundle_of_its_cache_serves_with_compiling_off(cc, cold):
    source = returning("N", '#include "n.h"')
    write("n.h", "#define N 5")
    cc.load("-O3", source)
    cold.run("precompile", "--from-cache", cold.cache, "-o", "app.kkb")
    offline = {"KERNKEEP_CACHE_DIR": "off", "KERNKEEP_NO_COMPILE": "1", "KERNKEEP_PATH": "app.kkb"}
    assert cc.load("-O3", source, env=offline).f() == 5
    message = cc.errors("-shared", "-O1", source, env=offline)
    assert "compiling is switched off" in message
    assert "-O3" in message


def test_the_manifest_of_its_cache_builds_the_same_kernel(cc, cold):
    cc.load(returning(5), "-lz")
    write("kernels.toml", cold.text("manifest"))
    shutil.rmtree(cold.cache)
    cold.run("precompile", "kernels.toml")
    assert cc.load("f.c", "-lz", env={"KERNKEEP_NO_COMPILE": "1"}).f() == 5


@on_x86
def test_a_nest_of_short_loops_is_vectorised_along_its_rows_at_o3(cc):
    source = """
        #define TERM(k) a[20 * i + j] += u[k / 3 * 20 + i] * v[20 * k + j];
        void f(double* restrict a, const double* restrict u, const double* restrict v) {
          for (int j = 0; j < 20; ++j)
            for (int i = 0; i < 20; ++i) {
              TERM(0) TERM(1) TERM(2) TERM(3) TERM(4) TERM(5) TERM(6) TERM(7) TERM(8)
            }
        }
    """
    cc.run("-O3", "-march=x86-64-v3", "-shared", write("f.c", source), "-o", "f.so")
    code = subprocess.check_output(["objdump", "-d", "f.so"], text=True)
    assert re.search(r"vfmadd\d+pd", code)
    assert "vmovhpd" not in code  # As gathering a column would need.


def test_explain_says_why_it_compiled_again(cc, cold):
    for value in (1, 2):
        cc.load(f"-DWIDTH={value}", returning("WIDTH", path="stencil.c"))
    assert "WIDTH" in cold.text("explain", "stencil")


@on_x86
@pytest.mark.parametrize(
    ("options", "target"),
    [
        ("-march=native -msse4.2", "x86-64-v2"),
        ("-march=x86-64 -mtune=native", "x86-64"),
        ("-march=x86-64 -mssse3", "x86-64-v2"),
        ("-mavx2 -march=znver4", "x86-64-v4"),
    ],
)
def test_machine_options_choose_the_target(cc, options, target):
    cc.run("-shared", *options.split(), returning(1), env={"KERNKEEP_TARGET": "x86-64-v2"})
    assert [event["target"] for event in cc.events("compile")] == [target]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-shared", "no input files"),
        ("f.c", "linking a program is not supported"),
        ("-shared f.c g.c", "'g.c'"),
        ("-shared absent.c", "absent.c: cannot open"),
        ("-shared f.f90", "f.f90 is not named as C or C++"),
        ("-shared f.c -o ./f.c", "both the input and the output"),
        ("-shared f.c -o", "'-o' needs a value"),
        ("-c f.o", "'f.o' is an object"),
        ("-E f.c", "'-E'"),
        ("-x fortran f.c", "'fortran'"),
        ("-shared f.c libx.a", "static library 'libx.a'"),
        ("-shared f.c @more", "response file '@more'"),
        ("-shared f.c -fsanitize=address", "'-fsanitize=address'"),
        ("-shared f.c -include x.h", "'-include'"),
        ("-shared f.c -Wl,-soname,x", "linker option '-soname'"),
        ("-shared f.c -Wl,-z,defs", "linker option '-z defs'"),
        ("-shared f.c -Ofast -fno-fast-math", "leave out -Ofast"),
        ("-shared f.c -march=power9", "'-march=power9'"),
        ("-shared f.c -mavx512f", "'-mavx512f' needs -march=x86-64-v4"),
    ],
)
def test_what_it_cannot_do_is_refused_by_name(cc, arguments, words):
    returning(1)
    (line,) = cc.errors(*arguments.split(), env={"KERNKEEP_TARGET": "x86-64"}).splitlines()
    assert line.startswith("kernkeep-cc: error: ")
    assert words in line
    assert os.listdir() == ["f.c"]


def test_it_answers_the_questions_of_tools_that_sniff_a_compiler(cc, cxx):
    assert re.match(r"gcc-compatible kernkeep-cc \d+\.\d+\.\d+ ", cc.text("--version"))
    assert "kernkeep-c++" in cxx.text("--version")
    assert re.fullmatch(r"\d+\.\d+\.\d+\n", cc.text("-dumpfullversion"))
    assert cc.text("-dumpmachine").startswith(platform.machine())
    assert "-shared" in cc.text("--help")

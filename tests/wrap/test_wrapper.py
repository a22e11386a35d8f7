"""kernkeep-wrap, as a build system and an administrator see it."""

import os
import pty
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import ROOT, WRAP, write

GCC = shutil.which("gcc")
CLANG = max(Path("/usr/bin").glob("clang-[0-9]*"), default="clang")
SOURCE = '#include "v.h"\ndouble answer(void) { int unused; return V; }\n'


@pytest.fixture(autouse=True)
def project(toolchain):
    write({"f.c": SOURCE, "v.h": "#define V 42\n"})


def script(path, text):
    write({path: f"#!/bin/sh\n{text}\n"})
    Path(path).chmod(0o755)
    return Path(path).absolute()


def files_made_by(toolchain, *words, **options):
    """Also the status and the messages. The files are then removed."""
    before = set(Path().rglob("*"))
    done = toolchain.run(*words, status=None, **options)
    made = {path: path.read_bytes() for path in set(Path().rglob("*")) - before}
    for path in made:
        path.unlink()
    return done.returncode, done.stdout, done.stderr, made


@pytest.mark.parametrize("compiler", [GCC, CLANG])
@pytest.mark.parametrize(
    "words",
    [
        "-Wall -g -c f.c",
        "-c f.c -oout/x.o -MD",
        "-c f.c -MMD -MP -MF rule -MT a -MQ $b -o out/x.o",
        "-c f.c -Wp,-MD,rule -pipe -lm -fno-gcse-lm -Wno-such-thing -Wall",
        "-Wall -MD -c f.c g.c",
        "-Wall -MD -fPIC -shared f.c -o out/x.so -Wl,-s,--build-id=none",
    ],
)
def test_the_files_and_messages_are_the_compilers_on_a_miss_and_a_hit(wrapped, compiler, words):
    write({"g.c": "int g;", "out/kept": ""})
    words = words.replace("-fno-gcse-lm", "-fno-gcse-lm" if compiler == GCC else "").split()
    expected = files_made_by(wrapped, compiler, *words)
    assert expected[0] == 0
    for outcome in ["compile", "hit"]:
        assert files_made_by(wrapped, WRAP, compiler, *words) == expected
        assert set(wrapped.outcomes()) == {outcome}


@pytest.mark.parametrize(
    "words",
    [
        "-c f.c -Wall -Werror",
        "-c absent.c",
        "-c f.c -DV= -include absent.h",
        "-c f.c -o absent/f.o",
        "-c f.c -o",
        "-c f.c --no-such-option",
        "-shared f.c -labsent",
        "",
    ],
)
def test_a_failure_is_the_compilers(wrapped, words):
    expected = files_made_by(wrapped, GCC, *words.split())
    assert expected[0] != 0
    for _ in range(2):
        assert files_made_by(wrapped, WRAP, GCC, *words.split()) == expected


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("gfortran -c m.f90", "something other than C or C++"),
        ("gcc -c a.S", "something other than C or C++"),
        ("gcc -S f.c", "makes no object"),
        ("gcc -c f.c -fstack-usage", "write further files"),
        ("gcc -c f.c -aux-info prototypes", "changed during the compile"),
        ("gcc -c f.c -fprofile-use -w", "files that we cannot list"),
        ("gcc -c f.c -dM", "what the preprocessor prints"),
        ("gcc -c f.c -fopt-info-all=report", "changed during the compile"),
        ("gcc -c incbin.c", "assembly reads a file"),
    ],
)
def test_what_cannot_be_keyed_runs_unchanged_and_the_log_says_why(wrapped, words, reason):
    write({"m.f90": "subroutine s\nend\n", "a.S": "nop\n"})
    write({"incbin.c": '__asm__(".INC" "BIN \\"v.h\\"");'})
    expected = files_made_by(wrapped, *words.split())
    assert expected[0] == 0
    for _ in range(2):
        assert files_made_by(wrapped, WRAP, *words.split()) == expected
        (event,) = wrapped.events()
        assert event["event"] == "uncached"
        assert reason in event["reason"]


def test_a_precompiled_header_is_not_mistaken_for_its_source(wrapped, gcc):
    gcc.run("gcc", "-fPIC", "v.h")
    write({"v.h": "#define V 43\n"})
    assert wrapped.answer("f.c") == gcc.answer("f.c") == 42
    assert wrapped.outcomes() == ["uncached"]


def test_a_compile_and_a_one_step_build_share_an_entry(wrapped):
    wrapped.run(WRAP, "gcc", "-fPIC", "-c", "f.c")
    assert wrapped.answer("f.o") == wrapped.answer("f.c", "-lm") == 42
    assert wrapped.outcomes() == ["compile", "hit"]


def test_standard_input_is_cached_and_its_errors_are_reported(wrapped):
    assert [wrapped.answer("-xc", "-", input=SOURCE) for _ in range(2)] == [42, 42]
    assert wrapped.outcomes() == ["compile", "hit"]
    assert (
        "oops" in wrapped.run(WRAP, "gcc", "-xc", "-c", "-", input="#error oops", status=1).stderr
    )


def test_warnings_name_this_commands_files_and_quote_todays_lines(wrapped):
    for name in ["tmp1/a.c", "tmp2/longer b.c"]:
        write({name: SOURCE})
        words = ["gcc", "-Wall", "-I.", "-c", name]
        assert wrapped.run(WRAP, *words).stderr == wrapped.run(*words).stderr
    assert wrapped.outcomes() == ["compile", "hit"]
    write({name: SOURCE.replace("}", "} // remark")})
    assert "// remark" in wrapped.run(WRAP, *words).stderr


def test_warnings_follow_the_locale_and_the_terminal(wrapped):
    words = ["gcc", "-Wall", "-c", "f.c"]
    for locale in ["C", "C.UTF-8", "C"]:
        env = {"LC_ALL": locale}
        assert wrapped.run(WRAP, *words, env=env).stderr == wrapped.run(*words, env=env).stderr
    assert wrapped.outcomes() == ["compile", "compile", "hit"]
    screen, terminal = pty.openpty()
    env = wrapped.env | {"TERM": "xterm", "NO_COLOR": ""}
    subprocess.run([WRAP, *words], stderr=terminal, env=env, check=True)
    assert b"\x1b[" in os.read(screen, 1 << 16)


def test_names_that_only_the_object_shows_are_in_the_key(wrapped):
    for name in ["first.c", "second.c", "second.c"]:
        write({name: "int f(int x) { return x + 1; }"})
        wrapped.run(WRAP, "gcc", "-fsanitize=undefined", "-c", name, "-o", "f.o")
        assert (b"first.c" in Path("f.o").read_bytes()) == (name == "first.c")
    assert wrapped.outcomes() == ["compile", "compile", "hit"]


def test_debug_information_names_the_checkout_that_was_built(wrapped):
    source = ROOT / "tests/wrap/released/total.cpp"
    for folder in ["one", "two", "two"]:
        Path(folder).mkdir(exist_ok=True)
        wrapped.run(WRAP, "g++", "-g", "-c", source, cwd=folder, env={"KERNKEEP_DEBUG": 1})
        assert bytes(Path(folder).absolute()) in Path(folder, "total.o").read_bytes()
    assert wrapped.outcomes() == ["compile", "compile", "hit"]


def test_the_compiler_is_known_by_its_contents(wrapped):
    assembler = Path(shutil.which("as")).read_bytes()
    for folder, tail in [("one", b""), ("two", b""), ("two", b"patched")]:
        write({f"{folder}/as": ""})
        Path(folder, "as").write_bytes(assembler + tail)
        Path(folder, "as").chmod(0o755)
        wrapped.run(WRAP, "gcc", f"-B{Path.cwd()}/{folder}/", "-c", "f.c")
    assert wrapped.outcomes() == ["compile", "hit", "compile"]


def test_a_script_in_front_of_the_compiler_keeps_its_effects(wrapped):
    write({"f.c": "#include <w.h>\ndouble answer(void) { return W + X; }"})
    write({"hidden/w.h": "#define W 1\n"})
    wrapped.cc = [WRAP, script("site-cc", 'CPATH=hidden exec gcc -DX="$X" "$@"')]
    assert [wrapped.answer("f.c", env={"X": x}) for x in (1, 2, 1)] == [2, 3, 2]
    assert wrapped.outcomes() == ["compile", "compile", "hit"]


def test_native_means_this_processor(wrapped):
    """Another node's driver spells it otherwise."""
    spelling = 'for word; do shift; set -- "$@" "$(echo "$word" | sed "s/=native/=$CPU/")"; done'
    wrapped.cc = [WRAP, script("node-cc", f'{spelling}\nexec gcc "$@"')]
    for cpu in ["native", "x86-64" if os.uname().machine == "x86_64" else "armv8-a", "native"]:
        wrapped.answer("f.c", "-march=native", env={"CPU": cpu})
    assert wrapped.outcomes() == ["compile", "compile", "hit"]


def test_a_link_named_as_the_compiler_also_serves_mpicc(wrapped):
    Path("links").mkdir()
    Path("links/gcc").symlink_to(WRAP)
    wrapped.env["PATH"] = f"{Path.cwd()}/links:{wrapped.env['PATH']}"
    wrapped.env["OMPI_CC"] = wrapped.env["MPICH_CC"] = "gcc"
    write(
        {"v.h": "#include <mpi.h>\n#define V MPI_SUCCESS\n", "g.c": "double answer() {return 1;}"}
    )
    for compiler, source, value in [("gcc", "g.c", 1), ("mpicc", "f.c", 0)]:
        for wrapped.cc in ([compiler], [WRAP, compiler]):
            assert [wrapped.answer(source), wrapped.answer(source)] == [value, value]
            outcomes = wrapped.outcomes()
            assert (len(outcomes), outcomes[1]) == (2, "hit")


@pytest.mark.parametrize("order", [("ours", "ccache"), ("ccache", "ours")])
def test_links_to_ccache_may_be_on_the_path_too(wrapped, order):
    for folder, program in [("ours", WRAP), ("ccache", shutil.which("ccache"))]:
        Path(folder).mkdir()
        Path(folder, "gcc").symlink_to(program)
    path = [*(str(Path(folder).absolute()) for folder in order), wrapped.env["PATH"]]
    wrapped.env |= {"PATH": ":".join(path), "CCACHE_DIR": str(Path("ccache").absolute())}
    wrapped.cc = ["gcc"]
    assert wrapped.answer("f.c") == 42
    assert wrapped.run("gcc", "--version").stdout.startswith("gcc")


@pytest.mark.parametrize(
    "words",
    [
        "-include <(echo '#define N 2')",
        "-include /dev/stdin <<<'#define N 2'",
        "-DREAD <<<'#define N 2'",
        "@<(echo -DN=2)",
        "-DN=2 -Wl,--version-script=/dev/stdin <<<'{global: answer; local: *;};'",
    ],
)
def test_a_pipe_reaches_the_compiler(wrapped, words):
    source = '#ifdef READ\n#include "/dev/stdin"\n#endif\n#ifndef N\n#define N 1\n#endif\n'
    write({"n.c": source + "double answer(void) { return N; }"})
    wrapped.run("bash", "-c", f'"$0" "$1" -fPIC -shared n.c -o n.so {words}', WRAP, CLANG)
    assert wrapped.call("n.so") == 2


def test_macros_count_in_a_pragma_that_clang_prints_unexpanded(wrapped):
    source = '#if __has_include("tight.h")\n#define N 1\n#endif\n#ifndef N\n#define N 8\n#endif\n'
    source += "#pragma pack(N)\ndouble answer(void) { return sizeof(struct { char c; long l; }); }"
    write({"p.c": source})
    wrapped.cc = [WRAP, CLANG]
    assert wrapped.answer("p.c", "-DN=1", "-UN") == wrapped.answer("p.c") == 16
    assert wrapped.answer("p.c", "-UN", "-DN=1") == 9
    write({"tight.h": ""})
    assert wrapped.answer("p.c") == 9


def test_the_preprocessors_warnings_are_todays(wrapped):
    write({"w.c": '#if !__has_include("fast.h")\n#warning slow\n#endif\nint w;', "fast.h": ""})
    assert wrapped.run(WRAP, "gcc", "-c", "w.c").stderr == ""
    assert "not a directory" in wrapped.run(WRAP, "gcc", "-c", "w.c", "-Iv.h").stderr
    Path("fast.h").unlink()
    for _ in range(2):
        assert "slow" in wrapped.run(WRAP, "gcc", "-c", "w.c").stderr
    assert wrapped.outcomes() == ["compile", "compile", "compile", "hit"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("f.c -fvisibility=hidden", "f.c -fvisibility=default"),
        ("f.c -g", "f.c -g -fdebug-compilation-dir=/src"),
        ("f.c -fbasic-block-sections=list=list", "f.c -fbasic-block-sections=list=list"),
        ("f.c -fsanitize=undefined -fsanitize-ignorelist=ignored", None),
    ],
)
def test_options_that_name_files_and_folders_are_keyed_whole(wrapped, first, second):
    write({"hidden": "", "default": "", "list": "!other\n", "ignored": "src:f.c\n", "g.c": SOURCE})
    wrapped.run(WRAP, CLANG, "-c", *first.split())
    write({"list": "!answer\n"})
    wrapped.run(WRAP, CLANG, "-c", *(second or first.replace("f.c", "g.c")).split())
    assert wrapped.outcomes() == ["compile", "compile"]


def test_an_assertion_in_a_temporary_folder_hits_and_names_todays_file(wrapped):
    for folder in ["tmp1", "tmp2", "tmp333"]:
        write({f"{folder}/a.c": "#include <assert.h>\nvoid check(int x) { assert(x); }"})
        words = ["gcc", "-c", Path(folder, "a.c").absolute()]
        assert files_made_by(wrapped, WRAP, *words) == files_made_by(wrapped, *words)
    assert wrapped.outcomes() == ["compile", "hit", "compile"]


def test_explain_shows_a_folder_that_reaches_the_code(wrapped):
    for folder in ["tmp1", "tmp2"]:
        write({f"{folder}/a.c": "double answer(void) { return __FILE__[3]; }"})
        assert wrapped.answer(f"{folder}/a.c") == ord(folder[3])
    assert "__FILE__ is tmp2/a.c" in wrapped.kernkeep("explain", "answer").stdout


def test_a_bad_setting_costs_a_warning_and_the_cache(wrapped):
    done = wrapped.run(WRAP, "gcc", "-c", "f.c", env={"KERNKEEP_TARGET": "znver3"})
    assert "znver3" in done.stderr
    assert Path("f.o").exists()


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it names a level of x86-64")
def test_the_target_holds_for_an_uncached_command_too(wrapped):
    words = [WRAP, "gcc", "-march=native", "-dM", "-E", "f.c"]
    assert "__SSE4_2__" not in wrapped.run(*words, env={"KERNKEEP_TARGET": "x86-64"}).stdout


def test_a_missing_compiler_is_named(wrapped):
    assert "no-such-cc" in wrapped.run(WRAP, "no-such-cc", "-c", "f.c", status=127).stderr
    assert "Usage" in wrapped.run(WRAP, status=2).stderr


def test_processes_that_start_together_compile_once(wrapped):
    def build(i):
        wrapped.run(WRAP, "gcc", "-fPIC", "-shared", "f.c", "-o", f"{i}.so")
        return wrapped.call(f"{i}.so")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(build, range(4))) == [42] * 4
    assert sorted(wrapped.outcomes()) == ["compile", "hit", "hit", "hit"]


def during_the_compile(command):
    """A compiler that runs `command` between the preprocessor and the compile."""
    return script("cc", f'case "$*" in *object.o*) {command};; esac\nexec gcc "$@"')


def test_an_edit_during_the_compile_is_not_stored_under_the_old_key(wrapped):
    wrapped.cc = [WRAP, during_the_compile('[ -z "$EDIT" ] || echo "#define V 43" >v.h')]
    assert wrapped.answer("f.c", env={"EDIT": 1}) == 43
    write({"v.h": "#define V 42\n"})
    assert wrapped.answer("f.c") == 42


def test_a_header_that_appears_during_the_compile_is_not_stored_under_the_old_key(wrapped):
    write({"f.c": SOURCE.replace('"v.h"', "<v.h>"), "first/kept": ""})
    wrapped.cc = [WRAP, during_the_compile('[ -z "$EDIT" ] || echo "#define V 43" >first/v.h')]
    assert wrapped.answer("f.c", "-Ifirst", "-I.", env={"EDIT": 1}) == 43
    Path("first/v.h").unlink()
    assert wrapped.answer("f.c", "-Ifirst", "-I.") == 42


def test_a_signal_reaches_the_compiler_and_leaves_nothing_behind(wrapped):
    Path("temporary").mkdir()
    compiler = during_the_compile("touch started; exec sleep 200")
    env = wrapped.env | {"TMPDIR": str(Path("temporary").absolute())}
    with subprocess.Popen([WRAP, compiler, "-c", "f.c"], env=env) as process:
        while not Path("started").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.terminate()
        assert process.wait(100) == -signal.SIGTERM
    assert [*Path("temporary").iterdir(), *wrapped.cache.rglob("*.claim")] == []


def test_a_cache_that_cannot_be_written_only_costs_a_compile(wrapped):
    assert wrapped.answer("f.c", env={"KERNKEEP_CACHE_DIR": Path("f.c/x").absolute()}) == 42


def test_a_bundle_serves_with_compiling_off_and_a_miss_shows_the_line(wrapped):
    wrapped.answer("f.c", "-Wall", env={"LC_ALL": "C"})
    wrapped.kernkeep("precompile", "--from-cache", wrapped.cache, "-o", "trial.kkb")
    env = {"KERNKEEP_CACHE_DIR": "off", "KERNKEEP_PATH": "trial.kkb", "KERNKEEP_NO_COMPILE": 1}
    assert wrapped.answer("f.c", "-Wall", env=env | {"LC_ALL": "C.UTF-8"}) == 42
    write({"f.c": SOURCE.replace("return V", "return -V")})
    miss = wrapped.run(WRAP, "gcc", "-fPIC", "-Wall", "-c", "f.c", env=env, status=1)
    assert "return -V" in miss.stderr


@pytest.mark.parametrize(
    ("edit", "option", "shown"),
    [
        ({"f.c": SOURCE + "int stamp = 1234;\n"}, "-O1", "stamp = 1234"),
        ({"v.h": "#define V 1\n"}, "-O1", "header v.h"),
        ({}, "-O2", "option -O2"),
    ],
)
def test_explain_shows_what_changed(wrapped, edit, option, shown):
    wrapped.answer("f.c", "-O1")
    write(edit)
    wrapped.answer("f.c", option)
    assert shown in wrapped.kernkeep("explain", "answer").stdout

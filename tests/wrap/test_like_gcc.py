"""Inputs on which an imitation of a compiler goes wrong. Both programs must give gcc's result."""

import errno
import platform
from pathlib import Path

import pytest
from conftest import write

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")


def returning(value, before=""):
    return f"{before}\ndouble answer(void) {{ return {value}; }}\n"


def choosing(condition, before=""):
    return returning("V", f"{before}\n#if {condition}\n#define V 1\n#else\n#define V 0\n#endif")


@pytest.fixture
def expect(ours, gcc):
    """Checks gcc, a miss and a hit."""

    def check(value, *arguments):
        assert gcc.answer(*arguments) == value
        ours.events()
        assert [ours.answer(*arguments), ours.answer(*arguments)] == [value, value]
        outcomes = ours.outcomes()
        assert set(outcomes[len(outcomes) // 2 :]) == {"hit"}

    return check


def test_one_header_under_two_names_includes_its_own_neighbour(expect):
    chooser = '#ifdef P\n#include "p/impl.h"\n#else\n#include "q/impl.h"\n#endif'
    write({"impl.h": '#include "v.h"\n', "p/v.h": "#define V 32\n", "q/v.h": "#define V 64\n"})
    write({"f.c": returning("V", chooser)})
    for folder in "pq":
        Path(folder, "impl.h").symlink_to("../impl.h")
    expect(64, "f.c")
    write({"q/v.h": "#define V 65\n"})
    expect(65, "f.c")


def test_a_header_that_appears_after_a_raw_string_is_noticed(expect):
    raw = 'const char* text = R"(" /*)";\nextern "C" double answer(void);'
    write({"f.cpp": choosing('__has_include("late.h")', raw)})
    expect(0, "f.cpp")
    write({"late.h": ""})
    expect(1, "f.cpp")


@pytest.mark.parametrize(
    ("condition", "before"),
    [
        ("HAS_IT", '#define HAS_IT __has_include("it.h")'),
        ("__has_include(TEXT(it.h))", "#define TEXT(name) #name"),
        ('__has_include("{cwd}/it.h")', ""),
        ("HAS_NEXT", "#include <next.h>"),
    ],
)
def test_has_include_sees_what_is_there(expect, condition, before):
    probe = "#if __has_include_next(<next.h>)\n#define HAS_NEXT 1\n#endif\n"
    write({"f.c": choosing(condition.format(cwd=Path.cwd()), before), "a/next.h": probe})
    expect(0, "f.c", "-Ia", "-Ib")
    write({"it.h": "", "b/next.h": ""})
    expect(1, "f.c", "-Ia", "-Ib")


HEADER_LAYOUTS = {
    "a local endian.h": {
        "endian.h": "#define V 7\n",
        "f.c": returning("V + LITTLE_ENDIAN - 1234", '#include <endian.h>\n#include "endian.h"'),
    },
    "include_next": {
        "a/v.h": "#include_next <v.h>\n#define V (W + 1)\n",
        "b/v.h": "#define W 6\n",
        "f.c": returning("V", "#include <v.h>"),
    },
    "tgmath.h": {"f.c": returning("sizeof(sqrt(2.0f)) + 3", "#include <tgmath.h>")},
    "two files named config.h": {
        "a/one.h": '#include "config.h"\n',
        "a/config.h": "#define V 3\n",
        "b/two.h": '#include "config.h"\n',
        "b/config.h": "#define W 4\n",
        "f.c": returning("V + W", "#include <one.h>\n#include <two.h>"),
    },
}


@pytest.mark.parametrize("layout", HEADER_LAYOUTS)
def test_headers_are_found_where_gcc_finds_them(expect, layout):
    write(HEADER_LAYOUTS[layout])
    expect(7, "f.c", "-Ia", "-Ib", "-lm")


def test_embed_reads_the_bytes_of_a_system_folder(built_in):
    """GCC has #embed only from release 15."""
    write({"f.c": returning("bytes[0]", "static const char bytes[] = {\n#embed <data>\n};")})
    for letter in "AB":
        write({"system/data": letter})
        options = ["-std=c23", "-isystem", "system", "--embed-dir=system"]
        assert built_in.answer("f.c", *options) == ord(letter)


@pytest.mark.parametrize("options", ["-Ofast -O2", "-O2 -ffast-math -fno-finite-math-only"])
def test_a_later_option_brings_nan_back(expect, options):
    body = "volatile double zero;\nstatic int is_nan(double x) { return x != x; }"
    write({"f.c": returning("is_nan(zero / zero)", body)})
    expect(1, "f.c", *options.split())


@on_x86
def test_the_defaults_are_those_of_a_compiler(expect):
    operands = "#include <math.h>\nvolatile double x = 0.1, y = 0.1;"
    write({"root.c": returning("sqrt(x * x - y * y)", operands)})
    expect(0, "root.c", "-O2", "-lm")
    operands = "#include <errno.h>\n#include <math.h>\nvolatile double x = -1, y;"
    write({"errno.c": returning("errno = 0, y = sqrt(x), errno", operands)})
    expect(errno.EDOM, "errno.c", "-O2", "-lm")
    write({"avx.c": choosing("defined __AVX2__"), "aes.c": choosing("defined __AES__")})
    expect(0, "avx.c", "-O2")
    expect(" aes" in Path("/proc/cpuinfo").read_text(), "aes.c", "-O2", "-march=native")


def test_destructors_run_when_the_process_ends(ours):
    source = """#include <fstream>
    static std::ofstream file("written.txt");
    extern "C" double answer() { file << "kept"; return 1; }"""
    write({"f.cpp": source})
    assert ours.answer("f.cpp") == 1
    assert Path("written.txt").read_text() == "kept"


def test_destructors_run_when_a_thread_ends(expect):
    source = """#include <pthread.h>
    static int total;
    struct Part { int n = 0; ~Part() { total += n; } };
    static thread_local Part part;
    extern "C" double answer() {
      pthread_t thread;
      pthread_create(&thread, nullptr, [](void*) -> void* { part.n = 5; return nullptr; }, nullptr);
      pthread_join(thread, nullptr);
      return total;
    }"""
    write({"f.cpp": source})
    expect(5, "f.cpp", "-O2", "-pthread")
    expect(5, "-x", "c++", "f.cpp", "-O2", "-pthread")


def test_a_program_sets_the_variable_of_a_library(ours, gcc):
    write({"f.c": "int level;\nint get(void) { return level; }\n"})
    write({"main.c": "extern int level;\nint get(void);\nint main() { level = 7; return get(); }"})
    ours.run(*ours.cc, "-O2", "-fPIC", "-shared", "f.c", "-o", "libf.so")
    gcc.run("gcc", "main.c", "./libf.so", "-o", "main")
    assert gcc.run("./main", status=None).returncode == 7


@on_x86
def test_it_can_ask_what_the_processor_supports(expect):
    write({"f.c": returning('__builtin_cpu_init(), __builtin_cpu_supports("sse2") != 0')})
    expect(1, "f.c", "-O2")


CALLS_G = returning("g()", "int g(void);")


def test_a_symbol_is_bound_to_its_default_version(expect, gcc):
    versions = """int one(void) { return 1; } __asm__(".symver one, g@V1");
                  int two(void) { return 2; } __asm__(".symver two, g@@V2");"""
    write({"g.c": versions, "g.map": "V1 {}; V2 {} V1;", "f.c": CALLS_G})
    gcc.run("gcc", "-fPIC", "-shared", "g.c", "-Wl,--version-script=g.map", "-o", "libg.so")
    expect(2, "f.c", "-L.", "-lg", f"-Wl,-rpath,{Path.cwd()}")


def test_a_stub_only_gives_its_soname(expect, gcc):
    write({"f.c": CALLS_G})
    for value, library in [(1, "stubs/libg.so"), (2, "real/libg.so.1")]:
        write({"g.c": f"int g(void) {{ return {value}; }}", library: ""})
        gcc.run("gcc", "-fPIC", "-shared", "g.c", "-Wl,-soname,libg.so.1", "-o", library)
    expect(2, "f.c", "-Lstubs", "-lg", f"-Wl,-rpath,{Path.cwd()}/real")


def test_an_archive_comes_before_the_systems_library_and_is_read_anew(expect, gcc):
    write({"f.c": returning("zlibCompileFlags()", "long zlibCompileFlags(void);"), "own/x": ""})
    for value in (-5, -6):
        write({"z.c": f"long zlibCompileFlags(void) {{ return {value}; }}"})
        gcc.run("gcc", "-fPIC", "-c", "z.c")
        gcc.run("ar", "rcs", "own/libz.a", "z.o")
        expect(value, "f.c", "-Lown", "-lz")


def test_a_library_folder_may_hold_condas_script_for_libgcc(expect):
    write({"f.c": "double answer(void) { return 1; }"})
    write({"conda/libgcc_s.so": "GROUP ( libgcc_s.so.1 -lgcc )"})
    expect(1, "f.c", "-Lconda")


PYTHON_FLAGS = {
    "conda-forge": "-fno-strict-overflow -Wsign-compare -DNDEBUG -O2 -Wall -fPIC -isystem ."
    " -march=nocona -mtune=haswell -ftree-vectorize -fstack-protector-strong -fno-plt"
    " -ffunction-sections -pipe -fno-merge-constants -pthread -B . -Wl,--allow-shlib-undefined"
    " -Wl,-rpath-link,. -Wl,-O2 -Wl,--sort-common -Wl,--as-needed -Wl,--disable-new-dtags",
    "uv": "-fno-strict-overflow -Wunreachable-code -g -O3 -Wl,--exclude-libs,ALL -Wl,-R/opt",
    "Red Hat": "-fexceptions -fcf-protection -O2 -Wall -grecord-gcc-switches"
    " -Werror=format-security"
    " -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=2 -Wp,-D_GLIBCXX_ASSERTIONS -m64 -mtune=generic"
    " -fasynchronous-unwind-tables -fstack-clash-protection -fwrapv -Wl,-z,relro -Wl,-z,now",
}


@on_x86
@pytest.mark.parametrize("python", PYTHON_FLAGS)
def test_it_takes_the_flags_of_other_pythons(expect, python):
    write({"f.c": returning(42)})
    expect(42, "f.c", *PYTHON_FLAGS[python].split())


def test_it_takes_several_inputs_and_a_response_file(expect, ours):
    write({"f.c": returning("g() + h() + V", "int g(void), h(void);"), "v.h": "#define V 4\n"})
    write({"g.c": "int g(void) { return 1; }", "h.c": "int h(void) { return 2; }"})
    write({"words": "-include v.h\n'g.c' -Wl,-soname,libf.so\n"})
    ours.run(*ours.cc, "-fPIC", "-c", "h.c")
    expect(7, "f.c", "@words", "h.o")


def test_it_preprocesses_and_tells_what_it_runs(ours):
    write({"f.c": "int x = V;"})
    assert "int x = 42;" in ours.run(*ours.cc, "-E", "-DV=42", "f.c").stdout
    assert "cc1" in ours.run(*ours.cc, "-v", "-c", "-DV=42", "f.c").stderr
    assert Path("f.o").read_bytes().startswith(b"\x7fELF")


def test_a_random_name_hits_unless_it_reaches_the_code(ours):
    names = ["tmp1/a1b2.c", "tmp2/zz99z.c"]
    for name in names:
        comment = f"// {Path(name).name}, generated in {Path(name).absolute().parent}"
        write({name: returning(1, comment)})
        assert ours.answer("-g", Path(name).absolute()) == 1
    assert ours.outcomes() == ["compile", "hit"]


@pytest.mark.parametrize("name_of_file", ["__FILE__", "__builtin_FILE()"])
def test_a_name_that_reaches_the_code_is_in_the_key(ours, name_of_file):
    for name in ["a.c", "longer.c", "a.c", "longer.c"]:
        write({name: returning(f"__builtin_strlen({name_of_file})")})
        assert ours.answer("-O2", name) == len(name)
    assert ours.outcomes() == ["compile", "compile", "hit", "hit"]


def test_hundreds_of_computed_includes_work(expect):
    count = 600
    for i in range(count):
        write({f"h{i}.h": f'#define NEXT{i} "v{i}.h"\n#include NEXT{i}\n', f"v{i}.h": "+ 1\n"})
    write({"f.c": returning("0\n" + "".join(f'#include "h{i}.h"\n' for i in range(count)))})
    expect(count, "f.c")


def test_a_data_file_that_a_macro_names_is_not_in_the_key(ours):
    write({"f.c": returning("sizeof DATA + sizeof OTHER", '#define OTHER "data"')})
    for text in ["one", "two"]:
        write({"data": text})
        assert ours.answer("f.c", '-DDATA="data"', "-DBARE=data") == 10
    assert ours.outcomes() == ["compile", "hit"]


def test_boosts_computed_includes_work(ours):
    source = """#include <boost/preprocessor/arithmetic/mul.hpp>
    #include <boost/mpl/plus.hpp>
    #include <boost/mpl/int.hpp>
    using namespace boost::mpl;
    extern "C" double answer() { return plus<int_<BOOST_PP_MUL(4, 10)>, int_<2>>::value; }"""
    write({"f.cpp": source})
    assert [ours.answer("f.cpp"), ours.answer("f.cpp")] == [42, 42]
    assert ours.outcomes() == ["compile", "hit"]

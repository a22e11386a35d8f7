"""`kernkeep-jit --cc` and `--c++` as plain compilers, with no cache around them."""

import os
import platform
import re
import shlex
import subprocess
from pathlib import Path

import pytest

WORKER = os.environ["TEST_WORKER"]
HELLO = '#include <stdio.h>\nint main(void) { return puts("hello") < 0; }\n'


@pytest.fixture
def run(tmp_path):
    """Writes the files that are given as keywords (a_c is a.c), and runs a command beside them."""

    def run(command, status=0, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_text(text)
        words = shlex.split(command)
        if words[0].startswith("--"):
            words.insert(0, WORKER)
        environment = {"PATH": os.environ["PATH"], "TMPDIR": str(tmp_path)}
        done = subprocess.run(
            words, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return run


def test_it_builds_a_program_from_sources_assembly_objects_and_archives(run):
    run("--cc -S one.c", one_c="int one(void) { return 1; }")
    run("--cc -c two.S -DTWO=2", two_S=".data\n.globl two\ntwo: .long TWO\n")
    run("ar rc libtwo.a two.o")
    source = """extern int two; int one(void);
        int main(void) { printf("%g", pow(one() + two, two)); }"""
    run(
        "--cc @words",
        words="main.c one.s -include stdio.h -include math.h -L. -ltwo -lm",
        main_c=source,
    )
    assert run("./a.out") == "9"


def test_a_cxx_library_has_destructors_threads_and_all_the_compilers_helpers(run):
    source = """#include <fstream>
        #include <omp.h>
        #include <thread>
        static std::ofstream file("written");
        int total;
        struct Adder { int n = 0; ~Adder() { total += n; } };
        thread_local Adder adder;
        extern "C" void f() {
          std::thread([] { adder.n = 100; }).join();
          int sum = 0;
          #pragma omp parallel num_threads(3) reduction(+ : sum)
          {
            sum += omp_get_thread_num();
            #pragma omp for schedule(dynamic)
            for (int i = 0; i < 9; ++i) {}
          }
          #ifdef __x86_64__
          sum *= __builtin_cpu_supports("sse2");
          #endif
          file << total + sum;
        }"""
    run("--c++ -shared -fopenmp f.cpp -lgomp -o libf.so", f_cpp=source)
    run("--cc main.c -L. -lf -Wl,-R,.", main_c="void f(void); int main(void) { f(); }")
    run("./a.out")
    assert run("cat written") == "103"


def test_it_reads_no_header_library_or_start_file_of_the_machines_compiler(run):
    run("--c++ -c main.cpp", main_cpp="#include <iostream>\nint main() { std::cout << 1; }")
    run(f"strace -o calls -e openat --successful-only {WORKER} --c++ main.o -pthread -ldl")
    assert run("./a.out") == "1"
    assert not [line for line in run("cat calls").splitlines() if "crt" in line or "gcc" in line]
    output = run("--cc -E -isystem /usr/include -MD -MF rule hello.c", hello_c=HELLO)
    assert "puts" in output
    assert '"/usr/' not in output
    assert run("cat rule") == "hello.o: hello.c\n"


def test_it_finds_the_machines_other_libraries(run):
    source = '#include <zlib.h>\nint main(void) { return adler32(1, (Bytef*)"a", 1) & 255; }'
    run("--cc -MD z.c -lz", z_c=source)
    run("./a.out", status=98)
    assert "/usr/include/zlib.h" in run("cat z.d")


def test_the_jobs_that_it_prints_can_be_run(run):
    lines = run("--cc -### -save-temps hello.c", hello_c=HELLO).splitlines()
    jobs = [line for line in lines if line.startswith(' "')]
    assert shlex.split(jobs[0])[:2] == [str(Path(WORKER).resolve()), "-cc1"]
    for job in jobs:
        run(job)
    assert run("./a.out") == "hello\n"


def test_a_precompiled_header_is_used(run):
    run("--cc -fopenmp -x c-header all.h -o all.h.gch", all_h="#include <stdio.h>\n")
    assert "-include-pch" in run(
        "--cc -v -fopenmp -include all.h a.c", a_c='int main(void) { puts("a"); }'
    )
    assert run("./a.out") == "a\n"


def test_options_that_only_tune_gcc_are_ignored_in_silence_and_others_are_not(run):
    native = run("gcc -march=native -### -E -x c /dev/null")
    words = shlex.split(next(line for line in native.splitlines() if "/cc1 " in line))
    expansion = [word for word in words if word.startswith("-m")]
    tuning = """'' -Ofast -O2 -fno-merge-constants -ftree-vectorize -fno-tree-loop-vectorize -pipe
        -fno-semantic-interposition -fstack-clash-protection -grecord-gcc-switches -fexceptions
        -specs=/usr/lib/rpm/redhat/redhat-hardened-cc1 -Wp,-D_FORTIFY_SOURCE=2
        -fuse-linker-plugin -ffat-lto-objects -flto-partition=none -flto=4 -fdevirtualize-at-ltrans
        -fvect-cost-model=cheap -finline-limit=99 --param l1-cache-size=32 -fuse-ld=gold -B /nowhere
        -Wl,--sort-common,-O2,--exclude-libs,ALL,--sysroot=/,-z,relro,-rpath-link,/nowhere
        -Wno-maybe-uninitialized"""
    assert run(f"--c++ -Werror {tuning} {shlex.join(expansion)} hello.c", hello_c=HELLO) == ""
    assert run("./a.out") == "hello\n"
    assert "-fcx-imagined" in run("--cc -fcx-imagined hello.c", status=1)
    assert "not supported" in run("--cc -fsingle-precision-constant -c hello.c")


def test_it_answers_as_gcc_12_and_has_a_compilers_defaults(run):
    assert run("--cc --version").startswith("gcc-compatible kernkeep-cc ")
    assert run("--c++ -dumpfullversion") == "12.0.0\n"
    assert run("--cc -dumpmachine").startswith(platform.machine())
    macros = run("--cc -dM -E -x c /dev/null")
    assert "__PIC__" in macros
    assert not [name for name in ("__OPTIMIZE__", "__AVX", "__NO_MATH_ERRNO__") if name in macros]


WAVE = """#include <math.h>
    #define WAVE(x, f) exp##f(x) * sin##f(x) + pow##f(log##f(x + 2), cos##f(x / 2))
    void wide(double* x, int n), narrow(float* x, int n);
"""
LOOPS = """
    void wide(double* x, int n) { for (int i = 0; i < n; ++i) x[i] = WAVE(x[i], ); }
    void narrow(float* x, int n) { for (int i = 0; i < n; ++i) x[i] = WAVE(x[i], f); }"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="libmvec is called only on x86-64")
@pytest.mark.parametrize(("bits", "wide", "narrow"), [(256, "dN4", "dN8"), (512, "eN8", "eN16")])
def test_loops_call_libmvec_at_the_preferred_width_from_an_aligned_stack(run, bits, wide, narrow):
    options = f"-O3 -ffast-math -march=x86-64-v4 -mprefer-vector-width={bits}"
    code = run(f"--cc {options} -S waves.c -o -", waves_c=WAVE + LOOPS)
    names = ["v_exp", "v_sin", "v_log", "v_cos", "vv_pow"]
    expected = {wide + name for name in names} | {f"{narrow}{name}f" for name in names}
    called = set(re.findall(r"call\w*\s+_ZGV(\w+)", code))
    assert called >= expected
    assert bits == 512 or not [name for name in called if name.startswith("e")]
    assert len(re.findall(rf"andq\s+\$-{bits // 8}, %rsp", code)) == 2

    main = """int main(void) {
        double x[99]; float y[99];
        for (int i = 0; i < 99; ++i) x[i] = y[i] = i / 32.0;
        if (!__builtin_cpu_supports("avx512vl")) return 0;
        wide(x, 99), narrow(y, 99);
        for (int i = 0; i < 99; ++i) {
          const double exact = WAVE(i / 32.0, );
          if (!(fabs(x[i] - exact) < 1e-13 && fabs(y[i] - exact) < 1e-4)) return 1;
        }
      }"""
    run("--cc waves.s main.c -lm", waves_s=code, main_c=WAVE + main)
    run("./a.out")


def test_it_builds_for_the_other_architecture(run):
    other = "aarch64" if platform.machine() == "x86_64" else "x86_64"
    run(f"--cc --target={other}-linux-gnu hello.c", hello_c=HELLO)
    assert {"aarch64": "AArch64", "x86_64": "X86-64"}[other] in run("readelf -h a.out")


def test_mistakes_are_reported_and_leave_no_output(run, tmp_path):
    assert "bad.c:1:9: error" in run("--cc bad.c", status=1, bad_c="int x = ;")
    assert "bad.s:1:1: error" in run("--cc -c bad.s", status=1, bad_s="nonsense\n")
    assert "-lnowhere" in run("--cc hello.c -lnowhere", status=1, hello_c=HELLO)
    assert "argument to '-o' is missing" in run("--cc hello.c -o", status=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.c", "bad.s", "hello.c"]

import re
import shutil
import subprocess

import pytest

SPIN = """\
__attribute__((noinline)) static void busy_in_the_kernel(void) {
  for (volatile long i = 0; i < 100000000; ++i) continue;
}
int f(void) { busy_in_the_kernel(); return 0; }
"""


def gdb(*commands):
    return ["gdb", "-nx", "-batch", *(f"-ex={command}" for command in commands)]


def test_gdb_runs_a_host_through_compiles_and_loads(host):
    output = host.run(*host.numbered(3), under=[*gdb("run"), "--args"])
    assert re.findall(r"(?m)^\d$", output) == ["0", "1", "2"]  # Between gdb's own lines.
    assert "exited normally" in output


def test_gdb_attaches_after_a_kernels_descriptor_has_become_a_pipe(host):
    if not shutil.which("gdb"):
        pytest.skip("gdb is not installed")
    with subprocess.Popen(
        [host.program, *host.numbered(1), "/dev/stdin"],
        env=host.environment | {"KERNKEEP_LOG": "stderr"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        assert "compile" in process.stderr.readline()
        attached = subprocess.run(
            gdb(f"attach {process.pid}", "backtrace", "detach"),
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        assert process.communicate("int f(void) { return 9; }")[0] == "0\n9\n"
    if "Operation not permitted" in attached.stderr:
        pytest.skip("this machine does not let gdb attach")
    assert "main" in attached.stdout


def test_debug_gives_gdb_the_source_lines_cold_and_warm(host):
    host.write("twice.h", "static int twice(int x) {\n  return x + x;\n}\n")
    kernel = host.write(
        "k.c", '#include "twice.h"\nvolatile int n = 4;\nint f(void) {\n  return twice(n);\n}\n'
    )
    session = gdb("set breakpoint pending on", "break twice", "run", "backtrace", "up", "continue")
    for _ in range(2):
        output = host.run("-I.", kernel, under=[*session, "--args"], KERNKEEP_DEBUG="1")
        assert "twice.h:2" in output
        assert "return x + x;" in output
        assert "kernel.c:4" in output
        assert "return twice(n);" in output
    assert len(host.events("compile")) == 1


def test_debug_gives_perf_the_names(host):
    record = ["perf", "record", "-operf.data", "--no-buildid-cache", "-ecpu-clock:u", "--"]
    if not shutil.which("perf") or subprocess.call([*record, "true"], cwd=host.folder) != 0:
        pytest.skip("perf is not installed, or may not record here")
    host.run(host.write("k.c", SPIN), under=record, KERNKEEP_DEBUG="1")
    report = subprocess.check_output(["perf", "report", "-iperf.data"], cwd=host.folder, text=True)
    assert "busy_in_the_kernel" in report

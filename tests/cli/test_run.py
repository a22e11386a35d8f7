"""`kernkeep run`. tests/jits has it with the JITs."""

import contextlib
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

COMPILE = "echo 'int f(void) { return 1; }' > f.c && cc -c f.c"


@pytest.fixture(autouse=True)
def _home(cold, tmp_path):
    cold.env |= {"XDG_CACHE_HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}


def start(command, on_terminal, script):
    """Gives the process, and a function for what it has written to standard error."""
    reader, writer = pty.openpty() if on_terminal else os.pipe()
    process = subprocess.Popen(
        [command.program, "run", "--", "sh", "-c", script],
        env=command.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=writer,
        text=True,
    )
    os.close(writer)

    def errors():
        text = b""
        with contextlib.suppress(OSError):  # A terminal has no end of file.
            while piece := os.read(reader, 10_000):
                text += piece
        os.close(reader)
        return text.decode()

    return process, errors


def test_the_command_gets_its_arguments_as_they_are(cold):
    words = ["--help", "[a]", "", "--", "a b", "$x"]
    for mark in ([], ["--"]):
        assert cold.text("run", *mark, "printf", "%s|", *words) == "|".join(words) + "|"


@pytest.mark.parametrize("trap", ["''", "-"])
def test_the_command_ignores_just_the_signals_that_were_ignored(cold, trap):
    show = "grep SigIgn /proc/self/status"
    script = f'trap {trap} XFSZ; {show}; exec "$0" run {show}'
    done = subprocess.run(["sh", "-c", script, cold.program], env=cold.env, capture_output=True)
    before, after = done.stdout.splitlines()
    assert before == after


@pytest.mark.parametrize("on_terminal", [False, True])
def test_streams_and_the_status_pass_through(cold, on_terminal):
    process, errors = start(cold, on_terminal, "cat; echo oops >&2; exit 7")
    assert process.communicate("text")[0] == "text"
    assert process.returncode == 7
    closing = ["kernkeep: 0 hits, 0 compiles, 0 s saved"] * on_terminal
    assert errors().splitlines() == ["oops", *closing]


@pytest.mark.parametrize("on_terminal", [False, True])
@pytest.mark.parametrize("name", ["TERM", "INT", "USR1", "HUP"])
def test_signals_pass_through(cold, on_terminal, name):
    number = signal.Signals[f"SIG{name}"]
    for trap, status in [(f"trap 'exit 3' {name};", 3), ("", -number)]:
        process, errors = start(
            cold, on_terminal, f"{trap} echo ready; while :; do sleep 0.02; done"
        )
        assert process.stdout.readline() == "ready\n"
        process.send_signal(number)
        process.communicate(timeout=60)
        assert process.returncode == status
        errors()


@pytest.mark.parametrize("on_terminal", [False, True])
def test_the_command_inherits_no_signal_handling_of_ours(cold, on_terminal):
    script = "exec grep -E '^Sig(Blk|Ign)' /proc/self/status"
    process, errors = start(cold, on_terminal, script)
    assert process.communicate()[0] == subprocess.check_output(["sh", "-c", script], text=True)
    errors()


def test_ctrl_c_reaches_the_command_once(cold):
    program = (
        "import signal, time; seen = []; signal.signal(2, lambda *_: seen.append(1))\n"
        "print('ready', flush=True)\n"
        "while not seen: time.sleep(0.01)\n"
        "time.sleep(0.3); print('count', len(seen))"
    )
    pid, terminal = pty.fork()
    if pid == 0:
        os.execve(cold.program, [cold.program, "run", sys.executable, "-c", program], cold.env)
    with open(terminal, "r+b", buffering=0) as screen:
        assert b"ready" in screen.readline()
        screen.write(b"\x03")
        assert b"count 1" in screen.readline()
        assert b"kernkeep: 0 hits" in screen.readline()
        assert os.waitpid(pid, 0)[1] == 0


def test_the_closing_line_counts_only_this_job(cold):
    cold.run("run", "sh", "-c", "echo 'int g(void) { return 2; }' > g.c && cc -c g.c")
    for counts in ("2 hits, 1 compile", "3 hits, 0 compiles"):
        process, errors = start(cold, True, f"{COMPILE} && cc -c f.c && cc -c f.c")
        process.communicate()
        assert re.fullmatch(rf"kernkeep: {counts}, [\d.]+ s saved\s+", errors())
    assert not list(Path().glob("kernkeep-*/tally"))


def test_only_the_compilers_that_are_installed_are_wrapped(cold, tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("gcc", "gcc-99", "nvcc"):
        (tmp_path / "bin" / name).symlink_to(shutil.which("gcc"))
    env = {"PATH": str(tmp_path / "bin"), "CC": "gcc-99 -pthread", "CUDA_HOME": "", "CUDA_PATH": ""}
    found = dict(
        line.split("=", 1)
        for line in cold.text("run", "/usr/bin/env", env=env).split("\n")
        if "=" in line
    )
    links, rest = found["PATH"].split(":")
    assert (sorted(os.listdir(links)), rest) == (["gcc", "gcc-99", "kernkeep-wrap"], env["PATH"])
    assert found["PYTORCH_NVCC"].endswith(f"/kernkeep-wrap {tmp_path}/bin/nvcc")
    assert (found["KERNKEEP_SERVE"], found["CC"]) == ("all", env["CC"])


def test_what_the_user_has_set_stays(cold):
    env = {"KERNKEEP_SERVE": "jax", "CC": "/usr/bin/gcc", "PYTORCH_NVCC": "mine"}
    assert cold.text("run", "printenv", *env, env=env).split() == list(env.values())


def test_a_relative_cache_holds_in_the_folders_where_tools_compile(cold):
    cold.run("run", "sh", "-c", f"mkdir a; cd a; {COMPILE}", env={"KERNKEEP_CACHE_DIR": "trial"})
    assert list(Path("trial").glob("*/*"))
    assert not Path("a/trial").exists()


def test_links_that_another_user_could_replace_are_not_used(cold, tmp_path):
    (tmp_path / "home/kernkeep-run").mkdir(parents=True)
    (tmp_path / "home/kernkeep-run").chmod(0o777)
    assert cold.text("run", "printenv", "PATH").startswith(f"{tmp_path}/kernkeep-run-")


def test_it_nests_and_needs_no_home(cold):
    env = {"XDG_CACHE_HOME": "/dev/null"}
    cold.run("run", cold.program, "run", "sh", "-c", COMPILE, env=env)
    assert len(cold.events("compile")) == 1


@pytest.mark.skipif(not Path("/usr/lib/ccache/cc").exists(), reason="ccache is not installed")
def test_it_works_in_front_of_ccache(cold, tmp_path):
    env = {"PATH": f"/usr/lib/ccache:{cold.env['PATH']}", "CCACHE_DIR": str(tmp_path / "ccache")}
    cold.run("run", "timeout", "60", "sh", "-c", f"{COMPILE} && cc --version", env=env)
    assert Path("f.o").exists()


def test_with_no_place_for_links_the_command_still_runs(cold):
    env = {"XDG_CACHE_HOME": "/dev/null", "TMPDIR": "/dev/null"}
    done = cold.run("run", "printenv", "KERNKEEP_SERVE", env=env)
    assert done.stdout == b"all\n"
    assert b"compilers are not cached" in done.stderr


def test_mistakes_are_named_before_anything_runs(cold):
    assert "COMMAND" in cold.refusal("run", status=2)
    assert "COMMAND" in cold.refusal("run", "--", status=2)
    assert "no-such" in cold.refusal("run", "no-such", status=127)
    assert "KERNKEEP_MAX_SIZE" in cold.refusal("run", "true", env={"KERNKEEP_MAX_SIZE": "lots"})

"""Machines that want the same entries compile each once."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest
from conftest import COMMAND, full_only
from servers import READER, Exchange, wait_until

HOLD = """
    def produce():
        say("building")
        sys.stdin.readline()
        return b"the holder's"
    say(kk.get_or_create("tool-1", "a", produce).decode())
"""
TAKE = "say(get('a', str(os.getpid()).encode()).decode())"


def start_holder(holder):
    process = holder.start_python(HOLD)
    assert process.stdout.readline() == "building\n"
    return process


def start_waiters(machines):
    processes = [each.start_python(TAKE) for each in machines]
    wait_until(lambda: all(each.events("wait") for each in machines))
    return processes


def assert_one_takes_over(waiters, processes):
    results = {each.finish(process) for each, process in zip(waiters, processes, strict=True)}
    (compiled,) = (event for each in waiters for event in each.events("compile"))
    assert results == {f"{compiled['pid']}\n"}


def test_sixteen_runners_compile_each_of_nine_kernels_once(machine, manifest):
    kernels = manifest(9)
    runners = [machine() for _ in range(16)]
    processes = [each.start(COMMAND, "precompile", kernels, "-o", "app.kkb") for each in runners]
    for each, process in zip(runners, processes, strict=True):
        each.finish(process)
    compiled = [event["kernel"] for each in runners for event in each.events("compile")]
    assert sorted(compiled) == [f"k+{i}" for i in range(9)]
    assert [hit["tier"] for each in runners for hit in each.events("hit")] == ["remote"] * 135
    assert len({(each.home / "app.kkb").read_bytes() for each in runners}) == 1
    assert not any(each.faults() for each in runners)


NUMBA_JOB = """\
import json, os, sys, numba

def triangle(n):
    return n * (n + 1) // 2

# The runners are forks, so that Numba starts only once. Each meets kernkeep on its own.
numba.njit(lambda: 0)()
gate, opener = os.pipe()
for variables in json.load(sys.stdin):
    if os.fork() == 0:
        os.environ.update(variables)
        import kernkeep
        kernkeep.serve("numba")
        compiled = numba.njit(triangle)
        os.close(opener)
        os.read(gate, 1)
        os.write(1, b"%d\\n" % compiled(100))
        os._exit(0)
os.close(opener)
sys.exit(any(os.wait()[1] for _ in range(16)))
"""


def test_sixteen_runners_compile_a_numba_function_once(machine, tmp_path):
    (tmp_path / "job.py").write_text(NUMBA_JOB)
    runners = [machine() for _ in range(16)]
    process = runners[0].start(sys.executable, tmp_path / "job.py")
    json.dump([each.env for each in runners], process.stdin)
    assert runners[0].finish(process).split() == ["5050"] * 16, runners[0].errors
    assert sum(len(each.events("compile")) for each in runners) == 1
    assert [hit["tier"] for each in runners for hit in each.events("hit")] == ["remote"] * 15
    assert not any(each.faults() for each in runners)


def test_a_reduction_and_a_wrapped_compiler_are_served_too(machine):
    wrapper = Path(COMMAND).with_name("kernkeep-wrap")
    first, second = machine(), machine(writes=False)
    for each in (first, second):
        (each.home / "a.c").write_text("int a(void) { return 1; }\n")
        each.finish(each.start(wrapper, "cc", "-c", "a.c"))
        assert each.python("import numpy; say(kk.max(numpy.arange(4, dtype='i4')))") == "3"
    assert len(first.events("compile")) == 2
    assert not second.events("compile")
    assert (second.home / "a.o").read_bytes() == (first.home / "a.o").read_bytes()


def test_a_hit_is_one_request_and_fills_the_cache_directory(machine, proxy):
    assert machine(through=proxy).get("a", "first") == "first"
    assert proxy.methods() == ["GET", "PUT", "PUT"]
    proxy.requests.clear()
    reader = machine(writes=False, through=proxy, **READER)
    assert [reader.get("a", "second"), reader.get("a", "third")] == ["first", "first"]
    assert proxy.methods() == ["GET"]
    assert [hit["tier"] for hit in reader.events("hit")] == ["remote", "cache"]


@pytest.mark.parametrize("in_a_batch", [False, True])
def test_a_copy_that_a_crash_has_emptied_is_fetched_again_and_mended(machine, manifest, in_a_batch):
    kernels = manifest(2 if in_a_batch else 1)
    machine().kk("precompile", kernels)
    reader = machine(writes=False)
    reader.kk("precompile", kernels)
    copies = {path: path.read_bytes() for path in reader.cache.glob("*/k+*")}
    for path in copies:
        path.unlink()
        path.touch(0o600)
    reader.kk("precompile", kernels)
    assert not reader.events("compile")
    assert {path: path.read_bytes() for path in copies} == copies != {}


def test_looking_before_claiming_costs_no_further_request(machine, proxy):
    machine(through=proxy).python("assert kk.find('tool-1', 'a') is None; get('a')")
    assert proxy.methods() == ["GET", "PUT", "PUT"]


def test_a_batch_is_fetched_side_by_side(machine, manifest, proxy):
    kernels = manifest(4, in_files=True)
    machine().kk("precompile", kernels)

    def answer_when_all_have_asked(exchange):
        wait_until(lambda: len(proxy.requests) == 4, seconds=30)
        exchange.forward()

    proxy.behaviour = answer_when_all_have_asked
    reader = machine(writes=False, through=proxy)
    reader.kk("precompile", kernels)
    assert [hit["tier"] for hit in reader.events("hit")] == ["remote"] * 4
    assert proxy.methods() == ["GET"] * 4


def test_one_process_of_a_directory_asks(machine, proxy):
    machine().get("a", "first")
    node = machine(writes=False, through=proxy)

    def answer_when_all_wait(exchange):
        wait_until(lambda: len(node.events("wait")) == 3)
        exchange.forward()

    proxy.behaviour = answer_when_all_wait
    ranks = [node.start_python(TAKE) for _ in range(4)]
    assert {node.finish(rank) for rank in ranks} == {"first\n"}
    assert proxy.methods() == ["GET"]


def test_the_remote_serves_a_machine_that_may_not_compile_or_has_no_cache(machine):
    machine().get("a", "first")
    assert machine(writes=False, KERNKEEP_CACHE_DIR="off").get("a", "second") == "first"
    frozen = machine(writes=False, KERNKEEP_NO_COMPILE=1)
    assert frozen.get("a", "second") == "first"
    frozen.python("get('b')", status=1)
    assert f"{frozen.env['KERNKEEP_REMOTE']} has no such entry" in frozen.errors


def test_when_the_holder_is_killed_one_other_takes_over(machine):
    holder = start_holder(machine())
    waiters = [machine() for _ in range(3)]
    processes = start_waiters(waiters)
    assert f"process {holder.pid} on" in waiters[0].events("wait")[0]["holder"]
    (claim,) = waiters[0].json("ls", "--remote")["claims"]
    assert claim["holder"]["pid"] == holder.pid
    holder.kill()
    assert_one_takes_over(waiters, processes)


@full_only
def test_when_the_holders_machine_vanishes_one_other_takes_over(machine, proxy):
    start_holder(machine(through=proxy))
    waiters = [machine() for _ in range(3)]
    processes = start_waiters(waiters)
    proxy.behaviour = Exchange.hang
    assert_one_takes_over(waiters, processes)


@full_only
def test_a_stopped_holder_is_taken_over_and_then_leaves_the_entry_alone(machine):
    holder = machine()
    process = start_holder(holder)
    process.send_signal(signal.SIGSTOP)
    assert machine().get("a", "the other's") == "the other's"
    process.send_signal(signal.SIGCONT)
    holder.finish(process)
    assert machine().get("a", "a third's") == "the other's"


@pytest.mark.parametrize("beats", [1, pytest.param(8, marks=full_only)])
def test_writers_and_readers_wait_for_a_holder_that_beats(machine, proxy, beats):
    holder = machine(through=proxy)
    process = start_holder(holder)
    waiters = [machine(), machine(writes=False), machine(KERNKEEP_CACHE_DIR="off")]
    processes = start_waiters(waiters)
    wait_until(lambda: proxy.methods().count("PUT") > beats)
    holder.finish(process)
    assert {a.finish(b) for a, b in zip(waiters, processes, strict=True)} == {"the holder's\n"}


def test_a_wait_ends_at_the_deadline_and_with_ctrl_c(machine):
    start_holder(machine())
    waiter = machine()
    (process,) = start_waiters([waiter])
    process.send_signal(signal.SIGINT)
    waiter.finish(process, status=-signal.SIGINT)
    hasty = machine(KERNKEEP_MAX_WAIT_SECONDS=1)
    assert hasty.get("a", "its own") == "its own"
    assert hasty.events("compile")[0]["reason"] == "timed_out"


def test_a_failed_compile_leaves_no_claim(machine):
    machine().python("kk.get_or_create('tool-1', 'a', lambda: 1 / 0)", status=1)
    other = machine()
    wait_until(lambda: not other.json("ls", "--remote")["claims"], seconds=8)
    assert other.json("ls", "--remote")["entries"] == []
    assert other.get("a", "second") == "second"
    assert not other.events("wait")


@pytest.mark.parametrize("cache", [{}, {"KERNKEEP_CACHE_DIR": "off"}])
def test_a_cycle_of_claims_across_machines_is_broken(machine, cache):
    code = """
        with kk.get_or_claim("tool-1", "{}") as claim:
            say("claimed")
            sys.stdin.readline()
            say(claim.put(get("{}")).decode())
    """
    pair = [machine(**cache), machine(**cache)]
    processes = [a.start_python(code.format(*b)) for a, b in zip(pair, ["ab", "ba"], strict=True)]
    assert {process.stdout.readline() for process in processes} == {"claimed\n"}
    for process in processes:
        print(file=process.stdin, flush=True)
    assert {a.finish(b) for a, b in zip(pair, processes, strict=True)} <= {"a\n", "b\n"}


def test_a_pull_request_reads_the_main_branch_and_keeps_its_own_apart(machine, s3, keys, folder):
    machine(KERNKEEP_REMOTE=f"s3://{folder}/main").get("old", "main's")
    before = s3.paths(f"{folder}/main")
    settings = {
        "KERNKEEP_REMOTE": f"s3://{folder}/pr/7, s3://{folder}/main/",
        "KERNKEEP_SIGNING_KEY": keys / "other.key",
        "KERNKEEP_TRUSTED_KEYS": keys / "ci.pub",
    }
    assert machine(**settings).python("say(get('old'), get('new'))") == "b\"main's\" b'new'"
    assert machine(**settings).get("new", "again") == "new"
    assert s3.paths(f"{folder}/main") == before
    assert len(s3.paths(f"{folder}/pr/7")) == 1


def test_an_upload_is_whole_when_the_call_returns(machine, proxy, s3, folder):
    def slow_writes(exchange):
        proxy.ended.wait(0.5 if exchange.command == "PUT" else 0)
        exchange.forward()

    proxy.behaviour = slow_writes
    machine(through=proxy).python("get('a', os.urandom(3 << 20)); os._exit(0)")
    (path,) = s3.paths(folder)
    assert len(s3.get(path)) > 3 << 20
    assert machine().python("say(len(get('a')))") == str(3 << 20)


def test_a_compressed_entry_travels_compressed(machine, s3, folder):
    machine().python("get('a', b'0123456789' * 100_000)")
    (path,) = s3.paths(folder)
    assert len(s3.get(path)) < 10_000
    machine(writes=False).python("assert get('a') == b'0123456789' * 100_000")


def test_an_entry_that_its_tool_cannot_load_is_replaced(machine):
    machine().get("a", "broken")
    machine().python("""
        kk._core.discard_entry(kk._core.default_runtime(), b"tool-1", b"a", get("a"), b"")
        assert get("a", b"mended") == b"mended"
    """)
    assert machine().get("a", "third") == "mended"


def test_the_host_has_no_network_library_and_no_child(machine):
    machine().get("a", "first")
    maps = machine().python("""
        assert get("a") == b"first"
        try:
            os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            say(open("/proc/self/maps").read())
    """)
    assert "_core" in maps
    assert "libcurl" not in maps
    assert "libsodium" not in maps


def test_threads_and_forks_share_the_remote(machine):
    machine().python("""
        from concurrent.futures import ThreadPoolExecutor
        list(ThreadPoolExecutor(8).map(get, map(str, range(8))))
        claim = kk.get_or_claim("tool-1", "held")
        if os.fork() == 0:
            get("child")
            del claim
            os._exit(0)
        assert os.wait()[1] == 0
        claim.put(b"held")
        os.closerange(3, 1000)
        files = [open(f"file{i}", "w") for i in range(20)]
        get("closed")
        assert not any(os.path.getsize(file.name) for file in files)
    """)
    names = [*map(str, range(8)), "held", "child", "closed"]
    reader = machine(writes=False, KERNKEEP_NO_COMPILE=1)
    assert reader.python(f"say(*(get(name).decode() for name in {names}))").split() == names


def helpers_in(home):
    """The helpers that this machine's processes have started: they work where those did."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink() == home and "remote" in (process / "comm").read_text():
                found.append(int(process.name))
        except OSError:
            continue
    return found


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can see into the helper")
def test_the_helper_is_started_on_a_miss_and_again_if_it_dies_and_ends_with_its_host(machine):
    host = machine()
    host.get("a", "first")
    wait_until(lambda: not helpers_in(host.home))
    get = host.start_getter()
    assert (get("a", "second"), helpers_in(host.home)) == ("first", [])
    assert get("b", "b") == "b"
    (helper,) = helpers_in(host.home)
    assert b"KERNKEEP_SIGNING_KEY" not in Path(f"/proc/{helper}/environ").read_bytes()
    assert Path(f"/proc/{helper}/cmdline").read_text().split("\0")[1:] == ["--serve", ""]
    os.kill(helper, signal.SIGKILL)
    wait_until(lambda: not helpers_in(host.home))
    assert get("c", "c") == "c"
    host.finish(host.processes[-1])
    wait_until(lambda: not helpers_in(host.home))
    assert machine().get("c", "again") == "c"

"""What the library does in its host's process, as the system sees it."""

import ctypes
import os
import re
import shutil


def trace(host, *arguments):
    host.run(*arguments, under=["strace", "-f", "-y", "-s0", "-o", "trace"])
    return (host.folder / "trace").read_text().splitlines()


def starts(calls):
    return [call for call in calls[1:] if re.match(r"\d+ +(clone3?|v?fork|execve)\(", call)]


def test_loading_the_library_does_nothing(host):
    calls = trace(host)
    assert not starts(calls)
    assert not [call for call in calls if re.search(r"/cache|/proc/|memfd|sigaction", call)]


def test_a_second_process_starts_nothing_maps_no_llvm_and_adds_no_file(host):
    kernels = host.numbered(3)
    assert starts(trace(host, *kernels))
    files = sorted(host.folder.rglob("*"))
    calls = trace(host, *kernels)
    assert not starts(calls)
    assert not [call for call in calls if re.search(r"libLLVM|libclang|kernkeep-jit", call)]
    assert sorted(host.folder.rglob("*")) == files
    assert len(host.events("compile")) == len(host.events("hit")) == 3


def test_each_further_hit_makes_at_most_six_calls_on_the_cache(host):
    kernels = host.numbered(5)
    host.run(*kernels)
    one, five = (
        sum(str(host.cache) in call for call in trace(host, *kernels[:count])) for count in (1, 5)
    )
    assert 0 < (five - one) / 4 <= 6


def test_a_key_does_not_depend_on_the_directory_or_the_environment(host):
    host.write("n.h", "#define N 3\n")
    kernel = host.write("k.c", '#include "n.h"\nint f(void) { return N; }')
    assert host.run("-I.", kernel) == "3\n"
    host.run(f"-I{host.folder}", kernel, cwd="/", LANG="tr_TR.UTF-8", CPATH="/usr", CFLAGS="-O0")
    assert [hit["key"] for hit in host.events("hit")] == [host.events("compile")[0]["key"]]


def test_moved_copies_of_the_library_find_their_workers_and_keep_their_kernels_apart(
    tmp_path, monkeypatch
):
    def load(library, worker):
        for path in (library, worker):
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(os.environ["TEST_PLUGIN"], tmp_path / library)
        (tmp_path / worker).symlink_to(os.environ["TEST_WORKER"])
        monkeypatch.chdir(tmp_path)
        return ctypes.CDLL(library)

    installed = load("prefix/lib/plugin.so", "prefix/libexec/kernkeep/kernkeep-jit")
    wheel = load("wheel/plugin.so", "wheel/kernkeep-jit")
    alone = load("alone/plugin.so", "elsewhere/kernkeep-jit")
    monkeypatch.chdir("/")
    assert [installed.echo(1), wheel.echo(2), installed.echo(3), wheel.echo(4)] == [1, 2, 3, 4]
    assert alone.echo(5) == -1

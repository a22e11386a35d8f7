"""The store and the loader, for a project with its own compiler."""

import array
import ctypes
import os
import signal
import threading
import time

import kernkeep as kk
import pytest
from conftest import FULL, ROOT, full_only


@pytest.fixture
def runtime(host):
    return kk.Runtime(cache_dir=host.cache, log=host.log)


def never():
    raise AssertionError("the producer ran")


def await_wait(host):
    while not (host.log.exists() and '"event":"wait"' in host.log.read_text()):
        time.sleep(0.01)


def test_bytes_are_produced_once_and_counted(runtime):
    assert kk.find("jit", "é", runtime=runtime) is None
    made = kk.get_or_create("jit", "é", lambda: bytearray(b"a\0b"), runtime=runtime)
    assert type(made) is bytes
    assert made == kk.get_or_create(b"jit", "é".encode(), never, runtime=runtime) == b"a\0b"
    assert kk.get_or_create("jit", "", lambda: b"", runtime=runtime) == b""
    assert kk.find("jit", "", runtime=runtime) == b""
    assert kk.find("other", "é", runtime=runtime) is None
    assert runtime.stats()[:4] == (2, 2, 0, 0)


def test_the_producers_own_exception_passes_through_and_frees_the_entry(runtime, host):
    mine = KeyError("mine")

    def fail():
        raise mine

    with pytest.raises(KeyError) as raised:
        kk.get_or_create("jit", "a", fail, runtime=runtime)
    assert raised.value is mine
    assert not list(host.cache.glob("*/*"))


def test_a_producer_may_ask_for_any_entry_but_its_own(host):
    program = """
        import kernkeep as kk

        def get(identity, produce):
            return kk.get_or_create("jit", identity, produce)

        def circular():
            return get("a", lambda: get("b", circular))

        try:
            circular()
        except ValueError as error:
            print(error)
        print(get("a", lambda: get("b", lambda: b"inner") + b" outer"))
    """
    assert host.run(program).splitlines() == [
        "the producer of 'jit' asked for the entry that it is producing",
        "b'inner outer'",
    ]


@pytest.mark.parametrize("result", [None, "text", 5, array.array("b", [1])])
def test_a_result_that_is_not_bytes_is_refused_and_not_stored(runtime, host, result):
    with pytest.raises(TypeError, match="the result of produce must be bytes"):
        kk.get_or_create("jit", "a", lambda: result, runtime=runtime)
    assert not list(host.cache.glob("*/*"))


def test_bad_arguments_are_named(runtime):
    with pytest.raises(TypeError, match="identity must be str or bytes, not int"):
        kk.find("jit", 5, runtime=runtime)
    with pytest.raises(TypeError, match="produce must be a function"):
        kk.get_or_create("jit", "a", b"bytes", runtime=runtime)
    for entry in b"f", [5], None:
        with pytest.raises(TypeError, match="entry must be a str, not"):
            kk.load(b"", entry)
    with pytest.raises(kk.NotCachedError, match="'jit' is in no cache"):
        kk.get_or_create("jit", "a", never, runtime=kk.Runtime(cache_dir="off", no_compile=True))


def test_a_thread_waits_for_a_claim_without_the_gil(runtime, host):
    results = []
    with kk.get_or_claim("jit", "a", runtime=runtime) as claim:
        waiter = threading.Thread(
            target=lambda: results.append(kk.get_or_create("jit", "a", never, runtime=runtime))
        )
        waiter.start()
        await_wait(host)
        assert claim.put(b"code") == b"code"
    waiter.join()
    assert results == [b"code"]
    assert runtime.stats().waits == 1
    with pytest.raises(ValueError, match="already been used"):
        claim.put(b"again")


def test_dropping_a_claim_releases_it(runtime, host):
    claim = kk.get_or_claim("jit", "a", runtime=runtime)
    assert len(list(host.cache.glob("*/*.claim"))) == 1
    del claim
    assert not list(host.cache.glob("*/*"))


def test_ctrl_c_ends_a_wait(runtime, host):
    program = """
        import signal
        import kernkeep as kk
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            kk.get_or_create("jit", "a", lambda: b"built")
        except KeyboardInterrupt:
            print("interrupted")
    """
    with kk.get_or_claim("jit", "a", runtime=runtime), host.start(program) as process:
        await_wait(host)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[0] == "interrupted\n"


@full_only
def test_an_entry_of_200_mb_is_in_memory_at_most_twice(host):
    program = """
        import zlib
        import kernkeep as kk

        def peak():
            status = open("/proc/self/status").read().split()
            return 1024 * int(status[status.index("VmHWM:") + 1])

        before = peak()
        data = kk.get_or_create("jit", "large", lambda: b"0123456789" * 20_000_000)
        print(zlib.crc32(data), kk.stats().hits, (peak() - before) / len(data))
    """
    cold, warm = (host.run(program).split() for _ in range(2))
    host.env |= {"KERNKEEP_CACHE_DIR": "off", "KERNKEEP_PATH": "large.kkb"}
    host.command("precompile", "--from-cache", host.cache, "-o", "large.kkb")
    bundled = host.run(program).split()
    for file in [*host.cache.glob("*/*"), host.folder / "large.kkb"]:
        file.unlink()
    assert cold[0] == warm[0] == bundled[0]
    assert [cold[1], warm[1], bundled[1]] == ["0", "1", "1"]
    assert float(cold[2]) < 1.1
    assert max(float(warm[2]), float(bundled[2])) < 2.1


def test_the_example_compiles_with_gxx_once(host):
    program = (ROOT / "docs/examples/own_compiler.py").read_text()
    assert host.run(program) == "triangle 5050, compiles 1"
    saving = program + "Path('kernel.so').write_bytes(data)"
    assert host.run(saving) == "triangle 5050, compiles 0"

    library = host.folder / "kernel.so"
    data = library.read_bytes()
    kernel = kk.load(data, ["triangle"])
    assert ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_int)(kernel.address)(4) == 10
    assert kk.load(bytearray(data), "triangle").address == kernel.address
    with pytest.raises(kk.Error, match="cut short"):
        kk.load(data[:-1], "triangle")
    with pytest.raises(ValueError, match="exports no 'square'"):
        kk.load(data, "square")
    with pytest.raises(TypeError, match="data must be bytes"):
        kk.load(os.fspath(library), "triangle")


def test_a_generator_keyed_by_its_signature_runs_once_for_any_hash_seed(host):
    pytest.importorskip("ffcx")
    program = (ROOT / "docs/examples/generator.py").read_text()
    for seed in range(8 if FULL else 2):
        host.env["PYTHONHASHSEED"] = str(seed)
        assert host.run(program) == f"diagonal [1.0, 0.5, 0.5], compiles {int(seed == 0)}"

"""precompile, cache-key, and bundles in ls, stats, verify and doctor."""

import os
import pty
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

OFFLINE = {"KERNKEEP_CACHE_DIR": "off", "KERNKEEP_NO_COMPILE": "1", "KERNKEEP_WORKER": "/absent"}
SUM = '[[reduction]]\nops = "sum"\ndtypes = "int8"\n'
BYTES = np.array([1, 2, 3], "i1")


def kernel(name, body="return 1;"):
    source = f"int f(void) {{ {body} }}"
    return f'[[kernel]]\nname = "{name}"\nlanguage = "c"\nentries = "f"\nsource = "{source}"\n'


def write(path, *parts):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(parts))
    return path


def listed(kk, bundle):
    (report,) = kk.json("ls", bundle)["bundles"]
    return [(entry["name"], entry["target"]) for entry in report["entries"]]


def test_bundles_are_the_same_bytes_from_any_directory_order_and_number_of_jobs(cold):
    by_file = '[[kernel]]\nfile = "src/k.c"\nentries = "f"\n'
    tables = [by_file, kernel("a"), kernel("b", "return 2;"), SUM]
    for place, order, jobs in [("one", tables, 1), ("two/deeper", [*tables[::-1], by_file], 3)]:
        write(f"{place}/src/k.c", '#include "n.h"\nconst char* f(void) { return __FILE__ N; }')
        write(f"{place}/src/n.h", "#define N __FILE__")
        write(f"{place}/kernels.toml", *order)
        env = {"KERNKEEP_CACHE_DIR": "off"}
        cold.run("precompile", f"{place}/kernels.toml", "-j", jobs, "-o", f"{jobs}.kkb", env=env)
    kernels = [name for name, target in listed(cold, "1.kkb") if target]
    assert len(cold.events("compile")) == 2 * len(kernels)
    assert Path("1.kkb").read_bytes() == Path("3.kkb").read_bytes()


def test_the_file_is_laid_out_as_the_format_says(kk):
    kk.run("precompile", write("k.toml", kernel("a"), kernel("b")), "-o", "app.kkb")
    data = Path("app.kkb").read_bytes()
    magic, version, count, toolchain = struct.unpack_from("<8sII64s", data)
    assert (magic, version, count) == (b"KKBUNDL\n", 1, 2)
    assert toolchain.rstrip(b"\0").decode() in kk.text("cache-key")
    offset, keys = 80 + 32 * count + 16, []
    for low, high, _, size in struct.iter_unpack("<4Q", data[80 : offset - 16]):
        keys.append(f"{high:016x}{low:016x}")
        (entry,) = kk.cache.glob(f"*/*-{keys[-1]}")
        bundled, cached = data[offset : offset + size], entry.read_bytes()
        *start, identity, payload = struct.unpack_from("<8sIQQ", bundled)
        assert start == [b"KKENTRY\n", 1]
        assert size == 28 + identity + payload + 16
        # In the cache, the time of the build lies between the two.
        assert bundled[28 : 28 + identity] == cached[28 : 28 + identity]
        assert bundled[28 + identity : -16] == cached[28 + identity + 17 : -16]
        offset += size
    assert offset == len(data)
    assert keys == sorted(keys)


def test_without_an_output_it_fills_the_cache_and_then_reuses_it(cold):
    write("k.toml", kernel("a"), kernel("b"))
    forbidden = {"KERNKEEP_NO_COMPILE": "1"}
    assert "(2 compiled, 0 already cached)" in cold.text("precompile", "k.toml", env=forbidden)
    assert len(cold.entries()) == 2
    assert "(0 compiled, 2 already cached)" in cold.text("precompile", "k.toml", "-o", "app.kkb")
    assert "no cache directory" in cold.refusal("precompile", "k.toml", env=OFFLINE)
    done = cold.run("precompile", "k.toml", env={"KERNKEEP_CACHE_DIR": "k.toml/x"}, status=1)
    assert b"did not keep 2 of 2 kernels" in done.stderr


def test_every_failure_is_reported_and_the_old_bundle_stays(kk):
    write("k.toml", kernel("a", "return one;"), kernel("b"), kernel("c", "return two;"))
    write("app.kkb", "old")
    arguments = ["k.toml", "--target", "x86-64,aarch64", "-o", "app.kkb"]
    message = kk.run("precompile", *arguments, status=1).stderr.decode()
    for part in ["4 of 6 kernels failed", "k.toml:1: a for aarch64", "k.toml:11: c for", "'two'"]:
        assert part in message
    assert message.count("undeclared identifier 'one'") == 1
    assert Path("app.kkb").read_text() == "old"
    assert sorted(os.listdir()) == ["app.kkb", "events.log", "k.toml"]


def test_the_kernels_of_a_test_run_or_a_bundle_are_rebuilt_for_other_targets(cold):
    cold.run("reduce", "sum", BYTES)
    levels = ["--target", "x86-64", "--target", "AArch64"]
    cold.run("precompile", "--from-cache", cold.cache, *levels, "-o", "app.kkb")
    names = sorted(
        kernel["name"] for kernel in cold.json("explain", write("k.toml", SUM))["kernels"]
    )
    assert listed(cold, "app.kkb") == [(n, t) for n in names for t in ["x86-64", "aarch64"]]
    assert cold.text("reduce", "sum", BYTES, env=OFFLINE | {"KERNKEEP_PATH": "app.kkb"}) == "6\n"
    cold.run("precompile", "app.kkb", "-o", "same.kkb")
    assert Path("same.kkb").read_bytes() == Path("app.kkb").read_bytes()
    cold.run("precompile", "app.kkb", "--target", "x86_64_v2", "-o", "app.kkb")
    assert listed(cold, "app.kkb") == [(name, "x86-64-v2") for name in names]


def test_check_says_what_a_bundle_lacks_and_compiles_nothing(kk):
    write("k.toml", kernel("a"))
    kk.run("precompile", "k.toml", "--target", "x86-64,aarch64", "-o", "app.kkb")
    kk.log.unlink()
    for form in [["--check", "app.kkb"], ["-o", "app.kkb", "--check"]]:
        assert kk.text("precompile", "k.toml", *form) == "app.kkb covers all of 2 kernels\n"
    done = kk.run("precompile", "k.toml", "--check", "app.kkb", "--target", "x86-64-v3", status=1)
    assert b"k.toml:1: a for x86-64-v3; it differs in target" in done.stderr
    write("k.toml", kernel("a", "return 2;"), kernel("new"))
    message = kk.run("precompile", "k.toml", "--check", "app.kkb", status=1).stderr.decode()
    assert "lacks 4 of 4" in message
    assert "a for aarch64; it differs in source\n" in message
    assert not kk.log.exists()


def test_progress_is_shown_only_on_a_terminal(cold):
    write("k.toml", kernel("a"), kernel("b"))
    assert cold.run("precompile", write("c.toml", kernel("c"))).stderr == b""
    screen, terminal = pty.openpty()
    subprocess.run(
        [cold.program, "precompile", "k.toml"], env=cold.env, stderr=terminal, check=True
    )
    os.close(terminal)
    assert b"\r2 of 2 kernels" in os.read(screen, 4096)
    os.close(screen)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "give a manifest"),
        (["k.toml", "--target", "x86-64-v9"], 2, "did you mean"),
        (["k.toml", "-j", "0"], 2, "-j: expected 1 to"),
        (["k.toml", "--check"], 2, "--check needs the bundle"),
        (["k.toml", "-o", "./k.toml"], 2, "would be lost"),
        (["k.toml", "-o", "absent/app.kkb"], 1, "absent/app.kkb: cannot create"),
        (["absent.toml"], 1, "absent.toml: cannot open"),
        (["--from-cache", "absent"], 1, "absent: cannot open"),
        (["--from-cache", "."], 1, "has no kernel"),
    ],
)
def test_a_slip_is_refused_before_any_compile(cold, arguments, status, message):
    write("k.toml", kernel("a"))
    assert message in cold.refusal("precompile", *arguments, status=status)
    assert not cold.cache.exists()


def test_ls_stats_verify_and_doctor_take_bundles(kk):
    write("k.toml", kernel("a"), kernel("b"))
    kk.run("precompile", "k.toml", "--target", "x86-64,aarch64", "-o", "app.kkb")
    assert listed(kk, "app.kkb") == [(n, t) for n in "ab" for t in ["x86-64", "aarch64"]]
    assert "4 entries" in kk.text("ls", "app.kkb")
    (totals,) = kk.json("stats", "app.kkb")["bundles"]
    assert totals["size"] == os.path.getsize("app.kkb")
    assert [each["entries"] for each in totals["targets"]] == [2, 2]
    assert kk.text("verify", "app.kkb") == "app.kkb: 4 sound, 0 bad\n"
    assert "2 of its 4 kernels can run" in kk.text("doctor", env={"KERNKEEP_PATH": "app.kkb"})

    Path("bad.kkb").write_bytes(Path("app.kkb").read_bytes()[:-20] + bytes(20))
    (verdict,) = kk.json("verify", "bad.kkb", status=1)["bundles"]
    assert (verdict["sound"], len(verdict["findings"])) == (3, 1)
    assert "1 damaged entry" in kk.refusal("precompile", "k.toml", "--check", "bad.kkb")
    assert "does not start as a bundle" in kk.refusal("verify", "k.toml")
    assert "--cache-dir" in kk.refusal("ls", ".", status=2)


def test_the_cache_key_follows_the_kernels_and_not_how_or_where_they_are_listed(cold):
    write("one/k.toml", SUM, '[[kernel]]\nfile = "k.c"\nentries = "f"\n')
    write("one/k.c", '#include "n.h"')
    write("one/n.h", "int f = 1;")
    shutil.copytree("one", "two")
    write("two/k.toml", '# Again\n[[kernel]]\nentries = ["f"]\nfile = "k.c"\n', SUM.upper())
    key = cold.text("cache-key", "one/k.toml")
    assert key.startswith(cold.text("cache-key").strip() + "-")
    assert cold.text("cache-key", "two/k.toml") == key
    assert cold.text("cache-key", "one/k.toml", "--target", "x86-64,aarch64") != key
    write("two/n.h", "int f = 2;")
    assert cold.text("cache-key", "two/k.toml") != key
    assert not cold.cache.exists()


def test_libraries_and_imports_are_options_and_need_not_be_on_the_building_machine(kk):
    start = '[[kernel]]\nsource = "int g(), h(); int f() { return g() + h(); }"\nlanguage = "c"\n'
    write("a.toml", start, 'entries = "f"\nlibraries = ["absent"]\nimports = ["h", "g"]\n')
    write("b.toml", start, 'entries = "f"\noptions = ["-labsent", "-fimport=g", "-fimport=h"]\n')
    kk.run("precompile", "a.toml", "-o", "app.kkb")
    assert "covers all" in kk.text("precompile", "b.toml", "--check", "app.kkb")


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs an x86-64 host")
def test_only_a_rebuilt_bundle_covers_the_old_recipes_of_kernkeep_cc(kk):
    old = Path(__file__).parents[1] / "wrap/released/old.kkb"
    kk.run("precompile", old, "-o", "new.kkb")
    assert "covers all of 0 kernels and" in kk.text("precompile", old, "--check", "new.kkb")
    assert b"lacks" in kk.run("precompile", old, "--check", old, status=1).stderr

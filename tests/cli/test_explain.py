"""Why a kernel was compiled: explain, and the warning about keys that keep changing."""

import uuid
from pathlib import Path

import pytest


@pytest.fixture
def build(cold):
    """Compiles one kernel in a process of its own, and gives what that wrote to standard error."""

    def run(header="#define A 1\n", n=1, name="scale", options=()):
        Path("k.c").write_text('#include "a.h"\nint f(void) { return A * N; }\n')
        Path("a.h").write_text("#pragma once\n" + header)
        table = f'[[kernel]]\nname = "{name}"\nfile = "k.c"\nentries = "f"\ndefines.N = {n}\n'
        Path("k.toml").write_text(table)
        return cold.run("precompile", "k.toml", *options).stderr.decode()

    return run


def test_it_explains_the_latest_compiles_by_what_came_before_each(cold, build):
    assert cold.text("explain") == "No kernel is in the cache.\n"
    build()
    build("#define A 2\n")
    build("#define A 2\n", n=5)
    latest, second, first = cold.json("explain")["kernels"]
    reasons = [each["reason"] for each in (first, second, latest)]
    assert reasons == ["absent", "header 'a.h'", "define 'N'"]
    assert reasons == [event["reason"] for event in cold.events("compile")]
    assert latest["nearest"]["key"] == second["key"]
    text = cold.text("explain", second["key"][:8])
    assert "header 'a.h', line 2: '#define A 1' -> '#define A 2'" in text
    assert len(cold.json("explain", "scale")["kernels"]) == 3
    assert "--- define 'N': 5\n" in cold.text("explain", latest["key"], "--recipe")
    assert "no stored kernel" in cold.refusal("explain", "other")


def test_it_says_why_the_kernels_of_a_manifest_would_miss(cold, build):
    def verdict(*options, **variables):
        (kernel,) = cold.json("explain", "k.toml", *options, env=variables)["kernels"]
        assert (kernel["state"] == "stored") == (kernel["reason"] is None)
        return kernel["reason"] or "stored"

    build(options=["--target", "x86-64", "-o", "app.kkb"])
    assert verdict("--target", "x86-64") == "stored"
    assert verdict("--target", "x86-64-v2") == "target"
    assert verdict("--target", "x86-64-v2", KERNKEEP_PATH="app.kkb") == "stored"
    (entry,) = cold.cache.glob("v1-kernels-*/*")
    whole = entry.read_bytes()
    entry.write_bytes(whole[:-1])
    assert verdict("--target", "x86-64") == "damaged"
    entry.write_bytes(whole)
    entry.parent.rename(cold.cache / "v1-kernels-llvm1.0.0-0")
    assert verdict("--target", "x86-64") == "toolchain"


@pytest.mark.parametrize("in_name", [False, True])
def test_a_uuid_in_the_source_draws_one_warning_with_the_line_and_stats_lists_it(
    cold, build, in_name
):
    stamps = [uuid.uuid5(uuid.NAMESPACE_OID, str(run)) for run in range(3)]
    warnings = [
        build(f'#define A sizeof "{stamp}"\n', name=f"gen_{stamp.hex}" if in_name else "gen")
        for stamp in stamps
    ]
    assert warnings[:2] == ["", ""]
    (warning,) = warnings[2].splitlines()
    assert "keeps getting a new key" in warning
    assert f"header 'a.h', line 2: '#define A sizeof \"{stamps[1]}\"' -> " in warning
    (changing,) = cold.json("stats")["changing"]
    assert changing["variants"] == 3
    assert str(stamps[2]) in cold.text("stats")


def test_a_kernel_that_is_specialised_for_several_sizes_draws_no_warning(cold, build):
    assert [build(n=n) for n in (16384, 32768, 65536)] == ["", "", ""]
    assert cold.json("stats")["changing"] == []

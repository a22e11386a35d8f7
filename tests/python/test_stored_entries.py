"""What the command does with entries of the store."""

import json
import subprocess

import kernkeep as kk
import pytest

SOURCE = "int f(void) { return 7; }"
ENTRIES = {("my jit:2", "gcc\n-O2\n"): b"two", ("my jit:2", "gcc\n-O3\n"): b"", ("x", "\0"): b"\0"}


@pytest.fixture
def filled(host):
    for (namespace, identity), data in ENTRIES.items():
        kk.get_or_claim(namespace, identity, runtime=kk.Runtime(cache_dir=host.cache)).put(data)
    return host


def found_in(**settings):
    runtime = kk.Runtime(**{"cache_dir": "off", "no_compile": True} | settings)
    return {entry: kk.find(*entry, runtime=runtime) for entry in ENTRIES}


def test_a_bundle_takes_them_beside_kernels_and_a_rebuild_carries_them_over(filled):
    kk.compile(SOURCE, "f", language="c", runtime=kk.Runtime(cache_dir=filled.cache))
    said = filled.command("precompile", "--from-cache", filled.cache, "-o", "old.kkb")
    assert "1 kernel (0 compiled, 1 already cached) and 3 stored entries" in said
    filled.command("precompile", "old.kkb", "-o", "new.kkb")
    new = filled.folder / "new.kkb"
    assert new.read_bytes() == (filled.folder / "old.kkb").read_bytes()
    assert found_in(path=new) == ENTRIES
    runtime = kk.Runtime(cache_dir="off", no_compile=True, path=new)
    assert kk.compile(SOURCE, "f", language="c", runtime=runtime).address
    assert filled.command("manifest", new).count("[[kernel]]") == 1


def test_names_are_listed_explained_and_survive_a_bundle(host):
    native = kk.Runtime(cache_dir=host.cache)._native
    for name, identity in [(b"f", b"f\n1\nx\n"), (b"g", b"f\n2\ny\n!"), (b"f", b"f\n2\ny\n")]:
        kk._core.get_or_claim(native, b"jit", identity, name).put(b"code")
    explained = host.command("explain", "f")
    assert "line 2: '1' -> '2'" in explained
    assert "line 3: 'x' -> 'y'" in explained
    assert host.command("explain", "jit").count(", key ") == 3

    host.command("precompile", "--from-cache", host.cache, "-o", "app.kkb")
    host.command("prune", "--all")
    host.command("precompile", "app.kkb")
    (bundle,) = json.loads(host.command("ls", "app.kkb", "--json"))["bundles"]
    for listing in (bundle, json.loads(host.command("ls", "--json"))):
        assert sorted(entry["name"] for entry in listing["entries"]) == ["f", "f", "g"]
    assert kk._core.find_entry(native, b"jit", b"f\n1\nx\n", b"f") == b"code"


def test_a_bundle_of_them_is_listed_verified_checked_and_unpacked(capfd, filled):
    filled.command("precompile", "--from-cache", filled.cache, "-o", "app.kkb")
    (bundle,) = json.loads(filled.command("ls", "app.kkb", "--json"))["bundles"]
    cached = json.loads(filled.command("ls", "--json"))["entries"]
    listed = [
        {(e["name"], e["key"], e["target"]) for e in each} for each in (bundle["entries"], cached)
    ]
    assert len(listed[0]) == 3
    assert listed[0] == listed[1]
    assert "3 sound, 0 bad" in filled.command("verify", "app.kkb")
    assert "3 entries" in filled.command("stats", "app.kkb")

    check = ("precompile", "--from-cache", filled.cache, "--check", "app.kkb")
    assert "covers all of 0 kernels and 3 stored entries" in filled.command(*check)
    kk.get_or_create("x", "new", lambda: b"", runtime=kk.Runtime(cache_dir=filled.cache))
    with pytest.raises(subprocess.CalledProcessError):
        filled.command(*check)
    assert "lacks 0 of 0 kernels and 1 of 4 stored entries" in capfd.readouterr().err

    filled.env["KERNKEEP_CACHE_DIR"] = str(filled.folder / "other")
    assert filled.command("explain", "app.kkb").count("missing, and listed at") == 3
    filled.command("precompile", "app.kkb")
    assert found_in(cache_dir=filled.folder / "other") == ENTRIES
    assert filled.command("explain", "app.kkb").count("stored, in") == 3


def test_an_entry_that_others_could_have_written_stays_out_of_a_bundle(filled, capfd):
    (entry,) = filled.cache.glob("*/x-*")
    entry.chmod(0o666)
    filled.command("precompile", "--from-cache", filled.cache, "-o", "app.kkb")
    assert "such entries are left out" in capfd.readouterr().err
    assert found_in(path=filled.folder / "app.kkb") == ENTRIES | {("x", "\0"): None}


def test_a_damaged_entry_stops_a_bundle_and_is_explained(filled, capfd):
    (entry,) = filled.cache.glob("*/x-*")
    entry.write_bytes(entry.read_bytes()[:-1])
    with pytest.raises(subprocess.CalledProcessError):
        filled.command("precompile", "--from-cache", filled.cache, "-o", "app.kkb")
    assert "kernkeep verify" in capfd.readouterr().err
    assert "damaged, in" in filled.command("explain", "x")


def test_explain_shows_how_an_identity_differs_from_an_earlier_one(filled):
    assert len(json.loads(filled.command("explain", "--json"))["kernels"]) == 3
    text = filled.command("explain", "my jit:2", "--recipe")
    assert "identity, line 2: '-O2' -> '-O3'" in text
    assert "--- identity\ngcc\n-O3\n" in text

    filled.command("precompile", "--from-cache", filled.cache, "-o", "app.kkb")
    filled.env |= {"KERNKEEP_CACHE_DIR": "off", "KERNKEEP_PATH": "app.kkb"}
    assert filled.command("explain", "my jit:2").count("app.kkb") == 2

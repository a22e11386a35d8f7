"""Each release's bundle, manifest and cache, used by programs that were written for the first."""

import json
import os
import platform
import subprocess
from pathlib import Path

import pytest

COMMAND = os.environ["KERNKEEP_TEST_COMMAND"]
SOURCES = Path(__file__).resolve().parent / "programs"
PROGRAMS = {"c": os.environ["TEST_PROGRAM_C"], "cpp": os.environ["TEST_PROGRAM_CPP"]}

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")


def attempt(*command, cwd=None, **settings):
    env = {name: value for name, value in os.environ.items() if not name.startswith("KERNKEEP_")}
    settings = {"cache_dir": "off"} | settings
    env |= {f"KERNKEEP_{name.upper()}": str(value) for name, value in settings.items()}
    return subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, timeout=800)


def run(*command, **settings):
    done = attempt(*command, **settings)
    assert done.returncode == 0, done.stderr
    return done.stdout


def report(*arguments):
    return json.loads(run(COMMAND, *arguments, "--json"))


def lines_of(text):
    parts = (line.split(":") for line in text.splitlines())
    return [(label, [float(word) for word in numbers.split()]) for label, numbers in parts]


@pytest.fixture
def expect_as_released(release):
    """Runs a part of each program with compiling off. Bits may change between releases."""

    def expect(part, no_compile=1, **settings):
        warnings = []
        for language, program in PROGRAMS.items():
            then = lines_of((release / f"printed/{language}-{part}.txt").read_text())
            done = attempt(program, part, cwd=SOURCES, no_compile=no_compile, **settings)
            assert done.returncode == 0, done.stderr
            now = lines_of(done.stdout)
            warnings.append(done.stderr.splitlines())
            assert then
            assert now == [(label, pytest.approx(values, rel=3e-7)) for label, values in then]
        return warnings

    return expect


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """Shared, so that no kernel is compiled twice."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def precompile(tmp_path_factory, cache):
    """Makes a bundle."""

    def make(*arguments):
        bundle = tmp_path_factory.mktemp("bundle") / "new.kkb"
        run(COMMAND, "precompile", *arguments, "-o", bundle, cache_dir=cache)
        return bundle

    return make


def entries_in(cache):
    return sorted(str(path) for path in cache.glob("v1-*/*"))


def test_an_own_kernel_hits_in_the_bundle_unchanged(made, expect_as_released):
    expect_as_released("kernel", path=made / "app.kkb")


def test_an_own_kernel_hits_in_the_cache_if_the_toolchain_is_the_same(made, expect_as_released):
    """A cache keeps toolchains apart. Only the name of the folder says which one it was."""
    (then,) = (made / "cache").glob("v1-kernels-*")
    (checks := made / "now").mkdir()
    (manifest := checks / "one.toml").write_text(
        '[[kernel]]\nsource = "int x;"\nlanguage = "c"\nentries = "x"\n'
    )
    run(COMMAND, "precompile", manifest, cache_dir=checks / "cache")
    (now,) = (checks / "cache").glob("v1-kernels-*")
    then.rename(then.with_name(now.name))
    expect_as_released("kernel", cache_dir=made / "cache", target="x86-64")


@pytest.mark.parametrize("setting", ["cache_dir", "path"])
def test_store_entries_hit_unchanged(made, expect_as_released, setting):
    expect_as_released("store", **{setting: made / "cache"})


def test_the_bundle_opens_whole(made, release):
    (bundle,) = report("ls", made / "app.kkb")["bundles"]
    assert bundle["findings"] == []
    assert len(bundle["entries"]) == {"0.1.0": 73, "0.2.0": 85}[release.name]
    run(COMMAND, "verify", made / "app.kkb")


def test_the_rebuilt_bundle_gives_the_same_values(made, precompile, expect_as_released):
    bundle = precompile(made / "app.kkb")
    expect_as_released("reductions", path=bundle)
    expect_as_released("kernel", path=bundle)


def test_an_old_reduction_runs_rightly_or_draws_a_warning(made, cache, expect_as_released):
    """Whatever still matches in the old bundle is run, so a revision that should have been raised
    shows as a wrong value. Whatever does not match must not be compiled in silence."""
    old, log = made / "app.kkb", made / "log"
    settings = {"path": old, "cache_dir": cache, "target": "x86-64", "log": log}
    warnings = expect_as_released("reductions", no_compile=0, **settings)

    events = [json.loads(line) for line in log.read_text().splitlines()]
    processes = dict.fromkeys(event["pid"] for event in events)
    for pid, lines in zip(processes, warnings, strict=True):
        passed_over = any(e["pid"] == pid and e.get("tier") != "bundle" for e in events)
        assert len(lines) == passed_over
        assert all(f"`kernkeep precompile {old} -o {old}`" in line for line in lines)


@pytest.mark.parametrize("release", ["0.1.0"], indirect=True)
@pytest.mark.parametrize(("op", "namesake"), [("mean,var,min,argmax", True), ("sum", False)])
def test_a_miss_in_the_old_bundle_says_once_to_rebuild_it(made, op, namesake):
    header = "{'descr': '<f8', 'fortran_order': False, 'shape': (1,)}".ljust(117) + "\n"
    (array := made / "one.npy").write_bytes(b"\x93NUMPY\1\0v\0" + header.encode() + bytes(8))

    def advice(**settings):
        miss = attempt(COMMAND, "reduce", op, array, no_compile=1, **settings).stderr
        assert "is in no cache" in miss
        assert ("kernel ABI: '1' -> " in miss) == (namesake and "path" in settings)
        return miss.count("kernkeep precompile OLD.kkb -o NEW.kkb")

    assert advice(path=made / "app.kkb") == 1
    assert advice() == 0


def test_the_manifest_builds(precompile, expect_as_released):
    bundle = precompile(SOURCES / "kernels.toml", "--target", "x86-64")
    expect_as_released("reductions", path=bundle)
    expect_as_released("kernel", path=bundle)


@pytest.mark.parametrize("release", ["0.2.0"], indirect=True)
def test_a_rebuilt_bundle_covers_the_manifest_that_it_was_made_from(release, made, precompile):
    run(COMMAND, "precompile", release / "more.toml", "--check", precompile(made / "more.kkb"))


def test_a_bundle_from_the_cache_gives_the_same_values(made, precompile, expect_as_released):
    bundle = precompile("--from-cache", made / "cache")
    expect_as_released("reductions", path=bundle)
    expect_as_released("kernel", path=bundle)


def test_the_cache_opens_whole(made):
    cache = made / "cache"
    entries = entries_in(cache)
    assert len(entries) > 8

    listed = report("ls", "--cache-dir", cache)
    assert sorted(entry["path"] for entry in listed["entries"]) == entries
    assert report("stats", "--cache-dir", cache)["entries"] == len(entries)
    verified = report("verify", "--repair", "--cache-dir", cache)
    assert (verified["sound"], verified["skipped"], verified["findings"]) == (len(entries), 0, [])
    assert report("prune", "--cache-dir", cache)["kept_entries"] == len(entries)
    assert entries_in(cache) == entries

    report("prune", "--all", "--cache-dir", cache)
    assert entries_in(cache) == []

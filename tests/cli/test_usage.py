"""What `stats` says of the cache's use, and how `explain` treats a compiler's entries."""

import subprocess
import time
from pathlib import Path

import pytest

DAY = 86400


def wrap(kk, source, *options):
    Path("a.c").write_text(source)
    program = Path(kk.program).with_name("kernkeep-wrap")
    subprocess.run([program, "gcc", *options, "a.c"], env=kk.env, check=True, timeout=300)


def tools(kk, *options):
    return {tool.pop("tool"): tool for tool in kk.json("stats", *options)["usage"]["tools"]}


def test_stats_counts_each_tools_work_with_no_log(cold):
    del cold.env["KERNKEEP_LOG"]
    assert "No use is recorded in the last 7 days" in cold.text("stats")
    Path("k.toml").write_text("[[kernel]]\nentries = 'f'\nsource = 'int f;'")
    for _ in range(3):
        cold.run("precompile", "k.toml")
        wrap(cold, "int f;", "-c")
    wrap(cold, "int f;", "-S")

    found = tools(cold)
    assert list(found) == ["compiler", "kernels"]
    for tool in found.values():
        assert (tool["compiles"], tool["hits"], tool["waits"]) == (1, 2, 0)
        assert tool["saved_seconds"] == pytest.approx(2 * tool["compile_seconds"])
        assert tool["saved_seconds"] > 0
    (uncached,) = found["compiler"]["reasons"]
    assert uncached["count"] == found["compiler"]["uncached"] == 1
    text = cold.text("stats")
    assert uncached["reason"] in text
    assert ["Total", "4", "2", "0", "0", "1"] in [line.split()[:6] for line in text.splitlines()]
    assert len(list(cold.cache.glob("v1-usage-*"))) == 1


def test_since_chooses_the_period_among_all_hosts(cold):
    cold.cache.mkdir()
    for days, hits in [(0, 1), (3, 1000), (20, 2000)]:
        line = f"{int(time.time()) - days * DAY} jit hits {hits}\n"
        (cold.cache / f"v1-usage-node{days}-1000").write_text(line + "broken")
    periods = [["--since", "1d"], [], ["--since", "3 weeks"], ["--since", "999999999w"]]
    assert [tools(cold, *each)["jit"]["hits"] for each in periods] == [1, 1001, 3001, 3001]
    assert "--since" in cold.refusal("stats", "--since", "7", status=2)
    assert "bundle" in cold.refusal("stats", "--since", "7d", "app.kkb", status=2)


def test_an_entry_keeps_its_build_time_through_a_bundle(cold):
    wrap(cold, "int f;", "-c")
    cold.run("precompile", "--from-cache", cold.cache, "-o", "app.kkb")
    cold.run("prune", "--all")
    cold.run("precompile", "app.kkb")
    wrap(cold, "int f;", "-c")
    compiler = tools(cold)["compiler"]
    assert (compiler["compiles"], compiler["hits"]) == (1, 1)
    assert compiler["saved_seconds"] == compiler["compile_seconds"] > 0


def test_an_entry_with_no_namesake_is_compared_with_the_nearest_of_its_namespace(cold):
    wrap(cold, "int first(void) { return 1; }", "-c")
    wrap(cold, "int second(void) { return 1; }", "-c")
    (entry,) = cold.json("explain", "second")["kernels"]
    assert "/first-" in entry["nearest"]["place"]
    assert "int second" in cold.text("explain", "second")

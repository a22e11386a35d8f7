"""ls, stats, verify and prune."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

DAY = 86400


@pytest.fixture(scope="module")
def common_cache(tmp_path_factory):
    """Not the one that other files fill."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def filled(cold, kk):
    """A cache of three kernels, last used 1, 10 and 100 days ago in the order of their names."""
    for name in ("max", "min", "sum"):
        kk.reduce(name, np.ones(1000))
    shutil.copytree(kk.cache, cold.cache)
    for entry, days in zip(cold.entries(), (1, 10, 100), strict=True):
        os.utime(entry, (time.time() - days * DAY,) * 2)
    cold.log.unlink()
    return cold


def test_an_unused_cache_is_empty_and_stays_unmade(cold):
    assert cold.json("ls")["entries"] == []
    assert cold.json("stats")["size"] == 0
    assert cold.json("verify", "--repair")["sound"] == 0
    assert cold.json("prune")["removed"] == []
    assert not cold.cache.exists()


@pytest.mark.parametrize("command", ["ls", "stats", "verify", "prune"])
def test_a_cache_that_is_off_or_mistyped_is_an_error(cold, command):
    assert "no cache directory" in cold.refusal(command, env={"KERNKEEP_CACHE_DIR": "off"})
    assert cold.refusal(command, "--cache-dir", "cahce").startswith("cahce: ")


def test_ls_shows_each_entry(filled):
    listed, text = filled.json("ls")["entries"], filled.text("ls")
    for entry, path in zip(listed, filled.entries(), strict=True):
        assert entry["path"] == str(path)
        assert path.name == f"{entry['name']}-{entry['key']}"
        assert (entry["size"], entry["used"]) == (path.stat().st_size, int(path.stat().st_mtime))
        (line,) = (line for line in text.splitlines() if entry["key"] in line)
        assert entry["target"] in line
    assert "100 days ago" in text


def test_json_survives_any_directory_name(filled):
    name = b'a "b"\\\n\xff'
    os.rename(filled.cache, name)
    assert filled.json("ls", "--cache-dir", name)["directory"] == 'a "b"\\\n\ufffd'


def test_ls_names_the_holder_of_a_claim_and_prune_clears_up_after_its_death(cold):
    np.save("a.npy", np.ones(3))
    # It takes seconds to expand, and then fails.
    doubling = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(24))
    Path("slow.cpp").write_text(f"#define M0 ;\n{doubling}double reduce(T*, Index) {{ M24 }} !")
    command = [cold.program, "reduce", "slow.cpp", "a.npy"]
    with subprocess.Popen(command, env=cold.env, start_new_session=True) as holder:
        try:
            while not ((claims := cold.json("ls")["claims"]) and claims[0]["holder"]):
                assert holder.poll() is None
            os.killpg(holder.pid, signal.SIGSTOP)
            assert claims[0]["holder"]["pid"] == holder.pid
            assert f"process {holder.pid}" in cold.text("ls")
            assert cold.json("stats")["claims"] == 1
            assert cold.json("prune", "--all")["leftovers"] == []
        finally:
            os.killpg(holder.pid, signal.SIGKILL)
    assert cold.json("ls")["claims"][0]["abandoned"]
    assert cold.json("prune")["leftovers"]
    assert cold.entries() == []


def test_stats_adds_up(filled):
    stats = filled.json("stats", env={"KERNKEEP_MAX_SIZE": "2M"})
    size = sum(entry.stat().st_size for entry in filled.entries())
    assert (stats["entries"], stats["size"], stats["max_size"]) == (3, size, 2 << 20)
    assert [(s["entries"], s["this_toolchain"]) for s in stats["spaces"]] == [(3, True)]
    assert "3 of 12 (25%)" in filled.text("stats", env={"KERNKEEP_MAX_FILES": "12"})


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as several users")
def test_verify_does_not_call_another_users_sound_entries_bad(filled):
    for path in [filled.cache, *filled.cache.rglob("*")]:
        os.chown(path, 61001, 61001)
    assert "0 bad, 3 sound but not trusted" in filled.text("verify")
    filled.entries()[0].write_bytes(b"")
    assert "1 bad, 2 sound but not trusted" in filled.text("verify", status=1)


def test_a_url_is_no_directory(cold):
    url = "http://127.0.0.1:1/kk"
    assert "is a URL" in cold.refusal("reduce", "sum", np.ones(3), env={"KERNKEEP_CACHE_DIR": url})
    assert "is a URL" in cold.run("doctor", "--cache-dir", url, status=1).stdout.decode()
    assert not Path("http:").exists()


def test_verify_reports_bad_entries_and_only_repair_removes_them(filled):
    assert "3 sound, 0 bad" in filled.text("verify")
    damaged, untrusted, sound = filled.entries()
    damaged.write_bytes(damaged.read_bytes()[:-1])
    untrusted.chmod(0o666)

    found = filled.json("verify", status=1)["findings"]
    assert {f["path"]: f["problem"] for f in found} == {
        str(damaged): "damaged",
        str(untrusted): "untrusted",
    }
    assert damaged.name in filled.text("verify", status=1)
    assert filled.json("verify", "--read-only", status=1)["sound"] == 2
    assert len(filled.entries()) == 3

    assert filled.text("verify", "--repair").count("removed: ") == 2
    assert filled.entries() == [sound]
    assert sound.stat().st_mtime < time.time() - 99 * DAY


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ([], 3),
        (["--max-files", "2"], 2),
        (["--max-size", "1 B"], 0),
        (["--older-than", "30d"], 2),
        (["--older-than", "1.2 Weeks"], 1),
        (["--all"], 0),
    ],
)
def test_prune_removes_the_least_recently_used(filled, options, kept):
    before = filled.entries()
    planned = filled.json("prune", *options, "--dry-run")
    assert filled.entries() == before
    done = filled.json("prune", *options)
    assert filled.entries() == before[:kept]
    assert done["removed"] == planned["removed"]
    assert done["kept_entries"] == kept


def test_prune_follows_the_variables_and_leaves_other_files(filled):
    notes = filled.entries()[0].with_name("notes.txt")
    notes.write_text("mine")
    assert "Removed 2 entries" in filled.text("prune", env={"KERNKEEP_MAX_FILES": "1"})
    filled.run("prune", "--all")
    assert filled.entries() == [notes]


def test_verify_reports_a_folder_at_the_name_of_an_entry(cold):
    Path("k.toml").write_text("[[kernel]]\nentries = 'f'\nsource = 'int f;'")
    cold.run("precompile", "k.toml")
    (entry,) = cold.entries()
    entry.unlink()
    entry.mkdir()
    (finding,) = cold.json("verify", status=1)["findings"]
    assert finding["path"] == str(entry)
    assert str(entry) in cold.text("verify", status=1)

"""A working set beside the bounds of the cache, and what the user is told when it does not fit."""

import json
import os

import pytest

PASSES = """
    import os, sys
    import kernkeep as kk
    count, size = map(int, sys.argv[1:])
    for _ in range(3):
        for i in range(count):
            kk.get_or_create("jit", f"graph {i}", lambda: os.urandom(size))
    print(kk.stats().compiles)
"""


@pytest.mark.skipif(not os.environ.get("KERNKEEP_TEST_FULL"), reason="left to the full form")
def test_a_working_set_of_over_a_gigabyte_fits_by_default(host):
    assert host.run(PASSES, "110", str(10 << 20)) == "110"
    host.command("prune", "--all")


def test_the_default_bounds(host):
    stats = json.loads(host.command("stats", "--json"))
    assert (stats["max_size"], stats["max_files"]) == (5 << 30, 50_000)


@pytest.mark.parametrize(
    ("setting", "bound"), [("KERNKEEP_MAX_SIZE", "100k"), ("KERNKEEP_MAX_FILES", "10")]
)
def test_past_a_bound_everything_names_the_setting(host, setting, bound):
    host.env[setting] = bound
    with host.start(PASSES, "22", "10000") as process:
        compiles, warnings = process.communicate()
    assert int(compiles) > 22
    (warning,) = warnings.splitlines()
    assert "evicted" in warning
    assert setting in warning
    assert '"reason":"evicted"' in host.log.read_text()

    checks = json.loads(host.command("doctor", "--json"))["checks"]
    (contents,) = (check for check in checks if check["check"] == "contents")
    assert contents["status"] == "warning"
    assert "evicted" in contents["detail"]
    assert setting in contents["advice"]

    assert json.loads(host.command("explain", "--json"))["kernels"][0]["reason"] == "evicted"
    assert f"to stay within {setting}" in host.command("explain")

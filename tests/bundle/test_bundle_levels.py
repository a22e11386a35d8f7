import json
import os
import platform
import subprocess

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")

PROGRAM = os.environ["KERNKEEP_TEST_COMMAND"]


def run(*command, **variables):
    env = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE).stdout


def test_one_bundle_gives_each_cpu_its_best_level_and_the_same_bits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    field = np.random.default_rng(1).normal(size=(300, 70)).astype("f4")
    np.save("field.npy", field)
    reduce = [PROGRAM, "reduce", "mean,std", "field.npy", "--axis", "0", "-o", "-"]
    compiled = run(*reduce, KERNKEEP_CACHE_DIR="cache", KERNKEEP_LOG="host.log")
    levels = "x86-64,x86-64-v2,x86-64-v3,x86-64-v4"
    run(PROGRAM, "precompile", "--from-cache", "cache", "--target", levels, "-o", "app.kkb")
    host = json.loads((tmp_path / "host.log").read_text())["target"]

    settings = {"KERNKEEP_PATH": "app.kkb", "KERNKEEP_NO_COMPILE": "1", "KERNKEEP_LOG": "log"}
    for emulator in [["qemu-x86_64", "-cpu", "qemu64"], ["qemu-x86_64", "-cpu", "Nehalem"], []]:
        assert run(*emulator, *reduce, **settings) == compiled
    events = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    assert [(event["event"], event["tier"], event["target"]) for event in events] == [
        ("hit", "bundle", level) for level in ["x86-64", "x86-64-v2", host]
    ]
    (tmp_path / "out.npy").write_bytes(compiled)
    np.testing.assert_allclose(np.load("out.npy"), [field.mean(0), field.std(0)], atol=1e-5)

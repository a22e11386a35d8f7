"""The manual's recipes for Slurm and GitLab, run as written, and the manifest of a cache."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

OFFLINE = {"KERNKEEP_CACHE_DIR": "off", "KERNKEEP_NO_COMPILE": "1"}
BYTES = np.array([1, 2, 3], "i1")


def blocks(page, heading):
    """The blocks of code under a heading of the manual."""
    text = (ROOT / "docs" / page).read_text().split(f"# {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```\w+\n(.*?)```", text, re.DOTALL)


def program(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("#!/bin/sh\n" + text)
    Path(path).chmod(0o755)


def shell(kk, script, **variables):
    path = f"{Path('bin').absolute()}:{Path(kk.program).parent}:{os.environ['PATH']}"
    env = kk.env | variables | {"PATH": path}
    done = subprocess.run(["sh", "-ec", script], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_small_case_covers_a_large_one_of_other_loop_shapes(kk):
    program("bin/srun", 'while [ "${1#-}" != "$1" ]; do shift 2; done; exec "$@"')
    program("bin/sbcast", '[ "$1" = --force ] || [ ! -e "$2" ] && cp "$@"')
    program("model", 'kernkeep reduce sum "${1%.nml}.npy" --axis 0 -o out.npy')
    np.save("small-case.npy", BYTES)
    np.save("large-case.npy", np.ones((100, 5000), "i1"))
    places = {name: str(Path(name).absolute()) for name in ("SCRATCH", "TMPDIR")}
    for place in places.values():
        os.mkdir(place)
    _, _, job, by_manifest, on_each_node = blocks("clusters.md", "Slurm recipes")
    for script in (job, by_manifest + on_each_node, on_each_node):
        shell(kk, script, **places)
        assert np.load("out.npy").tolist() == [100] * 5000
        os.remove("out.npy")
    only_the_trial = OFFLINE | {"KERNKEEP_PATH": "SCRATCH/trial"}
    kk.run("reduce", "sum", "large-case.npy", "--axis", 0, env=only_the_trial, status=1)


def test_the_gitlab_job_reuses_a_cache_that_it_may_not_change(cold):
    (recipe,) = blocks("precompiling.md", "GitLab")
    script = "\n".join(["umask 0", *re.findall(r"^    - (.*)", recipe, re.MULTILINE)])
    Path("kernels.toml").write_text("[[kernel]]\nentries = 'f'\nsource = 'int f;'")
    Path("Makefile").write_text("test:\n\tkernkeep verify app.kkb\n")
    variables = {"TARGETS": "x86-64", "TMPDIR": os.getcwd()}
    assert "(1 compiled" in shell(cold, script, **variables)
    Path("kernkeep.tar").chmod(0o444)
    assert "(0 compiled" in shell(cold, script, **variables)


def keys(kk, *inputs):
    return {kernel["key"] for kernel in kk.json("explain", *inputs)["kernels"]}


def test_the_manifest_of_a_cache_lists_all_that_is_in_it(cold):
    Path("own.cpp").write_text('double reduce(T* v, Index n) { return v[0]; } // "é\\ \x1b\n')
    Path("n.h").write_text("#define N 1\r\n")
    Path("k.c").write_text('#include "n.h"\nint f = N + M;')
    Path("k.toml").write_text("[[kernel]]\nfile = 'k.c'\nentries = 'f'\ndefines.M = 2")
    cold.run("precompile", "k.toml")
    cold.run("reduce", "own.cpp", BYTES, "--skip-nan")
    cold.run("reduce", "sum,mean", BYTES, "--expr", "x * x", "--where", BYTES > 1)
    manifest = cold.text("manifest")
    assert (manifest.count("[[reduction]]"), manifest.count("[[kernel]]")) == (2, 1)
    Path("all.toml").write_text(manifest)
    kernels = {entry["key"] for entry in cold.json("ls")["entries"] if entry["target"]}
    assert kernels < keys(cold, "all.toml")


def test_the_manifest_of_a_bundle_gives_the_same_bundle(kk):
    Path("k.toml").write_text("[[reduction]]\nops = 'sum'\ndtypes = 'int8'")
    kk.run("precompile", "k.toml", "-o", "app.kkb")
    kk.run("precompile", "-", "-o", "again.kkb", input=kk.run("manifest", "app.kkb").stdout)
    assert Path("again.kkb").read_bytes() == Path("app.kkb").read_bytes()


@pytest.mark.parametrize("source", [b"int f; // caf\xe9", b"int f;" + b" " * (17 << 20)], ids=len)
def test_a_kernel_that_no_manifest_can_hold_is_refused(cold, source):
    Path("k.c").write_bytes(source)
    Path("k.toml").write_text("[[kernel]]\nname = 'odd'\nfile = 'k.c'\nentries = 'f'")
    cold.run("precompile", "k.toml")
    assert "--from-cache" in cold.refusal("manifest")

"""kk.precompile, and the example of a library that ships what it makes."""

import subprocess
import sys
import zipfile
from pathlib import Path

import kernkeep as kk
import pytest
from conftest import ROOT

KERNEL = '[[kernel]]\nlanguage = "c"\nsource = "int {0}(void) {{ return 7; }}"\nentries = "{0}"\n'


@pytest.fixture
def manifest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("kernels.toml").write_text(KERNEL.format("f"))
    return "kernels.toml"


def test_it_writes_the_bundle_that_the_command_writes(manifest, host):
    Path("-more.toml").write_text(KERNEL.format("g"))
    targets = ["x86-64-v2", "x86-64-v3"]
    kk.precompile([manifest, Path("-more.toml")], output="-", targets=targets, jobs=1)
    host.command("precompile", manifest, "./-more.toml", "-o", "b", "--target", ",".join(targets))
    assert Path("-").read_bytes() == Path("b").read_bytes()


def test_without_an_output_it_fills_the_cache_and_prints_nothing(manifest, host):
    assert host.run("import kernkeep as kk; kk.precompile('kernels.toml')") == ""
    assert len(host.compiled_keys()) == 1
    host.command("precompile", manifest, "-o", "app.kkb")
    assert len(host.compiled_keys()) == 1


@pytest.mark.parametrize(
    ("text", "options", "failure", "words"),
    [
        ('[[reduction]]\nops = "maen"\ndtypes = "f8"', {}, kk.Error, "kernels.toml:2.*maen"),
        (KERNEL.format("int"), {}, kk.Error, "error"),
        (KERNEL.format("f"), {"targets": "pentium"}, ValueError, "pentium"),
        (KERNEL.format("f"), {"targets": []}, ValueError, "targets is empty"),
        (KERNEL.format("f"), {"targets": [3]}, TypeError, "targets must be a str, not int"),
        (KERNEL.format("f"), {"targets": 3}, TypeError, "targets must be a str, not int"),
        (KERNEL.format("f"), {"targets": ""}, ValueError, "^targets: expected a value"),
        (KERNEL.format("f"), {"output": ""}, ValueError, "^output: "),
        (KERNEL.format("f"), {"jobs": 0}, ValueError, "^jobs: expected 1 to"),
        (KERNEL.format("f"), {"jobs": -1}, ValueError, "^jobs: expected 1 to"),
        (KERNEL.format("f"), {"jobs": 1.5}, ValueError, "^jobs: expected"),
    ],
)
def test_a_failure_names_its_cause_and_keeps_the_bundle(manifest, text, options, failure, words):
    Path(manifest).write_text(text)
    Path("app.kkb").write_text("earlier")
    with pytest.raises(failure, match=words):
        kk.precompile(manifest, **{"output": "app.kkb"} | options)
    assert Path("app.kkb").read_text() == "earlier"


def test_an_argument_that_is_no_path_is_named(manifest):
    with pytest.raises(TypeError, match="inputs must be a path, not int"):
        kk.precompile(3)
    with pytest.raises(TypeError, match="output must be a path, not int"):
        kk.precompile(manifest, output=3)


def test_the_users_of_a_library_with_a_bundle_never_compile(host):
    pip = [sys.executable, "-B", "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "-w", host.folder, ROOT / "docs/examples/bundled_library"], check=True)
    (wheel,) = host.folder.glob("anomalies-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(host.folder)
    printed = host.run("""
        import numpy as np, anomalies, kernkeep as kk
        field = np.random.default_rng(1).normal(size=(40, 50, 60))
        for view in (field, field.astype("f4")[:, ::2].T):
            for axis in range(3):
                expected = (view - view.mean(axis, keepdims=True)) / view.std(axis, keepdims=True)
                np.testing.assert_allclose(anomalies.standardise(view, axis), expected, atol=1e-4)
        print(kk.stats().compiles)
    """)
    assert printed == "0"

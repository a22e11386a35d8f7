"""The conda-forge recipe. rattler-build also runs the tests that the recipe has."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.skipif("KERNKEEP_TEST_FULL" not in os.environ, reason="left to the full form")
@pytest.mark.skipif(not shutil.which("micromamba"), reason="micromamba is not installed")
def test_the_recipe_builds_both_packages(tmp_path):
    install = ". tools/setup.sh && install_wheel_packages recipe"
    subprocess.run(["bash", "-c", install], cwd=ROOT, check=True)
    command = [ROOT / "build/wheel/recipe/bin/rattler-build", "build", "--channel", "conda-forge"]
    options = ["--recipe", ROOT / "tools/packaging/conda", "--output-dir", tmp_path]
    subprocess.run([*command, *options], check=True)
    names = {package.name.rsplit("-", 2)[0] for package in tmp_path.glob("linux-*/*.conda")}
    assert names == {"kernkeep", "kernkeep-runtime"}

"""A bundle of release 0.2.0, which built some kernels wrongly."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

OLD = Path(__file__).resolve().parent / "old_bundle"
SOUND = {"plain.c": "1\n", "plain.cpp": "2\n", "included.c": "5\n"}
# The last was right, but its recipe had a header that the preprocessor does not read.
CHANGED = {"level.c": "1\n", "destructor.cpp": "4\ndestroyed\n", "switched_off.c": "6\n"}


def call(host, name, bundle, **variables):
    source = shutil.copy(OLD / f"{name}.txt", host.folder / name)
    options = ["-Ofast", "-O2"] if name == "level.c" else []
    variables |= {"KERNKEEP_PATH": str(bundle), "KERNKEEP_CACHE_DIR": "off"}
    return host.run(f"-I{OLD}/include", *options, source, **variables)


def test_its_sound_kernels_still_hit(host):
    for name, output in SOUND.items():
        assert call(host, name, OLD / "old.kkb", KERNKEEP_NO_COMPILE="1") == output


def test_its_faulty_kernels_do_not(host):
    for name, output in CHANGED.items():
        assert call(host, name, OLD / "old.kkb") == output
    assert len(host.events("compile")) == len(CHANGED)
    with pytest.raises(AssertionError, match=r"runs no destructor.*kernkeep precompile"):
        call(host, "destructor.cpp", OLD / "old.kkb", KERNKEEP_NO_COMPILE="1")


def test_once_it_is_rebuilt_the_same_calls_hit(host):
    new = host.folder / "new.kkb"
    command = [os.environ["KERNKEEP_TEST_COMMAND"], "precompile", OLD / "old.kkb", "-o", new]
    subprocess.run(command, env=host.environment, check=True)
    for name, output in (SOUND | CHANGED).items():
        assert call(host, name, new, KERNKEEP_NO_COMPILE="1") == output
    # The bundle also says which headers these read, so not even the preprocessor runs.
    for name, output in {"included.c": "5\n", "switched_off.c": "6\n"}.items():
        assert call(host, name, new, KERNKEEP_WORKER="/no/worker") == output

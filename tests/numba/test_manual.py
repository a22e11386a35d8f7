"""The examples of docs/numba.md run as they are written."""

import os
import re
import sys
from pathlib import Path

from conftest import PACKAGE

MANUAL = (Path(__file__).parents[2] / "docs/numba.md").read_text()


def example(language, word):
    blocks = re.findall(rf"(?s)```{language}\n(.*?)```", MANUAL)
    return next(block for block in blocks if word in block)


def test_a_job_compiles_once_and_explain_names_the_global_that_changed(project):
    explaining = example("sh", "kernkeep explain")
    path = os.pathsep.join([os.path.dirname(sys.executable), str(PACKAGE), os.environ["PATH"]])
    script = example("sh", "cat > job.py") + explaining
    done = project.call("sh", "-ec", script, PATH=path, KERNKEEP_SERVE="")
    assert done.stdout.split()[:3] == ["12", "12", "18"], done.stderr
    assert explaining.partition("# ... ")[2] in done.stdout
    assert [event["event"] for event in project.events()] == ["compile", "hit", "compile"]


def test_a_function_calls_a_kernel(project):
    project.write(example("python", "kk.compile"), prelude="")
    assert project.run() == "8.0"

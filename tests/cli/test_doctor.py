import shutil

import pytest


def checks(command, *arguments, **options):
    return {c["check"]: c for c in command.json("doctor", *arguments, **options)["checks"]}


def test_a_sound_machine_passes_every_check_and_gains_no_entry(cold):
    found = checks(cold)
    assert {c["status"] for c in found.values()} == {"ok"}
    assert set(found) >= {"file system", "permissions", "exclusive creation", "hard links"}
    assert set(found) >= {"target", "worker", "compile"}
    assert "read()" in found["file system"]["detail"]
    assert cold.entries() == []


def test_a_cache_that_anyone_may_write_to_is_a_problem_with_a_cure(cold):
    cold.cache.mkdir()
    cold.cache.chmod(0o777)
    found = checks(cold, status=1)
    assert found["permissions"]["status"] == "problem"
    assert found["compile"]["status"] == "ok"
    assert "o-w" in cold.text("doctor", status=1)


@pytest.mark.parametrize(
    ("variable", "value", "check", "status"),
    [
        ("KERNKEEP_CACHE_DIR", "off", "cache", "warning"),
        ("KERNKEEP_CACHE_DIR", "/dev/null/cache", "cache", "problem"),
        ("KERNKEEP_PATH", "missing", "path", "warning"),
        ("KERNKEEP_MAX_SIZE", "lots", "settings", "problem"),
    ],
)
def test_each_fault_comes_with_advice(cold, variable, value, check, status):
    found = checks(cold, env={variable: value}, status=int(status == "problem"))
    assert found[check]["status"] == status
    assert "variable" in found[check]["advice"] or variable in found[check]["advice"]


def test_a_missing_worker_is_a_problem_unless_compiling_is_off(cold, tmp_path):
    cold.program = shutil.copy(cold.program, tmp_path)
    assert checks(cold, status=1)["worker"]["status"] == "problem"
    assert checks(cold, env={"KERNKEEP_NO_COMPILE": "1"})["worker"]["status"] == "warning"


def test_a_worker_that_is_another_program_is_a_problem(cold):
    found = checks(cold, env={"KERNKEEP_WORKER": shutil.which("true")}, status=1)
    assert found["worker"]["status"] == "problem"

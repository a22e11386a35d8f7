import subprocess

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("typed", "sums"),
    [
        (["--window", "2"], [1, 3, 6, 12]),
        (["--window=3", "--center"], [3, 7, 14, 12]),
        (["--window", "ALL"], [1, 3, 7, 15]),
        (["--window", "3", "--min-count", "3", "--fill", "0"], [0, 0, 7, 14]),
    ],
)
def test_windows_move_along_the_last_axis(kk, typed, sums):
    assert kk.reduce("sum", np.array([[1.0, 2, 4, 8]]), *typed).tolist() == [sums]


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        (["--window", "0"], "at least 1, not 0"),
        (["--window", "week"], "--window"),
        (["--center"], "--center needs a --window"),
        (["--window", "2", "--axis", "0,1"], "one axis, not 2"),
    ],
)
def test_a_bad_window_is_a_mistake_of_usage(kk, typed, complaint):
    assert complaint in kk.refusal("reduce", "sum", np.eye(2), *typed, status=2)


def test_a_manifest_covers_the_domains_that_it_names(cold, tmp_path):
    def bundle(line):
        (tmp_path / "k.toml").write_text(f'[[reduction]]\nops = "sum"\ndtypes = "int32"\n{line}')
        cold.run("precompile", "k.toml", "-o", "k.kkb")

    def run(*options):
        env = cold.env | {"KERNKEEP_PATH": "k.kkb", "KERNKEEP_NO_COMPILE": "1"}
        env["KERNKEEP_CACHE_DIR"] = str(tmp_path / "empty")
        return subprocess.run(
            [cold.program, "reduce", "sum", "a.npy", *options], env=env, capture_output=True
        )

    np.save("a.npy", np.ones((40, 40), np.int32))
    np.save("labels.npy", np.arange(40) % 3)
    calls = {
        "axes": ["--axis", "1"],
        "labels": ["--labels", "labels.npy"],
        "rows": ["--window", "3"],
        "columns": ["--window", "all", "--axis", "0"],
    }
    bundle('domains = ["Windows", "labels"]')
    covered = {name for name, options in calls.items() if run(*options).returncode == 0}
    assert covered == {"labels", "rows", "columns"}

    bundle("")
    covered = {name for name, options in calls.items() if run(*options).returncode == 0}
    assert covered == {"axes", "labels"}
    assert b'domains = ["windows"]' in run("--window", "3").stderr


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('domains = "window"', "'windows'"),
        ("domains = []", "at least one"),
        ('entry_weights = true\ndomains = "labels"', 'needs "groups"'),
    ],
)
def test_a_wrong_domain_is_named(kk, tmp_path, line, complaint):
    (tmp_path / "k.toml").write_text(f'[[reduction]]\nops = "sum"\ndtypes = "int32"\n{line}')
    message = kk.refusal("precompile", "k.toml", "-o", "k.kkb")
    assert "k.toml:4" in message
    assert complaint in message


def test_a_moving_mean_has_the_same_bits_beside_a_standard_deviation(kk):
    typed = [np.random.default_rng(0).random((3000, 20)), "--axis", 0, "--window", 365]
    assert (kk.reduce("mean,std", *typed)[0] == kk.reduce("mean", *typed)).all()

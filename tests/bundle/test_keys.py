import os

from pin import PINNED, current_keys, run


def test_the_keys_of_reductions_are_those_that_shipped_bundles_have():
    """If this fails, undo the change; or raise a revision, and run tests/bundle/pin.py."""
    now = current_keys(os.environ["KERNKEEP_TEST_COMMAND"])
    assert now.splitlines() == (PINNED / "keys.txt").read_text().splitlines()


def test_the_pinned_bundle_has_every_loop_shape_of_today():
    check = ("precompile", PINNED / "fixture.toml", "--check", PINNED / "fixture.kkb")
    assert "covers all" in run(os.environ["KERNKEEP_TEST_COMMAND"], *check)

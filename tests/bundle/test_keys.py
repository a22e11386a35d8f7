import os

from pin import PINNED, current_keys


def test_the_keys_of_reductions_are_those_that_shipped_bundles_have():
    """If this fails, undo the change; or raise a revision, and run tests/bundle/pin.py."""
    now = current_keys(os.environ["KERNKEEP_TEST_COMMAND"])
    assert now.splitlines() == (PINNED / "keys.txt").read_text().splitlines()

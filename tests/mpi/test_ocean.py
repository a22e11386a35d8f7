import os


def test_the_ocean_has_one_total_however_it_is_split(launch, ocean):
    assert launch(6, os.environ["TEST_OCEAN"], ocean) == "15 splits gave the exact total\n"

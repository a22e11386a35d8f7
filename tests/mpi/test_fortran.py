import os
import re

import pytest


def test_the_module_works_across_ranks_and_the_ocean_has_one_total(launch, ocean):
    printed = launch(6, os.environ["TEST_FORTRAN"], ocean)
    assert printed == "15 splits gave the exact total\npassed\n"


def test_the_example_prints_the_same_on_any_number_of_ranks(launch):
    alone = launch(1, os.environ["TEST_EXAMPLE"])
    assert launch(6, os.environ["TEST_EXAMPLE"]) == alone
    heat = [float(number) for number in re.findall(r"heat +(\S+),", alone)]
    assert heat == pytest.approx([heat[0]] * 3, rel=1e-14)
    assert len(set(re.findall(r"equator +(\S+),", alone))) == 3
    assert alone.splitlines()[0].endswith("warmest at (45, 20)")

"""pystencils, FFCx, Eigen, BLAS and libm, against gcc's builds of the same code."""

import pytest
from conftest import PROGRAMS, assert_agree

DEFAULT_COMPILER = """
import numpy, pystencils as ps
old, new = ps.fields("old, new: float64[1D]")
kernel = ps.create_kernel(ps.Assignment(new[0], old[1] - old[-1])).compile()
squares, result = numpy.arange(6.0) ** 2, numpy.zeros(6)
kernel(old=squares, new=result)
numpy.save("result.npy", result)
try:
    kernel(old=squares.astype("f4"), new=result)
except TypeError:
    print("refused")
"""


@pytest.mark.parametrize(
    "workload", ["pystencils", "ffcx-tetrahedra", "ffcx-cffi", "eigen", "blas", "libm"]
)
def test_it_is_compiled_once_and_gives_what_gcc_gives(ours, gcc, workload):
    assert_agree(ours.run(workload), gcc.run(workload), 1e-12)
    assert len(ours.events("compile")) == 1


def test_pystencils_takes_a_link_named_gxx_and_its_exceptions_work(ours, tmp_path):
    (tmp_path / "links").mkdir()
    (tmp_path / "links/g++").symlink_to(PROGRAMS / "kernkeep-c++")
    result = ours.python("-c", DEFAULT_COMPILER, PATH=tmp_path / "links")
    assert result.tolist() == [0, 4, 8, 12, 16, 0]
    assert "refused" in ours.output
    assert len(ours.events("compile")) == 1

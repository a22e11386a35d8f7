"""Reading .npy: all that NumPy writes, and one clear line for all else."""

import gzip
import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal


def saved(array, version=None):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, array, version=version)
    return buffer.getvalue()


def with_header(dictionary, data=b""):
    return b"\x93NUMPY\1\0" + len(dictionary).to_bytes(2, "little") + dictionary.encode() + data


def with_shape(shape):
    return with_header(f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}")


def archive():
    buffer = io.BytesIO()
    np.savez(buffer, a=np.ones(3))
    return buffer.getvalue()


MATRIX = np.arange(12.0).reshape(3, 4)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_every_version_and_order_from_a_file_and_a_pipe(kk, version, order):
    content = saved(np.asarray(MATRIX, order=order), version)
    Path("a.npy").write_bytes(content)
    for name in ("a.npy", "-", "/dev/stdin"):
        assert_array_equal(kk.reduce("max", name, "--axis", 0, input=content), MATRIX[-1])


@pytest.mark.parametrize(
    "dtype", ["?", "i1", "<i2", ">i4", "<i8", "u1", ">u2", "<u4", ">u8", "<f2", ">f4", ">f8"]
)
def test_every_type_is_read_and_written(kk, dtype):
    values = np.array([3, 0, 100]).astype(dtype)
    result = kk.reduce("max", values)
    assert result.dtype == values.dtype.newbyteorder("=")
    assert result == values.max()


def numpy_spellings():
    names = [name for name in np.sctypeDict if name != "a" and np.dtype(name).kind in "biuf"]
    codes = [order + code for code in "?bBhHiIlLqQpPefd" for order in ("", ">")]
    odd = ["<d", "=d", "|d", "f08", "()>f4", "<()i2", ("<f8", ())]
    return [each for each in names + codes + odd if np.dtype(each).itemsize <= 8]


def test_every_spelling_of_a_type_that_numpy_reads(kk):
    for descr in numpy_spellings():
        data = np.array([0, -3]).astype(descr).tobytes()
        content = with_header(repr({"descr": descr, "fortran_order": False, "shape": (2,)}), data)
        expected = np.load(io.BytesIO(content))
        result = kk.reduce("max", "-", "--slice", "1:", input=content)
        assert (result.dtype, result) == (expected.dtype.newbyteorder("="), expected[1]), descr


def test_scalars_and_empty_arrays(kk):
    assert kk.reduce("sum", np.array(2.5)) == 2.5
    assert kk.reduce("sum", np.empty((0, 3)), "--axis", 0).tolist() == [0, 0, 0]
    assert kk.reduce("sum", np.empty((0, 3)), "--axis", 1).shape == (0,)


def test_a_pipe_is_read_past_its_buffer(kk):
    assert kk.reduce("sum", "-", input=saved(np.ones(500_000))) == 500_000


@pytest.mark.parametrize(
    "dictionary",
    [
        "{'descr': '<f8', 'fortran_order': False, 'shape': (3L, 4L), }  \n",
        '{"shape":(3,4),"descr":"<f8","fortran_order":False}',
    ],
)
def test_headers_of_python_2_and_of_other_writers(kk, dictionary):
    assert kk.reduce("sum", "-", input=with_header(dictionary, MATRIX.tobytes())) == 66


BAD_FILES = {
    "empty": (b"", "it is empty"),
    "text": (b"1.0,2.0\n3.0,4.0\n", "it is text"),
    "npz": (archive(), ".npz"),
    "gzip": (gzip.compress(saved(MATRIX)), "zcat"),
    "pickle": (pickle.dumps(MATRIX), "pickle"),
    "netcdf": (b"\x89HDF\r\n\x1a\n", "NetCDF"),
    "noise": (bytes(range(200, 256)), "unknown format"),
    "cut magic": (saved(MATRIX)[:4], "truncated"),
    "cut header": (saved(MATRIX)[:40], "truncated"),
    "cut data": (saved(MATRIX)[:-1], "needs 96 bytes, but has 95"),
    "text mode": (saved(MATRIX).replace(b"\n", b"\r\n"), "damaged .npy header"),
    "future": (b"\x93NUMPY\4\0" + bytes(100), "version 4.0"),
    "long header": (b"\x93NUMPY\2\0\xff\xff\xff\xff", "the limit is"),
    "no shape": (with_header("{'descr': '<f8', 'fortran_order': False}"), "no 'shape'"),
    "negative": (with_shape((-1,)), "expected a length"),
    "overflow": (with_shape((2**40, 2**40)), "too large"),
    "petabytes": (with_shape((2**50,)), f"needs {2**53} bytes"),
    "65 axes": (with_shape((1,) * 65), "64 dimensions"),
    "object": (saved(np.array([1, "a"], object)), "object arrays"),
    "complex": (saved(np.ones(2, complex)), "complex arrays"),
    "string": (saved(np.array(["a"])), "string arrays"),
    "datetime": (saved(np.zeros(1, "M8[s]")), "datetime arrays"),
    "structured": (saved(np.zeros(1, "f4,i4")), "structured arrays"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause_and_the_output_is_kept(kk, kind):
    content, cause = BAD_FILES[kind]
    Path("bad.npy").write_bytes(content)
    Path("out.npy").write_text("earlier")
    for path, name in [("bad.npy", "bad.npy"), ("-", "standard input")]:
        line = kk.refusal("reduce", "sum", path, "-o", "out.npy", input=content)
        assert line.startswith(f"{name}: ")
        assert cause in line
    assert Path("out.npy").read_text() == "earlier"


def test_a_file_that_cannot_be_read(kk):
    assert (
        kk.refusal("reduce", "sum", "no\nne") == r"no\x0ane: cannot open: No such file or directory"
    )
    assert kk.refusal("reduce", "sum", ".") == ".: cannot read: Is a directory"


@pytest.mark.parametrize("name", ["a b.npy", "[a,b]", "a,b.npy", "x=1.npy", "ls", "température"])
def test_any_file_name_will_do(kk, name):
    Path(name).write_bytes(saved(MATRIX))
    assert kk.reduce("sum", name) == 66

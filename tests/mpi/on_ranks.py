"""kernkeep.mpi on six ranks. test_python.py starts it, with the file that conftest.py writes."""

import ctypes
import math
import os
import sys
import warnings
from contextlib import suppress

import kernkeep as kk
import numpy as np
from kernkeep.mpi import Communicator
from mpi4py import MPI

RANK = MPI.COMM_WORLD.rank
world = Communicator(MPI.COMM_WORLD)


def total(count):
    return MPI.COMM_WORLD.allreduce(count)


def block(shape, counts, rank):
    """Uneven slices for one rank of a grid."""
    place = np.unravel_index(rank, counts)
    cuts = zip(shape, counts, place, strict=True)
    return tuple(slice(n * i**2 // k**2, n * (i + 1) ** 2 // k**2) for n, k, i in cuts)


def placed(whole, part):
    return {"offsets": [each.start for each in part], "shape": whole.shape}


def shared_error(kind, call):
    try:
        call()
    except Exception as error:
        raised = type(error), str(error)
    else:
        raised = None, "it returned"
    assert set(MPI.COMM_WORLD.allgather(raised)) == {(kind, raised[1])}, raised
    return raised[1]


def check_the_ocean_has_one_total():
    levels, nodes = np.fromfile(sys.argv[1], np.int64, 2)
    numbers = np.fromfile(sys.argv[1], offset=16)
    exact, temperature, area = numbers[0], numbers[1:-nodes].reshape(levels, -1), numbers[-nodes:]
    # Anomalies cancel, so that their plain sum does depend on the split.
    mean = exact / levels / math.fsum(area)
    remainder = math.fsum(((temperature - mean) * area).ravel())
    splits, rounded = 0, set()
    for size, grid in {1: (1, 1), 2: (1, 2), 3: (3, 1), 4: (2, 2), 6: (2, 3)}.items():
        comm = MPI.COMM_WORLD.Split(0 if size > RANK else MPI.UNDEFINED)
        if size > RANK:
            with Communicator(comm) as ranks:
                for counts, halo in [((size, 1), 0), ((1, size), 0), (grid, 2)]:
                    part = block(temperature.shape, counts, RANK)
                    padded = np.pad(temperature[part], halo, constant_values=np.nan)
                    piece = padded[halo : -halo or None, halo : -halo or None]
                    own = {"op": ["exact_sum", "sum"], "weights": area[part[1]]}
                    assert ranks.reduce(piece, **own)[0] == exact, (size, counts)
                    found = ranks.reduce(piece - mean, **own, **placed(temperature, part))
                    assert found[0] == remainder, (size, counts)
                    rounded.add(found[1])
                    splits += 1
            comm.Free()
        world.together(lambda: None)
    if RANK == 0:
        assert len(rounded) > 1, "a plain sum would have passed too"
        print(splits, "splits gave the exact total")


def check_blocks_give_what_the_whole_gives():
    whole = np.random.default_rng(5).integers(0, 9, (3, 30, 400)).astype(float)
    part = block(whole.shape, (3, 1, 2), RANK)  # The first two ranks have nothing.
    for axis in (None, 1, (0, 1)):
        found = world.reduce(whole[part], ["argmin", "sum"], axis, **placed(whole, part))
        flat = whole.reshape(90, 400) if axis == (0, 1) else whole
        np.testing.assert_array_equal(found[0], flat.argmin(0 if axis == (0, 1) else axis))
        np.testing.assert_array_equal(found[1], whole.sum(axis), strict=True)
    assert world.reduce(float(RANK), ["argmin", "sum"]) == (0, 15)
    assert type(world.reduce([1.0] * RANK, "sum")) is np.float64


def check_labels_merge_across_ranks():
    random = np.random.default_rng(6)
    whole, labels = random.normal(0, 1e9, (2, 500)), random.integers(0, 4, 500)
    (part,) = block([500], [6], RANK)
    found = world.reduce(whole[:, part], "exact_sum", groups=kk.Groups.from_labels(labels[part], 5))
    assert found.tolist() == [[math.fsum(row[labels == g]) for g in range(5)] for row in whole]


def check_a_bad_argument_on_one_rank_fails_all():
    def refusal(kind, **odd):
        arguments = {"a": np.ones((2, 2)), "op": "sum"} | (odd if RANK == 4 else {})
        message = shared_error(kind, lambda: world.reduce(**arguments))
        assert "rank 4 on" in message, message
        return message

    assert "maen" in refusal(ValueError, op="maen")
    assert "disagree" in refusal(ValueError, op="mean")
    assert "axis 7" in refusal(kk._errors.AxisError, axis=7)
    assert "colour" in refusal(TypeError, colour=1)
    assert "no out" in refusal(TypeError, out=np.empty(()))
    assert "together" in refusal(TypeError, offsets=(0, 0))
    assert "an integer" in refusal(TypeError, offsets=(0.5, 0), shape=(2, 2))
    assert "outside" in refusal(ValueError, offsets=(1, 0), shape=(2, 2))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert "two ways" in refusal(ValueError, axis=0, weights=np.ones(2))
    overlap = shared_error(ValueError, lambda: world.reduce([1.0, 2], "sum", offsets=RANK, shape=7))
    assert "ranks 0 and 1 overlap at offsets (1)" in overlap


def check_one_rank_compiles_for_all():
    runtime = kk.Runtime(cache_dir="off")
    ranks = Communicator(MPI.COMM_WORLD, runtime=runtime)
    source = "int f(void) { return N; }"
    kernel = ranks.compile(source, "f", language="c", defines={"N": RANK % 2})
    assert ctypes.CFUNCTYPE(ctypes.c_int)(kernel.address)() == RANK % 2
    assert total(runtime.stats().compiles) == 2
    ranks.prepare(np.arange(3.0), "median")
    assert kk.median(np.arange(3.0) + RANK, runtime=runtime) == 1 + RANK
    assert total(runtime.stats().compiles) == 3

    produced = []
    payload = ranks.get_or_create("jit", "a", lambda: produced.append(1) or bytes(5000))
    assert (payload, total(len(produced))) == (bytes(5000), 1)
    assert "division" in shared_error(
        kk.Error, lambda: ranks.get_or_create("jit", "b", lambda: 1 / 0)
    )
    broken = "int f(void) { return oops; }" if RANK == 5 else "int f(void) { return 1; }"
    assert "oops" in shared_error(kk.CompileError, lambda: ranks.compile(broken, "f", language="c"))
    assert "rank 1 on" in shared_error(TypeError, lambda: ranks.compile(RANK == 1 or source, "f"))
    ranks.free()
    assert "freed" in shared_error(ValueError, lambda: ranks.reduce(1, "sum"))


def check_together_shares_an_outcome():
    assert world.together(lambda: RANK) == RANK
    missing = "/no/such/\udcff" if RANK == 2 else "/"
    assert "FileNotFoundError" in shared_error(
        OSError, lambda: world.together(lambda: os.stat(missing))
    )
    with suppress(SystemExit if RANK == 3 else kk.Error):
        world.together(lambda: RANK == 3 and sys.exit())
        raise AssertionError("it returned")
    assert "COMM_NULL" in shared_error(ValueError, lambda: Communicator(MPI.COMM_NULL))
    shared_error(TypeError, lambda: Communicator(runtime="mine" if RANK == 0 else None))


for name, check in list(globals().items()):
    if name.startswith("check_"):
        check()
if RANK == 0:
    print("passed")

"""The real Numba, served, on every NFS client at once. The first is killed while it compiles."""

import multiprocessing
import os
import tempfile
import time
from pathlib import Path

import kernkeep as kk
import numba
from numba.core import event
from numba.core.registry import cpu_target

MOUNTS = os.environ["KERNKEEP_NFS_MOUNTS"].split(":")
FORKS = multiprocessing.get_context("fork")
FACTORS = (2, 3)

kk.serve("numba")


def make(factor):
    return numba.njit(lambda x: x * factor)


class Stall(event.Listener):
    def __init__(self, compiling):
        self.compiling = compiling

    def on_start(self, _):
        self.compiling.set()
        time.sleep(3600)

    def on_end(self, _):
        pass


def doomed(cache, compiling):
    os.environ["KERNKEEP_CACHE_DIR"] = cache
    event.register("numba:run_pass", Stall(compiling))
    make(FACTORS[0])(1)


def rank(cache, together, results):
    os.environ["KERNKEEP_CACHE_DIR"] = cache
    together.wait()
    assert [make(factor)(10) for factor in FACTORS] == [10 * factor for factor in FACTORS]
    results.put((kk.stats().compiles, kk.stats().hits, kk.stats().waits))


def main():
    cpu_target.target_context.refresh()  # Once for all, since it is slow under emulation.
    with tempfile.TemporaryDirectory(dir=MOUNTS[0], ignore_cleanup_errors=True) as folder:
        first, *others = [f"{mount}/{Path(folder).name}/cache" for mount in MOUNTS]
        for mount in MOUNTS:
            os.listdir(mount)
        compiling, results = FORKS.Event(), FORKS.SimpleQueue()
        together = FORKS.Barrier(len(others) + 1, timeout=300)
        holder = FORKS.Process(target=doomed, args=(first, compiling), daemon=True)
        holder.start()
        assert compiling.wait(300)
        ranks = [FORKS.Process(target=rank, args=(cache, together, results)) for cache in others]
        for process in ranks:
            process.start()
        together.wait()
        time.sleep(20)
        assert results.empty()
        holder.kill()
        holder.join()
        for process in ranks:
            process.join()
    assert [process.exitcode for process in ranks] == [0] * len(ranks)
    compiles, hits, waits = map(sum, zip(*(results.get() for _ in ranks), strict=True))
    print(f"{len(ranks)} clients: {compiles} compiles, {hits} hits and {waits} waits")
    assert compiles == len(FACTORS)
    assert hits == len(FACTORS) * (len(ranks) - 1)
    assert waits >= len(ranks)


if __name__ == "__main__":
    main()

"""A warm hit of `triton.compile` with kernkeep's cache manager, beside Triton's own.

Run it with a Python that can import kernkeep and triton; it needs no GPU. The caches are made in
TMPDIR, or in the directory that is given. docs/performance.md has the results.
"""

import argparse
import os
import statistics
import tempfile
import time

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.runtime.cache import FileCacheManager

SIZES = (128, 256, 512, 1024)
ROUNDS = 200


@triton.jit  # type: ignore[misc]
def softmax(x: tl.tensor, N: tl.constexpr) -> None:
    places = tl.program_id(0) * N + tl.arange(0, N)
    values = tl.load(x + places)
    powers = tl.exp(values - tl.max(values, axis=0))
    tl.store(x + places, powers / tl.sum(powers, axis=0))


def compile_softmax(size: int) -> object:
    source = triton.compiler.ASTSource(softmax, {"x": "*fp32", "N": "constexpr"}, {"N": size})
    return triton.compile(source, target=GPUTarget("cuda", 90, 32))


def seconds_to_get(manager: type, size: int) -> float:
    triton.knobs.cache.manager_class = manager
    start = time.perf_counter()
    compile_softmax(size)
    return time.perf_counter() - start


def main() -> None:
    from kernkeep.triton import CacheManager  # Not for job.py, which also runs without kernkeep.

    managers = {"kernkeep": CacheManager, "Triton": FileCacheManager}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", nargs="?", help="where to make the caches")
    with tempfile.TemporaryDirectory(dir=parser.parse_args().directory) as scratch:
        os.environ["KERNKEEP_CACHE_DIR"] = f"{scratch}/kernkeep"
        os.environ["TRITON_CACHE_DIR"] = f"{scratch}/Triton"
        for manager in managers.values():
            for size in SIZES:
                seconds_to_get(manager, size)
        times: dict[str, list[float]] = {name: [] for name in managers}
        for turn in range(ROUNDS):
            for name in sorted(managers, reverse=turn % 2 == 0):
                times[name] += [seconds_to_get(managers[name], size) for size in SIZES]

        for name, seconds in times.items():
            print(f"{name:9} {1e3 * statistics.median(seconds):.3f} ms")
        ratio = statistics.median(a / b for a, b in zip(*times.values(), strict=True))
        print(f"kernkeep's time over Triton's: {ratio:.2f} (target: at most 1)")


if __name__ == "__main__":
    main()

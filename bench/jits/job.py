"""One process of the benchmark. It prints the processor seconds of its first call, compilers too.

usage: job.py TOOL [FOLDER COUNT], where COUNT processes meet in FOLDER before that call.
"""

import os
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def numba_job() -> Callable[[], object]:
    import numba
    import numpy as np

    @numba.njit(cache=True)  # type: ignore[misc]
    def spread(x: Any) -> Any:
        return np.sort(x)[len(x) // 2] + np.sqrt(((x - x.mean()) ** 2).sum())

    return lambda: spread(np.arange(100.0))


def jax_job() -> Callable[[], object]:
    import jax
    import jax.numpy as jnp
    import numpy as np

    def loss(weights: list[Any], x: Any) -> Any:
        for w in weights:
            x = jax.nn.gelu(jax.nn.standardize(x @ w))
        return jnp.mean(x**2)

    jax.devices()
    weights = [np.ones((32 + i, 33 + i), "f4") for i in range(12)]
    return lambda: jax.block_until_ready(jax.jit(jax.grad(loss))(weights, np.ones((8, 32), "f4")))


def torch_job() -> Callable[[], object]:
    import torch
    import torch._inductor.compile_fx

    model = torch.nn.Sequential(torch.nn.Linear(32, 64), torch.nn.GELU(), torch.nn.LayerNorm(64))
    step = torch.compile(lambda x: model(x).square().mean())
    return lambda: step(torch.ones(8, 32)).backward()


def triton_job() -> Callable[[], object]:
    from triton.runtime import cache
    from triton_hits import SIZES, compile_softmax

    cache.triton_key()  # Hashing Triton's library is part of the process, but of no compile.
    return lambda: [compile_softmax(size) for size in SIZES]


def processor_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def main(tool: str, folder: str = "", count: str = "1") -> None:
    first_call = globals()[f"{tool}_job"]()
    if folder:
        Path(folder, str(os.getpid())).touch()
        while len(os.listdir(folder)) < int(count):
            time.sleep(0.01)
    before = processor_seconds()
    first_call()
    print(processor_seconds() - before)


if __name__ == "__main__":
    main(*sys.argv[1:])

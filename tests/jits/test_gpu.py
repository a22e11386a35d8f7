"""Kernels that are launched, on an NVIDIA GPU. The tests' Python needs the JITs' CUDA builds."""

import importlib.util
import shutil

import pytest
from conftest import PROGRAM, full_only

pytestmark = [
    full_only,
    pytest.mark.skipif(
        not (shutil.which("nvidia-smi") and importlib.util.find_spec("torch")), reason="no GPU"
    ),
]

RUN = {
    "launcher": [PROGRAM, "run", "--"],
    "KERNKEEP_SERVE": None,
    "JAX_PLATFORMS": None,
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "TORCHINDUCTOR_COMPILE_THREADS": 2,
}

TRITON = """
import torch, triton, triton.language as tl

@triton.autotune([triton.Config({"N": n}) for n in (32, 64)], key=["size"], cache_results=True)
@triton.jit
def square(x, y, size, N: tl.constexpr):
    places = tl.program_id(0) * N + tl.arange(0, N)
    tl.store(y + places, tl.load(x + places) * tl.load(x + places))

x = torch.arange(128.0, device="cuda")
y = torch.empty_like(x)
meet()
square[lambda options: (128 // options["N"],)](x, y, 128)
answer(y.tolist())
"""

TORCH = """
import torch
torch.manual_seed(0)
layers = [torch.nn.Linear(64, 256), torch.nn.GELU(), torch.nn.LayerNorm(256)]
model = torch.nn.Sequential(*layers).cuda()
step = torch.compile(lambda x: model(x).softmax(-1).square().sum(), mode=os.environ["MODE"])
meet()
for rows in (32, 48):
    step(torch.randn(rows, 64, device="cuda")).backward()
answer(model[0].bias.grad.tolist())
"""

JAX = """
import jax, jax.numpy as jnp, numpy as np
assert jax.default_backend() == "gpu"
meet()
answer(jax.jit(lambda x: jnp.diag(jnp.diag(x) @ jnp.diag(x)))(np.arange(128, dtype="f4")).tolist())
"""

CUDA = """
import ctypes, subprocess, tempfile
source = '''
__global__ void square(float* x) { x[threadIdx.x] = threadIdx.x * threadIdx.x; }
extern "C" int launch(float* result) {
  float* x;
  cudaMalloc(&x, 512);
  square<<<1, 128>>>(x);
  return cudaMemcpy(result, x, 512, cudaMemcpyDeviceToHost);
}
'''
os.chdir(folder := tempfile.mkdtemp())
Path("square.cu").write_text(source)
if os.environ["BY"] == "nvcc":
    options = "-arch=sm_90 -shared -Xcompiler -fPIC square.cu -o square.so"
    subprocess.run(["kernkeep-wrap", "nvcc", *options.split()], check=True)
else:
    from torch.utils import cpp_extension
    cpp_extension.load("square", ["square.cu"], build_directory=folder, is_python_module=False)
result = (ctypes.c_float * 128)()
assert ctypes.CDLL(f"{folder}/square.so").launch(result) == 0
answer(list(result))
"""
SQUARES = [float(n * n) for n in range(128)]


def check(cluster, program, expected, **variables):
    """Two cold nodes, a warm one, and one that has only a bundle. Gives what the first compiled."""
    assert cluster.run(program, nodes="ab", **RUN, **variables) == [[expected]] * 2
    compiled = cluster.events("compile")
    assert len({event["key"] for event in compiled}) == len(compiled) > 0
    assert not cluster.events("uncached")

    cluster.command("precompile", "--from-cache", cluster.cache, "-o", "job.kkb")
    frozen = {"KERNKEEP_PATH": "job.kkb", "KERNKEEP_CACHE_DIR": "off", "KERNKEEP_NO_COMPILE": 1}
    for node, more in [("c", {}), ("d", frozen)]:
        assert cluster.run(program, nodes=node, **RUN, **variables, **more) == [[expected]]
        assert "Traceback" not in cluster.errors
        assert not cluster.events("compile")
        assert cluster.events("hit")
    return {event["namespace"].partition("-")[0] for event in compiled}


def test_a_cached_triton_kernel_launches(cluster):
    assert check(cluster, TRITON, SQUARES) == {"triton"}


@pytest.mark.parametrize("mode", ["default", "max-autotune"])
def test_a_cached_graph_launches(cluster, mode):
    ((alone,),) = cluster.run(TORCH, nodes="z", MODE=mode, **RUN | {"launcher": ()})
    # Autotuning may choose another order of summation.
    assert check(cluster, TORCH, pytest.approx(alone, abs=1e-4), MODE=mode) == {"torch", "triton"}


def test_a_cached_xla_executable_launches(cluster):
    assert check(cluster, JAX, SQUARES) == {"jax"}


@pytest.mark.parametrize("builder", ["nvcc", "cpp_extension"])
def test_a_kernel_that_nvcc_built_launches(cluster, builder):
    assert check(cluster, CUDA, SQUARES, BY=builder) == {"compiler"}

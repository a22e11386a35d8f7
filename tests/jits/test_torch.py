"""The real torch.compile, on the CPU."""

import os
import sysconfig
import time
from pathlib import Path

import pytest
from conftest import PROGRAM, full_only

pytestmark = full_only

MODEL = """
import torch
from torch._dynamo.utils import counters
from torch._inductor import compile_fx, cpp_builder

work = {"graphs": 0, "libraries": 0}
def count(owner, name, kind):
    original = getattr(owner, name)
    def counted(*given, **more):
        work[kind] += 1
        return original(*given, **more)
    setattr(owner, name, counted)
count(compile_fx, "fx_codegen_and_compile", "graphs")
count(cpp_builder.CppBuilder, "build", "libraries")

def train(rows=8):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(4, 20, bias=False), torch.nn.GELU())
    torch.compile(lambda x: model(x).sum())(torch.randn(rows, 4)).backward()
    return model[0].weight.grad.tolist()

def infer(size=8):
    return torch.compile(lambda x: x.sin() + 1)(torch.arange(float(size))).tolist()
"""
# One key, and a guard that only some sizes pass.
GUARDED = """
def guarded(size):
    torch._dynamo.reset()
    return torch.compile(lambda x: x * 2, dynamic=True)(torch.ones(size)).sum().item()

codegen = compile_fx.fx_codegen_and_compile
def with_guard(module, inputs, *given, **more):
    bool(next(s for s in inputs if isinstance(s, torch.SymInt)) > 10)
    return codegen(module, inputs, *given, **more)
compile_fx.fx_codegen_and_compile = with_guard
"""
WITHOUT_HEADER = "torch._inductor.config.cpp_cache_precompile_headers = False\n"
NOTHING = {"graphs": 0, "libraries": 0}


@pytest.fixture(params=["torch", "torch-old"])
def environment(request):
    return request.param


@pytest.fixture(autouse=True)
def _trials(cluster, environment, tmp_path_factory):
    """The trials of vector instructions take longer than any test, so they are shared."""
    trials = tmp_path_factory.getbasetemp() / f"{environment}-trials"
    if not trials.exists():
        program = MODEL + "torch._inductor.cpu_vec_isa.pick_vec_isa()"
        cluster.run(program, nodes="t", KERNKEEP_CACHE_DIR=trials)
    cluster.env["KERNKEEP_PATH"] = str(trials)


def test_four_nodes_compile_a_model_once_and_a_fifth_compiles_nothing(cluster):
    ((eight, alone, nine),) = cluster.run(
        MODEL + WITHOUT_HEADER + "answer(train(), dict(work), train(9))",
        nodes="z",
        KERNKEEP_SERVE=None,
    )
    run = {"launcher": [PROGRAM, "run", "--"]}
    ranks = cluster.run(MODEL + "meet(); answer(train(), work)", nodes="abcd", **run)
    assert [result for result, _ in ranks] == [eight] * 4
    assert sum(work["graphs"] for _, work in ranks) == alone["graphs"] == 2
    keys = [event["key"] for event in cluster.events("compile")]
    assert len(keys) == len(set(keys))
    assert cluster.names("compile").count("graph") == 2
    assert cluster.names("compile").count("kernel") >= 2
    assert not cluster.events("compile", "compiler") + cluster.events("uncached")

    assert cluster.run(MODEL + "answer(train(), work)", nodes="e", **run) == [[eight, NOTHING]]
    assert not cluster.errors
    assert sum(path.stat().st_size for path in cluster.node("e").rglob("*")) < 2_000_000

    both = MODEL + "answer(train(), train(9), work)"
    assert cluster.run(both, nodes="e")[0][:2] == [eight, nine]
    assert cluster.names("compile").count("graph") == 2

    cluster.command("precompile", "--from-cache", cluster.cache, "-o", "job.kkb")
    places = f"job.kkb:{cluster.env['KERNKEEP_PATH']}"
    frozen = {"KERNKEEP_PATH": places, "KERNKEEP_CACHE_DIR": "off", "KERNKEEP_NO_COMPILE": 1}
    assert cluster.run(both, nodes="f", **frozen) == [[eight, nine, NOTHING]]
    with pytest.raises(AssertionError, match="NotCachedError"):
        cluster.run(MODEL + "infer()", nodes="f", **frozen)


def test_each_set_of_guards_has_a_variant(cluster):
    program = MODEL + GUARDED + "answer(guarded(5), guarded(50), guarded(6), work['graphs'])"
    assert cluster.run(program) == [[10, 100, 12, 2]]
    assert cluster.names("compile").count("graph") == 2
    assert cluster.names("hit").count("graph") == 1  # Not those whose guards failed.
    assert cluster.run(program, nodes="b") == [[10, 100, 12, 0]]


def test_code_for_another_processor_or_number_of_threads_is_not_served(cluster):
    program = """
from kernkeep._serve.torch import graphs, kernels
infer()
torch._dynamo.reset()
torch.set_num_threads(3)
infer()
torch._dynamo.reset()
graphs.processor = lambda: "another"
infer()
answer(work["graphs"])
"""
    assert cluster.run(MODEL + program) == [[3]]


def test_saved_artifacts_are_complete_with_or_without_kernkeep(cluster):
    save = MODEL + (
        "infer(); data, info = torch.compiler.save_cache_artifacts()\n"
        "Path('artifacts').write_bytes(data)\n"
        "answer(len(info.inductor_artifacts), len(info.aot_autograd_artifacts), work['graphs'])"
    )
    assert cluster.run(save) == [[1, 1, 1]]
    assert cluster.run(save, nodes="b") == [[1, 1, 0]]
    load = MODEL + (
        "torch.compiler.load_cache_artifacts(Path('artifacts').read_bytes())\n"
        "infer(); answer(work['graphs'])"
    )
    assert cluster.run(load, nodes="c", KERNKEEP_CACHE_DIR="off") == [[0]]
    assert cluster.run(load, nodes="d", KERNKEEP_SERVE=None) == [[0]]


@pytest.mark.parametrize(
    "damage",
    [
        "b'any\\nno pickle' if b'guards_expr' in data else data",
        "data.replace(b'def call(', b'def call)')",
        "b'no library' if data.startswith(b'\\x7fELF') else data",
    ],
    ids=["pickle", "code", "library"],
)
def test_what_torch_cannot_load_is_compiled_again_and_not_served_again(cluster, damage):
    spoil = f"""
from kernkeep._store.entries import Entries
from kernkeep._store.variants import Variants
class Spoilt:
    def __init__(self, claim): self.claim = claim
    def __getattr__(self, name): return getattr(self.claim, name)
    def put(self, data, *seconds):
        header, line, data = data.partition(b"\\n") if data[:2] == b'{{"' else (b"", b"", data)
        return self.claim.put(header + line + ({damage}), *seconds)
ask = Entries.get_or_claim
Entries.get_or_claim = lambda *given: (
    found if isinstance(found := ask(*given), bytes) else Spoilt(found)
)
"""
    (expected,) = cluster.run(MODEL + spoil + "answer(infer())")
    ((result, work),) = cluster.run(MODEL + "answer(infer(), work)", nodes="b")
    assert [result] == expected
    assert work != NOTHING
    assert cluster.run(MODEL + "answer(infer(), work)", nodes="c") == [[result, NOTHING]]


def test_a_compile_that_fails_leaves_no_one_waiting(cluster):
    program = """
def fail(*_, **__):
    answer("claimed")
    while not os.path.exists("fail"):
        time.sleep(0.01)
    raise RuntimeError("out of memory")
compile_fx.fx_codegen_and_compile = fail
try:
    infer()
except Exception as error:
    kept = error
    time.sleep(600)
"""
    (holder,) = cluster.start(MODEL + program, "a")
    assert "claimed" in holder.stdout.readline()
    waiter = cluster.start(MODEL + "infer(); answer(work['graphs'])", "b")
    while not cluster.events("wait"):
        assert waiter[0].poll() is None
        time.sleep(0.05)
    (cluster.folder / "fail").touch()
    assert cluster.finish(waiter) == [[1]]
    assert {event["reason"] for event in cluster.events("compile")} == {"absent"}


@pytest.mark.parametrize("environment", ["torch"])
def test_ranks_that_may_compare_their_graphs_do_not_wait_for_each_other(cluster):
    program = """
from kernkeep._serve.torch import graphs
module = torch.fx.symbolic_trace(lambda x: x + 1)
def waits(*settings):
    with torch._inductor.config.patch(dict.fromkeys(settings, True)):
        return not graphs._may_need_all_ranks(module)
scheduling = "aten_distributed_optimizations.enable_overlap_scheduling"
answer(waits(), waits("reorder_for_compute_comm_overlap"), waits(scheduling))
"""
    assert cluster.run(MODEL + program) == [[True, False, False]]


def test_a_kernel_that_includes_a_file_of_the_users_is_not_stored(cluster):
    program = """
from torch._inductor.codecache import CppCodeCache
source = '#include <own.h>\\nextern "C" int f() { return VALUE; }'
answer(CppCodeCache.load(source, extra_flags=(f"-I{os.getcwd()}",)).f())
"""
    for value, node in [(1, "a"), (2, "b")]:
        (cluster.folder / "own.h").write_text(f"#define VALUE {value}\n")
        assert cluster.run(MODEL + program, nodes=node) == [[value]]


def test_autotuning_is_shared_and_a_refined_result_replaces_the_first(cluster):
    program = """
import types
from torch._inductor.runtime import autotune_cache
from torch._inductor.runtime.runtime_utils import cache_dir
def cache():
    return autotune_cache.AutotuneCache.create({}, f"{cache_dir()}/ab/kernel.py", "configurations")
before = cache()._read()
if warps := int(os.environ["WARPS"]):
    config = types.SimpleNamespace(kwargs={"XBLOCK": 64}, num_warps=warps, num_stages=1)
    cache().save(config, 1000, found_by_coordesc=warps == 8)
answer(before and before["num_warps"])
"""
    for node, warps, found in [("a", 4, None), ("b", 8, 4), ("c", 0, 8), ("a", 0, 8)]:
        assert cluster.run(MODEL + program, nodes=node, WARPS=warps) == [[found]]


def test_autotuning_never_touches_the_directory_of_the_job_that_compiled_the_graph(cluster):
    """A graph's entry holds each kernel's file name, and the pickled hook that saves its result."""
    program = """
import pickle, shutil, types
from torch._inductor.runtime.autotune_cache import AutotuneCache
from torch._inductor.runtime.cache_dir_utils import cache_dir
def cache(folder):
    return AutotuneCache.create({}, f"{folder}/kernel.py", "configurations")
def config(warps):
    return types.SimpleNamespace(kwargs={"XBLOCK": 64}, num_warps=warps, num_stages=1)
theirs = f"{cache_dir()}/ab"
hook = pickle.dumps(cache(theirs).save)
cache(os.path.abspath("mine")).save(config(2), 1000)

shutil.rmtree(os.environ["TMPDIR"])
Path(os.environ["TMPDIR"]).touch()  # Nothing can be made there any longer.
os.mkdir("next-job")
os.environ["TMPDIR"] = os.path.abspath("next-job")
from kernkeep._serve.torch import files
files.refresh()
before = cache(theirs)._read()
pickle.loads(hook)(config(4), 1000)
answer(before, cache(theirs)._read()["num_warps"])
"""
    assert cluster.run(program) == [[None, 4]]


def test_a_directory_that_was_not_the_users_choice_is_chosen_anew(cluster):
    program = """
from torch._inductor.runtime.cache_dir_utils import cache_dir, triton_cache_dir
from kernkeep._serve.torch import files
plain = cache_dir(), triton_cache_dir(0)
os.environ["TRITON_KERNEL_OVERRIDE"] = "1"
files.refresh()
overridden = triton_cache_dir(0)
os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.path.abspath("chosen")
files.refresh()
answer(*plain, overridden, cache_dir())
"""
    parents = cluster.node("a") / f"kernkeep-{os.geteuid()}/7/torch"
    inherited = {"TORCHINDUCTOR_CACHE_DIR": parents, "TRITON_CACHE_DIR": parents / "triton/0"}
    ((own, kernels, overridden, chosen),) = cluster.run(program, nodes="b", **inherited)
    assert own.startswith(f"{cluster.node('b')}/")
    assert kernels == f"{own}/triton/0"
    assert overridden.startswith(f"{own}-")
    assert chosen == str(cluster.folder / "chosen")
    assert not list(cluster.node("a").iterdir())


def test_the_bundler_finds_all_the_files_of_a_triton_kernel(cluster):
    triton = Path(sysconfig.get_path("purelib"), "triton")
    for path in triton.parent.glob("triton*"):
        (cluster.folder / "site" / path.name).symlink_to(path)
    program = """
import torch, triton, triton.language as tl
from torch._inductor.runtime import triton_heuristics
from torch._inductor.runtime.runtime_utils import triton_cache_dir, triton_hash_to_path_key
from torch._inductor.triton_bundler import TritonBundler
os.environ["TRITON_CACHE_DIR"] = triton_cache_dir(0)  # As Inductor does before it compiles.

@triton.jit
def scale(x):
    tl.store(x, 2 * tl.load(x))

source = triton.compiler.ASTSource(scale, {"x": "*fp32"})
kernel = triton.compile(source, target=triton.backends.compiler.GPUTarget("cuda", 90, 32))
TritonBundler.begin_compile()
TritonBundler.put(triton_hash_to_path_key(kernel.hash), 0)
(bundled,) = TritonBundler.collect()[0].kernel_artifacts
answer(*sorted(artifact.filename for artifact in bundled.artifacts))
"""
    (own,) = cluster.run(program, nodes="z", KERNKEEP_SERVE=None)
    assert len(own) == 8
    for node, event in [("a", "compile"), ("b", "hit")]:
        assert cluster.run(program, nodes=node, KERNKEEP_SERVE="torch") == [own]
        assert len(cluster.events(event, "triton")) == 1


def test_the_header_is_precompiled_once_that_pays(cluster):
    program = """
from kernkeep._serve.torch import kernels
kernels._KERNELS_WITHOUT_HEADER = 1
def headers():
    return len(list(Path(os.environ["TMPDIR"]).glob("kernkeep-*/**/*.gch")))
answer(len(infer()), headers(), len(infer(9)), headers())
"""
    assert cluster.run(MODEL + program) == [[8, 0, 9, 1]]


def test_the_directory_may_vanish_between_compiles(cluster):
    vanish = """
first = infer()
import shutil
shutil.rmtree(next(Path(os.environ["TMPDIR"]).glob("kernkeep-*")))
torch._dynamo.reset()
answer(infer() == first, len(infer(9)))
"""
    assert cluster.run(MODEL + vanish) == [[True, 9]]

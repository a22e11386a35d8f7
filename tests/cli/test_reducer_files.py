"""The compiler tells what kind of reducer a file holds, and how many parameters it reads."""

import re
from pathlib import Path

import numpy as np
import pytest

VALUES = np.array([1.0, 7.0])
OFFLINE = {"KERNKEEP_CACHE_DIR": "off", "KERNKEEP_NO_COMPILE": "1", "KERNKEEP_WORKER": "/absent"}
SCALED_SUM = """struct State { double total; };
State init(const double* p) { return {0}; }
void step(State& s, T x, const double* params) { s.total += params[0] * x; }
void merge(State& s, const State& other, const double* p) { s.total += other.total; }
double finish(const State& s, Index n, const double* p) { return s.total; }
"""


def gathered(result, before=""):
    return (
        f"{before}\ndouble reduce(T* v, Index n, const double* const given) {{ return {result}; }}"
    )


def file(source):
    Path("own.cpp").write_text(source)
    return "own.cpp"


@pytest.mark.parametrize(
    ("source", "count"),
    [
        (SCALED_SUM, 1),
        (gathered("v[0] > *given"), 1),
        (gathered("v[0] * given[scale]", "enum { scale = 2 };"), 3),
        (gathered("f(given + 1)", "double f(const double* q) { return q[0]; }"), 2),
        (gathered("given[n - 2]"), 1),
    ],
    ids=["another name", "a pointer", "a named index", "a helper", "an index from the run"],
)
def test_too_few_parameters_are_refused_however_they_are_read(kk, source, count):
    fewer = ["--param", "[" + ",".join(["1"] * (count - 1)) + "]"]
    line = kk.refusal("reduce", file(source), VALUES, *fewer, status=2)
    assert re.search(f"takes {count} parameters?, but got {count - 1}", line)


def test_parameters_that_are_declared_but_not_read_need_not_be_given(kk):
    source = SCALED_SUM.replace("params[0] * ", "") + "#if 0\np[3]\n#endif\n"
    assert kk.reduce(file(source), VALUES) == 8


def test_a_gathered_reducer_may_use_the_words_of_a_mergeable_one(kk):
    helpers = "struct State { T x; };\ntemplate <class U> U merge(U a, U b) { return a + b; }"
    assert kk.reduce(file(gathered("merge(State{v[0]}.x, v[1])", helpers)), VALUES) == 8


def test_a_file_of_both_kinds_is_mergeable_unless_it_is_told(kk):
    both = file(gathered("v[1]", SCALED_SUM))
    assert kk.reduce(both, VALUES, "--param", 2) == 16
    assert kk.reduce(both, VALUES, "--kind", "gathered") == 7
    assert "gathered" in kk.refusal("reduce", both, VALUES, "--kind", "gatherd", status=2)


def test_a_file_of_neither_kind_is_told_what_it_lacks(kk):
    broken = file(SCALED_SUM.replace("merge", "join"))
    assert "has neither init, step, merge and finish" in kk.refusal("reduce", broken, VALUES)
    assert b"'merge'" in kk.run("reduce", broken, VALUES, "--kind", "mergeable", status=1).stderr


def test_a_bundle_runs_and_checks_a_file_with_no_compiler(kk):
    own = file(gathered("v[1] * given[0]"))
    Path("k.toml").write_text("[[reduction]]\nops = { file = 'own.cpp' }\ndtypes = 'f64'")
    kk.run("precompile", "k.toml", "-o", "app.kkb")
    assert "covers all" in kk.text("precompile", "k.toml", "--check", "app.kkb", env=OFFLINE)
    env = OFFLINE | {"KERNKEEP_PATH": "app.kkb"}
    assert kk.reduce(own, VALUES, "--param", 2, env=env) == 14
    assert "takes 1 parameter" in kk.refusal("reduce", own, VALUES, env=env, status=2)
    assert "is in no cache for float64" in kk.refusal("reduce", own, VALUES, env=OFFLINE)


def test_with_its_kind_given_a_file_needs_only_its_kernel(cold):
    own = file(gathered("v[1]"))
    cold.run("reduce", own, VALUES)
    (probe,) = cold.cache.glob("*/*-probe-*")
    probe.unlink()
    assert cold.reduce(own, VALUES, "--kind", "gathered", env={"KERNKEEP_NO_COMPILE": "1"}) == 7


def test_the_probe_takes_whatever_the_kernel_does(kk):
    helpers = """using namespace std;
        const double step = 2;
        struct init { virtual int one() const { return 1; } };
        [[gnu::noinline]] double twice(double x, const double*) { return step * x; }
        double total(T* v, Index n) { return n == 0 ? 0 : v[0] + total(v + 1, n - 1); }"""
    source = gathered("twice(total(v, n), given) + init().one()", helpers)
    assert kk.reduce(file(source), VALUES) == 17


def test_a_file_has_the_standard_algorithms_on_every_target(kk):
    own = file(gathered("*std::max_element(v, v + n) + std::array{1, 2}[1]", "#include <array>"))
    assert kk.reduce(own, VALUES) == 9
    Path("k.toml").write_text("[[reduction]]\nops = { file = 'own.cpp' }\ndtypes = 'f64'")
    kk.run("precompile", "k.toml", "--target", "x86-64,aarch64", "-o", "app.kkb")

"""Manifests as people type them. `explain` lists their kernels, so no reduction is compiled."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

CLEAN = """\
[[reduction]]
ops = ["mean"]
dtypes = ["float32", "float64"]

[[kernel]]
entries = ["f"]
defines = { N = "3" }
source = '''
extern "C" int f() {
  return N;
}'''
"""


def kernels(kk, text, path="k.toml"):
    Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return sorted((each["name"], each["key"]) for each in kk.json("explain", path)["kernels"])


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace('["mean"]', '" Mean"').replace('["f"]', '"f"').replace('"3"', "3"),
        CLEAN.replace("float32", "F32").replace("float64", "double"),
        CLEAN.replace('"float32"', '"Float", "little-endian f32 as f32"'),
        CLEAN.replace("[[reduction]]", "[Reduction]").replace("dtypes", "DTypes"),
        CLEAN.replace("ops =", "mask = false\nweights = [false]\nops ="),
    ],
    ids=range(9),
)
def test_it_lists_the_same_kernels_however_it_is_saved_or_typed(cold, typed):
    clean = kernels(cold, CLEAN)
    assert {"mean-float32-along", "mean-float64-stack", "kernel"} <= dict(clean).keys()
    assert kernels(cold, typed) == clean


def test_lists_multiply_and_a_list_within_ops_is_fused(cold):
    text = """[[reduction]]
        ops = ["sum", ["std", "mean"]]
        dtypes = ["i16 as f32", "f64"]
        mask = [false, true]
        weights = [false, "f32"]"""
    assert {name for name, _ in kernels(cold, text) if name.endswith("-along")} == {
        f"{ops}-{dtype}{mask}{weights}-along"
        for ops in ["sum", "mean+std"]
        for dtype in ["float32", "float64"]
        for mask in ["", "-masked"]
        for weights in ["", "-weighted"]
    }


def test_numpys_codes_name_types_but_i8_and_u8_count_bits(cold):
    table = "[[reduction]]\nops = 'sum'\ndtypes = {}"
    codes = ["f2", "f4", "F8", "b1", "i1", "i2", "i4", "u1", "u2", "u4"]
    by_name = [np.dtype(code.lower()).name for code in codes]
    for typed, names in [(codes, by_name), (["i8", "u8"], ["int8", "uint8"])]:
        assert kernels(cold, table.format(typed)) == kernels(cold, table.format(names))


def test_paths_are_relative_to_the_manifest_and_files_equal_their_texts(cold):
    reducer = "double reduce(T* v, Index n) {\n  return v[0];\n}"
    Path("project/include").mkdir(parents=True)
    Path("project/first.cpp").write_bytes(reducer.replace("\n", "\r\n").encode())
    Path("project/k.c").write_text("#include <n.h>")
    Path("project/include/n.h").write_text("int f;")
    table = "[[reduction]]\ndtypes = 'f32'\nops = {{ {} }}\n[[kernel]]\nentries = 'f'\n{}"
    by_file = table.format("file = 'first.cpp'", "file = 'k.c'\ninclude-dirs = 'include'")
    inline = table.format(
        f"name = 'first', kind = 'gathered', source = '''{reducer}'''",
        "language = 'C'\nsource = '#include <n.h>'\nheaders = { 'n.h' = 'int f;' }",
    )
    assert kernels(cold, by_file, "project/k.toml") == kernels(cold, inline)


def test_true_and_false_may_be_in_quotes(cold):
    table = "[[reduction]]\nops = 'sum'\ndtypes = 'f32'\nmask = {}\nweights = {}\n"
    bare = kernels(cold, table.format("true", "false"))
    assert kernels(cold, table.format("'True'", "'false'")) == bare


@pytest.mark.parametrize("mark", ["'", '"', "'''", '"""'])
def test_dots_in_a_string_or_a_comment_are_only_text(cold, mark):
    source = "double f = " + " + ".join(["1.0"] * 1001) + ";"
    text = f"# It's {'.' * 2000}\n[[kernel]]\nentries = 'f'\nsource = {mark}{source}{mark}"
    assert [name for name, _ in kernels(cold, text)] == ["kernel"]


def test_a_long_key_costs_no_more_memory_for_a_long_list(cold):
    def peak(length):
        Path("k.toml").write_text(f"{'k' * length} = [{'1,' * 10_000}]")
        child = subprocess.Popen([cold.program, "precompile", "k.toml"], env=cold.env)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        assert child.returncode == 1
        return usage.ru_maxrss

    assert peak(100_000) < 1.5 * peak(1)


REDUCTION = "# Comment\n[[reduction]]\n"
KERNEL = "# Comment\n[[kernel]]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n[[reductions]]", ":2: unknown key 'reductions'; did you mean 'reduction'?"),
        (REDUCTION + "dtype = 'f32'", ":3: unknown key 'dtype'; did you mean 'dtypes'?"),
        (REDUCTION + "dtypes = 'f32'\nops = [\n'sum',\n'medain']", ":6: unknown operation"),
        (REDUCTION + "dtypes = 'flaot32'", "'flaot32'; did you mean 'float32'?"),
        (REDUCTION + "dtypes = 'f32 f64'", ":3: expected a type such as"),
        (REDUCTION + "dtypes = 32", ":3: 'dtypes' takes a string"),
        (REDUCTION + "dtypes = 'f32'\nops = []", ":2: this table needs at least one of 'ops'"),
        (REDUCTION + "ops = 'sum'", ":2: this table needs either 'dtypes' or 'expression'"),
        (REDUCTION + "ops = 'sum'\nOPS = 'min'", "given twice"),
        (REDUCTION + "dtypes = 'f32'\nweights = true\nops = 'max'", ":5: max takes no weights"),
        (REDUCTION + "dtypes = 'f32'\nmask = 'f32'", ":4: a mask must be bool"),
        (REDUCTION + "expression = 'x + y'\nviews.x = 'f32'", "no view is named 'y'"),
        (REDUCTION + "ops = [mean]", ":3: not valid TOML"),
        (REDUCTION + "ops = [nanmean]", "text needs straight quotes"),
        (REDUCTION + "ops\u00a0= 'mean'", "the line has a no-break space"),
        (REDUCTION + "dtypes = f32", "text needs straight quotes"),
        (REDUCTION + "ops = \u201cmean\u201d", "text needs straight quotes"),
        (REDUCTION + "dtypes = 'f32'\nops = 'mean,std'", ":4: 'mean,std' has a comma; write"),
        (REDUCTION + "dtypes = 'f32, f64'", ":3: 'f32, f64' has a comma; write"),
        (KERNEL + "source = ''\nentries = 'f'\ndefines = ['N=3']", "such as { name = value }"),
        (KERNEL + "file = 'absent.c'", ":3: ./absent.c: cannot open"),
        (KERNEL + "file = '/dev/zero'", "over the limit of 256 MiB"),
        (KERNEL + "source = ''\nentries = 'f'\noptions = '-march=znver3'", ":2: the recipe"),
        ("# Nothing yet\n", " has no kernel"),
        pytest.param("a = " + "[" * 100_000, ":1: ", id="deep list"),
        pytest.param("a." * 1_000_000 + "a = 1", ":1: it nests too deeply", id="deep key"),
        pytest.param("a" + '.a.","' * 100_000 + "=1", ":1: it nests too deeply", id="quoted key"),
        pytest.param("[a" + ".a.'='" * 100_000 + "]", ":1: it nests too deeply", id="deep table"),
        pytest.param(
            'a = { b = """\n\\""""", c' + '."#"' * 100_000 + " = 1 }",
            ":2: it nests too deeply",
            id="key after a string",
        ),
        pytest.param("#" * (17 << 20), "over the limit of 16 MiB", id="large"),
    ],
)
def test_a_mistake_gets_the_file_the_line_and_the_cause(cold, text, message):
    Path("k.toml").write_text(text)
    refusal = cold.refusal("precompile", "k.toml")
    assert refusal.startswith("k.toml")
    assert message in refusal

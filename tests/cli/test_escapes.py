"""Control characters in a name or a text reach the terminal only as escapes."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

ODD = "a\x1b[31m\x9b\x7f\r\nforged"


@pytest.fixture
def odd(cold):
    """A cache, a bundle and a kernel that have ODD wherever they can."""
    text = json.dumps(ODD)
    source = json.dumps(f"int f; /* {ODD.replace('forged', '')} */")
    define = json.dumps(ODD.partition("\r")[0])
    kernel = f"[[kernel]]\nname = {text}\nentries = 'f'\nsource = {source}\ndefines.N = {define}"
    Path("k.toml").write_text(kernel.replace("\x7f", "\\u007f"))
    cold.env["KERNKEEP_CACHE_DIR"] = str(Path(ODD).absolute())
    cold.run("precompile", "k.toml", "-o", ODD + ".kkb")
    cold.env["KERNKEEP_PATH"] = f"{ODD}.kkb:{ODD}.absent"
    return cold


def assert_plain(done):
    text = (done.stdout + done.stderr).decode()
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", text), ascii(text)
    assert not re.search(r"^\s*forged", text, re.MULTILINE), text
    assert re.search(r"\\x1b|\\u001b", text)


def test_every_report(odd):
    reports = [["doctor"], ["ls"], ["stats"], ["verify"], ["prune", "-n", "--all"]]
    reports += [[name, ODD + ".kkb"] for name in ("ls", "stats", "verify")]
    reports += [["explain", "--recipe"], ["explain", "k.toml"]]
    for words in reports:
        assert_plain(odd.run(*words))
        assert_plain(odd.run(*words, "--json"))
    assert_plain(odd.run("precompile", "k.toml"))
    assert odd.json("ls")["directory"].endswith(ODD)


def test_every_error(odd):
    Path("bad.toml").write_text('[[kernel]]\nentries = "f"\nsource = "#error \\u001b[31m\\u009b"')
    for words in (["ls", ODD + "x.kkb"], ["precompile", ODD + "x"], ["reduce", "sum", ODD + "x"]):
        assert_plain(odd.run(*words, status=1))
    assert b"\x1b" not in odd.run("precompile", "bad.toml", status=1).stderr
    assert_plain(odd.run("doctor", env={"KERNKEEP_WORKER": ODD + "x"}, status=1))
    assert_plain(odd.run("reduce", "sum", np.ones(1), env={"KERNKEEP_NO_COMPILE": "1"}, status=1))


def test_the_name_of_a_reducer(kk):
    Path(ODD + ".cpp").write_text("double reduce(T* v, Index) { return v[0]; }")
    assert_plain(kk.run("reduce", f"sum,{ODD}.cpp", np.ones(1)))


def test_json_is_utf_8_whatever_a_path_is(cold):
    Path("caf\udce9 é").mkdir()
    assert cold.json("ls", "--cache-dir", b"caf\xe9 \xc3\xa9")["directory"] == "caf\ufffd é"

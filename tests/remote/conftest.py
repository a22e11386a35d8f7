"""Machines that share nothing but a bucket: each has a home and a cache directory of its own."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import uuid
from pathlib import Path

import pytest
import servers

ROOT = Path(__file__).resolve().parents[2]
COMMAND = os.environ.get("KERNKEEP_TEST_COMMAND", str(ROOT / "build/plain/bin/kernkeep"))
FULL = bool(os.environ.get("KERNKEEP_TEST_FULL"))
full_only = pytest.mark.skipif(not FULL, reason="left to the full form")

PRELUDE = """\
import os, signal, sys, time
import kernkeep as kk

def get(identity, made=None):
    return kk.get_or_create("tool-1", identity, lambda: made or identity.encode())

def say(*words):
    print(*words, flush=True)
"""


class Machine:
    def __init__(self, home, env):
        home.mkdir()
        self.home = home
        self.cache = home / "cache"
        self.log = home / "events.log"
        self.processes = []
        own = {"HOME": home, "KERNKEEP_CACHE_DIR": self.cache, "KERNKEEP_LOG": self.log}
        inherited = {name: os.environ.get(name) for name in ("PATH", "PYTHONPATH")}
        variables = inherited | {"OPENBLAS_NUM_THREADS": 1} | own | env
        self.env = {name: str(value) for name, value in variables.items() if value is not None}

    def start(self, *words, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            list(map(str, words)), env=self.env, cwd=self.home, text=True, **(pipes | options)
        )
        self.processes.append(process)
        return process

    def start_python(self, code):
        return self.start(sys.executable, "-c", PRELUDE + textwrap.dedent(code))

    def finish(self, process, status=0):
        output, self.errors = process.communicate(timeout=300)
        assert process.returncode == status, self.errors
        return output

    def python(self, code, status=0):
        return self.finish(self.start_python(code), status).strip()

    def get(self, identity, made):
        """What it ends up with, given what its compiler would make."""
        return self.python(f"say(get({identity!r}, {made.encode()!r}).decode())")

    def start_getter(self):
        """`get`, in one process for all its calls."""
        process = self.start_python("""
            for identity, made in map(str.split, sys.stdin):
                say(get(identity, made.encode()).decode())
        """)

        def get(identity, made):
            print(identity, made, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        return get

    def kk(self, *words, status=0):
        return self.finish(self.start(COMMAND, *words), status)

    def json(self, *words, status=0):
        return json.loads(self.kk(*words, "--json", status=status))

    def refusal(self, *words):
        self.kk(*words, status=1)
        return self.errors

    def events(self, kind):
        text = self.log.read_text() if self.log.exists() else ""
        whole = text[: text.rfind("\n") + 1].splitlines()
        return [event for event in map(json.loads, whole) if event["event"] == kind]

    def faults(self):
        return "\n".join(event["message"] for event in self.events("fault"))


@pytest.fixture(scope="session")
def starting_s3(tmp_path_factory):
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed")
    folder = tmp_path_factory.mktemp("seaweedfs")
    with servers.seaweedfs(folder) as server:
        yield server
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def s3(starting_s3):
    starting_s3.wait_until_writable()
    return starting_s3


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    """A folder with the pairs `ci`, `other` and `stranger`."""
    folder = tmp_path_factory.mktemp("keys")
    for name in ("ci", "other", "stranger"):
        subprocess.run([COMMAND, "keygen", folder / name], check=True, capture_output=True, env={})
    return folder


@pytest.fixture
def folder():
    """The bucket and prefix of this test."""
    return f"tests/private/{uuid.uuid4().hex}"


@pytest.fixture
def proxy(s3):
    with servers.Proxy(s3.port) as server:
        yield server


@pytest.fixture
def machine(tmp_path, s3, keys, folder):
    """Makes a machine that writes with the key `ci`, or else one that only trusts it."""
    made = []

    def make(writes=True, through=s3, **env):
        usual = servers.WRITER | {
            "AWS_ENDPOINT_URL": through.endpoint,
            "KERNKEEP_REMOTE": f"s3://{folder}",
            "KERNKEEP_REMOTE_TIMEOUT_SECONDS": 60,  # The tests' machine may be swamped.
        }
        if writes:
            usual["KERNKEEP_SIGNING_KEY"] = keys / "ci.key"
        else:
            usual["KERNKEEP_TRUSTED_KEYS"] = keys / "ci.pub"
        made.append(Machine(tmp_path / f"machine{len(made)}", usual | env))
        return made[-1]

    yield make
    for process in (process for each in made for process in each.processes):
        with process:
            process.kill()


@pytest.fixture
def manifest(tmp_path):
    """Makes a manifest of so many small kernels."""

    def make(count, in_files=False):
        tables = []
        for i in range(count):
            source = f"int k{i}(void) {{ return {i}; }}"
            (tmp_path / f"k{i}.c").write_text(source)
            place = f'file = "k{i}.c"' if in_files else f'language = "c"\nsource = "{source}"'
            tables.append(f'[[kernel]]\nname = "k+{i}"\n{place}\nentries = ["k{i}"]\n')
        (tmp_path / "kernels.toml").write_text("".join(tables))
        return tmp_path / "kernels.toml"

    return make

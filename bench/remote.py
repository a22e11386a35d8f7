"""Requests and time for a hit, a miss and a batch, with 20 ms between us and SeaweedFS.

Run it with a Python that can import kernkeep, and give it the folder of kernkeep's programs. ccache
uses the same server through its HTTP storage. Everything is on loopback, with no TLS.
"""

import argparse
import asyncio
import contextlib
import itertools
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kernkeep as kk

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/remote"))
import servers

ROUND_TRIP = 0.020
BATCH = 100
COMPILERS_AT_ONCE = 8
PAYLOAD = os.urandom(16 << 10)
REQUEST = re.compile(rb"(GET|PUT|HEAD) /")


class DistantServer:
    """A relay that delays each direction by half a round trip, and a new connection by a whole."""

    def __init__(self, upstream: int) -> None:
        self.requests = 0
        self._upstream = upstream
        self._loop = asyncio.new_event_loop()
        listening = asyncio.start_server(self._relay, servers.LOOPBACK, 0, backlog=256)
        port = self._loop.run_until_complete(listening).sockets[0].getsockname()[1]
        self.endpoint = f"http://{servers.LOOPBACK}:{port}"
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await asyncio.sleep(ROUND_TRIP)
        far_reader, far_writer = await asyncio.open_connection(servers.LOOPBACK, self._upstream)
        await asyncio.gather(self._carry(reader, far_writer), self._carry(far_reader, writer))

    async def _carry(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(ConnectionError):
            while piece := await reader.read(1 << 20):
                self.requests += bool(REQUEST.match(piece))
                self._loop.call_later(ROUND_TRIP / 2, writer.write, piece)
        self._loop.call_later(ROUND_TRIP / 2, writer.close)


class Benchmark:
    def __init__(self, programs: Path, server: DistantServer, rounds: int) -> None:
        self._programs = programs
        self._server = server
        self._rounds = rounds
        self._numbers = itertools.count()

    def row(self, tool: str, case: str, action: Callable[[int], object], rounds: int = 0) -> None:
        """Prints the medians. `action` gets the number of the round."""
        seconds, requests = [], []
        for i in range(rounds or self._rounds):
            before, start = self._server.requests, time.perf_counter()
            action(i)
            seconds.append(time.perf_counter() - start)
            requests.append(self._server.requests - before)
        median = statistics.median(seconds)
        cells = [
            statistics.median_low(requests),
            f"{1000 * median:.3f}",
            f"{median / ROUND_TRIP:.1f}",
        ]
        print("|", " | ".join(map(str, [tool, case, *cells])), "|", flush=True)

    def empty_cache(self) -> str:
        return os.path.abspath(f"cache{next(self._numbers)}")

    def run(self, words: Sequence[str | Path], cache: str) -> None:
        caches = {"KERNKEEP_CACHE_DIR": cache, "CCACHE_DIR": cache}
        subprocess.run(words, env=os.environ | caches, check=True, stdout=subprocess.DEVNULL)

    def in_one_process(self) -> None:
        def get(runtime: kk.Runtime) -> Callable[[int], object]:
            return lambda i: kk.get_or_create("bench", str(i), lambda: PAYLOAD, runtime=runtime)

        cache = self.empty_cache()
        writer, reader = kk.Runtime(cache_dir=self.empty_cache()), kk.Runtime(cache_dir=cache)
        tool, rounds = "`get_or_create`, 16 KiB", 5 * self._rounds
        self.row(tool, "Miss, with the upload", get(writer), rounds)
        self.row(tool, "Hit", get(reader), rounds)
        self.row(tool, "Local hit", get(reader), rounds)
        alone = kk.Runtime(cache_dir=cache, remote="off")
        self.row(tool, "Local hit, no remote set", get(alone), rounds)

    def kernels(self) -> None:
        table = '[[kernel]]\nlanguage = "c"\nsource = "void k{0}() {{}}"\nentries = ["k{0}"]\n'
        Path("kernels.toml").write_text("".join(map(table.format, range(BATCH))))
        words: list[str | Path] = [self._programs / "kernkeep", "precompile", "kernels.toml"]
        warm = self.empty_cache()
        self.run(words, warm)
        tool = "`kernkeep precompile`"
        self.row(tool, f"{BATCH} hits", lambda _: self.run(words, self.empty_cache()))
        self.row(tool, f"{BATCH} local hits", lambda _: self.run(words, warm))

    def compiler(self, tool: str, wrapper: str | Path) -> None:
        def build(cache: str, i: int) -> None:
            self.run([wrapper, "gcc", "-O2", "-c", f"k{i}.c"], cache)

        def build_all(_: int) -> None:
            with ThreadPoolExecutor(COMPILERS_AT_ONCE) as pool:
                list(pool.map(build, itertools.repeat(self.empty_cache()), range(BATCH)))

        self.row(tool, "Miss, with the compile", lambda i: build(self.empty_cache(), i))
        self.row(tool, "Hit", lambda i: build(self.empty_cache(), i))
        build_all(0)
        self.row(
            tool, f"{BATCH} hits, {COMPILERS_AT_ONCE} processes at a time", build_all, rounds=1
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="such as build/release/bin")
    parser.add_argument("--rounds", type=int, default=9, choices=range(1, BATCH), metavar="N")
    arguments = parser.parse_args()
    programs = arguments.programs.resolve()
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(("AWS_", "CCACHE_", "KERNKEEP_")):
            del os.environ[name]

    with tempfile.TemporaryDirectory() as scratch, servers.seaweedfs(Path(scratch)) as s3:
        s3.wait_until_writable()
        os.chdir(scratch)
        server = DistantServer(s3.port)
        os.environ |= servers.WRITER | {
            "HOME": scratch,
            "AWS_ENDPOINT_URL": server.endpoint,
            "KERNKEEP_REMOTE": "s3://tests/private/bench",
            "KERNKEEP_SIGNING_KEY": "bench.key",
            "CCACHE_REMOTE_STORAGE": f"{server.endpoint}/tests/open|connect-timeout=3000",
        }
        for i in range(BATCH):
            Path(f"k{i}.c").write_text(f"int k{i}(int x) {{ return x + {i}; }}\n")
        benchmark = Benchmark(programs, server, arguments.rounds)
        benchmark.run([programs / "kernkeep", "keygen", "bench"], "off")
        print("| Tool | Case | Requests | ms | Round trips |\n| --- | --- | ---: | ---: | ---: |")
        benchmark.in_one_process()
        benchmark.kernels()
        benchmark.compiler("`kernkeep-wrap gcc`", programs / "kernkeep-wrap")
        benchmark.compiler("`ccache gcc`", "ccache")


if __name__ == "__main__":
    main()

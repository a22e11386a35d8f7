"""In the NFS lab: makes the calls that a traced process made on its cache, and counts the requests.

Each argument is a folder with `cache` and `trace`. The client is new, so it remembers nothing.
"""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

COPY = "/mnt/nfs0/cache"


def requests() -> int:
    return sum(map(int, subprocess.check_output(["nfs-ops", "0"], text=True).split()[1::2]))


def repeat(call: str, paths: list[str], line: str) -> None:
    if call.startswith("open") and "O_DIRECTORY" in line:
        os.listdir(paths[0])
    elif call.startswith("open") and "O_RDONLY" in line:
        Path(paths[0]).read_bytes()
    elif call.startswith("open"):
        with open(paths[0], "ab") as file:
            file.write(b"." * ("O_WRONLY" in line))
    elif call.startswith("mkdir"):
        os.mkdir(paths[0])
    elif call.startswith("rename"):
        os.replace(*paths)
    elif call.startswith("unlink"):
        os.unlink(paths[0])
    elif call.startswith("utime"):
        os.utime(paths[0])
    else:
        os.stat(paths[0])


def count(folder: str) -> int:
    shutil.rmtree("/mnt/export/cache", ignore_errors=True)
    shutil.copytree(f"{folder}/cache", "/mnt/export/cache")
    subprocess.run(["nfs-remount", "0"], check=True)
    lines = Path(folder, "trace").read_text().replace(f"{folder}/cache", COPY).splitlines()
    before = requests()
    for line in lines:
        if COPY in line and (call := re.match(r"\d+ +(?!execve)(\w+)\(", line)):
            with contextlib.suppress(OSError, IndexError):
                repeat(call[1], re.findall(f'"({COPY}[^"]*)"', line), line)
    return requests() - before


if __name__ == "__main__":
    print(json.dumps([count(folder) for folder in sys.argv[1:]]))

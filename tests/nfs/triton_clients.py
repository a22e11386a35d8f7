"""Triton's cache manager on every NFS client at once, while one of them deletes and prunes.

It asks as `triton.compile` does, but makes up the files: a real compile takes minutes in the lab.
"""

import multiprocessing
import os
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import kernkeep as kk
from kernkeep.triton import CacheManager
from triton.runtime.cache import FileCacheManager

MOUNTS = os.environ["KERNKEEP_NFS_MOUNTS"].split(":")
ROUNDS = 60
KEYS = "ABCD"
KINDS = ("json", "source", "ttir", "ttgir", "llir", "ptx", "cubin")
FORKS = multiprocessing.get_context("fork")


def get_kernel(key, manager_class=CacheManager):
    files = {f"k.{kind}": (key + kind).encode() * 1000 for kind in KINDS}
    manager = manager_class(key)
    group = manager.get_group("k.json")
    if group is None:
        group = {name: manager.put(data, name) for name, data in files.items()}
        manager.put_group("k.json", group)
    assert {name: Path(path).read_bytes() for name, path in group.items()} == files


def rank(number, cache, together, results):
    os.environ["KERNKEEP_CACHE_DIR"] = cache
    together.wait()
    for key in KEYS:
        get_kernel(key)
    calm = kk.stats()
    together.wait()
    for key in random.Random(number).choices(KEYS, k=ROUNDS):
        get_kernel(key)
        time.sleep(0.02)
    results.put((calm.compiles, kk.stats().compiles - calm.compiles, kk.stats().hits - calm.hits))


def vandalise(cache, choose):
    if choose.random() < 0.3:
        command = Path(kk.__file__).with_name("kernkeep")
        subprocess.run([command, "prune", "--cache-dir", cache, "--max-files", "1"], check=True)
    elif choose.random() < 0.2:
        shutil.rmtree(cache, ignore_errors=True)
        os.makedirs(cache, exist_ok=True)
    else:
        for entry in Path(cache).glob("*/triton-1-*"):
            if choose.random() < 0.5:
                entry.unlink(missing_ok=True)


def operations_of(client):
    counts = subprocess.check_output(["nfs-ops", str(client)], text=True).split()[1::2]
    return sum(map(int, counts))


def operations_for_hits(manager_class, folder):
    """What the server is asked, for each kernel, by a client that has not seen the cache."""

    def get_all():
        cache = f"{MOUNTS[0]}/{folder}/{manager_class.__name__}"
        os.environ["KERNKEEP_CACHE_DIR"] = os.environ["TRITON_CACHE_DIR"] = cache
        for key in KEYS:
            get_kernel(key, manager_class)

    def count():
        before = operations_of(0)
        process = FORKS.Process(target=get_all)
        process.start()
        process.join()
        assert process.exitcode == 0
        return (operations_of(0) - before) / len(KEYS)

    count()
    # Triton's groups hold absolute paths, so another mount point would not do.
    subprocess.run(["nfs-remount", "0"], check=True)
    return count()


def main():
    with tempfile.TemporaryDirectory(dir=MOUNTS[0], ignore_cleanup_errors=True) as folder:
        caches = [f"{mount}/{Path(folder).name}/cache" for mount in MOUNTS]
        if os.environ.get("KERNKEEP_NFS_EXPORT"):  # Only the lab can count.
            ours, own = (
                operations_for_hits(each, Path(folder).name)
                for each in (CacheManager, FileCacheManager)
            )
            print(f"operations for a hit: {ours}, and {own} with Triton's own cache")
            assert ours < own
        for mount in MOUNTS:
            os.listdir(mount)
        together, results = FORKS.Barrier(len(caches), timeout=300), FORKS.SimpleQueue()
        ranks = [
            FORKS.Process(target=rank, args=(number, cache, together, results))
            for number, cache in enumerate(caches[:-1])
        ]
        for process in ranks:
            process.start()
        together.wait()
        together.wait()
        choose = random.Random(0)
        while any(process.is_alive() for process in ranks):
            vandalise(caches[-1], choose)
            time.sleep(0.2)
    assert [process.exitcode for process in ranks] == [0] * len(ranks)
    calm, again, hits = map(sum, zip(*(results.get() for _ in ranks), strict=True))
    print(f"{len(ranks)} clients: {calm} compiles; then, under deletion, {again} and {hits} hits")
    assert calm == len(KEYS)
    assert again > 0
    assert hits > 0


if __name__ == "__main__":
    main()

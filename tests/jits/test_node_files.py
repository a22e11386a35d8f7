"""The directory in which a node keeps the files that JITs want."""

import os
import shutil

import pytest

WHERE = """
    from kernkeep._store import node_files
    node_files._MOST_BYTES, node_files._SECONDS_BETWEEN_MEASURES = 100_000, 0
    folder = node_files.directory()
"""
ROOT = f"kernkeep-{os.geteuid()}"


def where(cluster, more=""):
    return cluster.run(f"{WHERE}    {more}\n    answer(folder)")[0][0]


def test_the_processes_of_a_node_share_one_that_no_one_else_can_enter(cluster):
    found = cluster.run(f"{WHERE}    answer(folder)", nodes="aab")
    assert found[0] == found[1] != found[2]
    assert (cluster.node("a") / ROOT).stat().st_mode & 0o777 == 0o700


def test_it_is_bounded_but_what_a_process_holds_stays(cluster):
    (holder,) = cluster.start(
        f"""{WHERE}
    node_files.write(f"{{folder}}/x/large", os.urandom(200_000))
    answer(folder)
    while not os.path.exists("done"):
        time.sleep(0.01)
    """,
        "a",
    )
    holder.stdout.readline()
    assert where(cluster).endswith("/2")
    assert (cluster.node("a") / ROOT / "1/x/large").exists()
    (cluster.folder / "done").touch()
    cluster.finish([holder])
    assert where(cluster).endswith("/2")
    assert os.listdir(cluster.node("a") / ROOT) == ["2"]


def test_it_comes_back_private_after_it_has_vanished(cluster):
    vanish = "import shutil; shutil.rmtree(os.path.dirname(folder)); os.makedirs(folder, 0o755)"
    assert os.path.isdir(where(cluster, f"os.umask(0o22); {vanish}; node_files.directory()"))
    assert (cluster.node("a") / ROOT).stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("kind", ["open", "link", "foreign"])
def test_a_directory_that_another_user_could_fill_is_not_used(cluster, kind):
    taken = cluster.node("a") / ROOT
    if kind == "link":
        taken.symlink_to(cluster.node("b"))
    else:
        taken.mkdir(0o700)
    if kind == "open":
        taken.chmod(0o777)
    if kind == "foreign":
        if os.geteuid() != 0:
            pytest.skip("only root can act as several users")
        shutil.chown(taken, 12345)
    ((folder, mode),) = cluster.run("""
        from kernkeep._store import node_files
        node_files._can_hold_code = lambda place: place == os.environ["TMPDIR"]
        folder = node_files.directory()
        answer(folder, os.stat(os.path.dirname(folder)).st_mode & 0o777)
    """)
    assert mode == 0o700
    assert not list(taken.iterdir())
    assert not os.path.exists(folder)

"""keygen, push, pull and sign, and what ls, stats and explain see of a remote."""

import contextlib
import os
import pty
import tarfile

from conftest import COMMAND, ROOT, full_only

OFFLINE = {"KERNKEEP_REMOTE": "off"}


def test_keygen_keeps_the_secret_private_and_overwrites_nothing(machine):
    host = machine()
    assert "kernkeep-secret" not in host.kk("keygen", "new")
    secret = host.home / "new.key"
    text = secret.read_text()
    assert secret.stat().st_mode & 0o777 == 0o600
    assert "new.key exists already" in host.refusal("keygen", "new")
    assert secret.read_text() == text
    secret.unlink()
    assert "new.pub exists already" in host.refusal("keygen", "new")
    assert not secret.exists()
    assert "No such file" in host.refusal("keygen", "nowhere/new")


def test_a_cache_is_pushed_and_pulled(machine, manifest, folder):
    kernels = manifest(2)
    source = machine(**OFFLINE)
    source.kk("precompile", kernels)
    source.python("for i in range(70): get(str(i))")
    source.env["KERNKEEP_REMOTE"] = f"s3://{folder}"
    assert source.kk("push") == f"s3://{folder}: 72 entries copied, 0 there already\n"
    assert source.json("push")["present"] == 72

    copy = machine(writes=False)
    assert copy.json("pull")["copied"] == 72
    assert copy.json("pull")["present"] == 72
    copy.env |= OFFLINE
    copy.kk("precompile", kernels)
    copy.python("assert all(get(str(i), b'anew') == b'%d' % i for i in range(70))")
    assert not copy.events("compile")


def test_a_bundle_is_pushed_and_pulled_whole(machine, manifest):
    source = machine(**OFFLINE)
    source.get("a", "first")
    source.kk("precompile", manifest(2), "--from-cache", source.cache, "-o", "app.kkb")
    assert machine().json("push", source.home / "app.kkb")["copied"] == 3

    host = machine(writes=False)
    host.kk("precompile", manifest(2))
    assert host.get("a", "second") == "first"
    assert not host.events("compile")
    host.kk("pull", "-o", "copy.kkb")
    assert (host.home / "copy.kkb").read_bytes() == (source.home / "app.kkb").read_bytes()


def test_no_empty_bundle_is_pulled(machine, s3, keys, folder):
    machine().get("a", "first")
    host = machine(writes=False, KERNKEEP_REMOTE=f"s3://{folder}-mistyped")
    (host.home / "app.kkb").write_text("the last one")
    assert f"s3://{folder}-mistyped has no entry" in host.refusal("pull", "-o", "app.kkb")
    assert host.json("pull")["copied"] == 0

    signer = (keys / "ci.pub").read_text().rsplit("-", 1)[1][:32]
    s3.put(f"{folder}-mistyped/{signer}/v1-kernels-other/k-{'0' * 32}", b"a kernel")
    assert "another toolchain" in host.refusal("pull", "-o", "app.kkb")
    assert (host.home / "app.kkb").read_text() == "the last one"


def test_no_report_follows_a_bundle_on_standard_output(machine):
    host = machine()
    host.get("a", "first")
    host.kk("pull", "-o", "app.kkb")
    with open(host.home / "piped.kkb", "wb") as piped:
        host.finish(host.start(COMMAND, "pull", "-o", "/dev/stdout", stdout=piped))
    assert (host.home / "piped.kkb").read_bytes() == (host.home / "app.kkb").read_bytes()


def test_another_toolchains_kernels_are_not_pushed_as_ours(machine, s3, folder, tmp_path):
    old = tmp_path / "old.kkb"
    with tarfile.open(ROOT / "tests/released/0.2.0/made.tar.xz") as made:
        old.write_bytes(made.extractfile("./app.kkb").read())
    assert "are from another toolchain" in machine().refusal("push", old)
    assert not [path for path in s3.paths(folder) if "-kernels-" in path]


def test_copying_a_bundle_into_the_cache_signs_nothing(machine, s3, folder):
    source = machine(**OFFLINE)
    source.get("a", "first")
    source.kk("precompile", "--from-cache", source.cache, "-o", "app.kkb")
    machine().kk("precompile", source.home / "app.kkb")
    assert s3.paths(folder) == []


def test_push_signs_nothing_that_a_lookup_would_refuse(machine, s3, folder):
    source = machine(**OFFLINE)
    source.python("get('a'); get('b'); get('c')")
    damaged, exposed, _ = source.cache.glob("*/tool-*")
    damaged.write_bytes(damaged.read_bytes()[:-1])
    exposed.chmod(0o666)
    source.env["KERNKEEP_REMOTE"] = f"s3://{folder}"
    assert "2 entries could not be copied" in source.refusal("push")
    assert len(s3.paths(folder)) == 1


def test_pull_takes_no_forgery_and_push_mends_it(machine, s3, folder):
    source = machine()
    source.python("get('a'); get('b')")
    s3.put(s3.paths(folder)[0], b"forged")
    copy = machine(writes=False)
    report = copy.json("pull", status=1)
    assert (report["copied"], report["failed"]) == (1, 1)
    assert "it is not signed" in copy.refusal("pull", "-o", "app.kkb")
    assert not (copy.home / "app.kkb").exists()
    assert source.json("push")["copied"] == 1
    assert copy.json("pull")["copied"] == 1


def test_a_terminal_gets_a_progress_bar(machine):
    host = machine()
    host.python("get('a'); get('b')")
    ours, theirs = pty.openpty()
    host.finish(host.start(COMMAND, "push", stderr=theirs))
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while piece := terminal.read(4096):
            shown += piece
    assert b"[" + b"#" * 20 + b" " * 20 + b"] 1 of 2 entries" in shown


def test_ls_stats_and_explain_see_the_remote(machine, manifest, s3, folder):
    odd = {"KERNKEEP_REMOTE": f"s3://{folder}/a+b&c=é"}
    machine(**odd).kk("precompile", manifest(2))
    host = machine(writes=False, **odd)
    assert [each["name"] for each in host.json("ls", "--remote")["entries"]] == ["k+0", "k+1"]
    assert "2 entries" in host.kk("ls", "--remote")
    assert host.json("stats", "--remote")["entries"] == 2
    assert "v1-kernels-" in host.kk("stats", "--remote")
    explained = host.json("explain", manifest(3))["kernels"]
    assert [each["state"] for each in explained] == ["stored", "stored", "missing"]
    assert explained[0]["place"].startswith(odd["KERNKEEP_REMOTE"])
    assert host.json("explain", "k+1")["kernels"][0]["place"] == explained[1]["place"]
    assert "there is no remote" in machine(**OFFLINE).refusal("ls", "--remote")


def test_a_list_is_read_page_by_page_and_must_end(machine, proxy, keys, folder):
    signer = (keys / "ci.pub").read_text().rsplit("-", 1)[1][:32]
    key = f"{folder.split('/', 1)[1]}/{signer}/v1-kernels-x/k-{'0' * 32}"
    page = (
        f"<ListBucketResult><Contents><Key>{key}</Key><Size>1</Size></Contents>"
        "<IsTruncated>true</IsTruncated><NextContinuationToken>a/b&amp;c</NextContinuationToken>"
        "</ListBucketResult>"
    )
    proxy.behaviour = lambda exchange: exchange.reply(200, page.encode())
    assert "has no end" in machine(through=proxy).refusal("ls", "--remote")
    assert "?continuation-token=a%2Fb%26c&list-type=2&" in proxy.requests[1][1]


@full_only
def test_more_entries_than_a_page_of_the_list_are_pulled(machine, folder):
    source = machine(**OFFLINE)
    source.python("for i in range(1100): get(str(i))")
    source.env["KERNKEEP_REMOTE"] = f"s3://{folder}"
    source.kk("push")
    assert machine(writes=False).json("pull")["copied"] == 1100


def test_a_bundle_is_signed_and_checked_against_the_same_keys(machine, manifest, keys):
    signer = machine(**OFFLINE)
    signer.kk("precompile", manifest(1), "-o", "app.kkb")
    bundle = signer.home / "app.kkb"
    checker = machine(writes=False)
    assert "app.kkb.sig" in checker.refusal("verify", "--signed", bundle)
    assert "KERNKEEP_SIGNING_KEY is not set" in checker.refusal("sign", bundle)
    machine(KERNKEEP_SIGNING_KEY=keys / "stranger.key").kk("sign", bundle)
    assert "no trusted key has signed it" in checker.refusal("verify", "--signed", bundle)
    signer.kk("sign", bundle)
    assert (keys / "ci.pub").read_text() in checker.kk("verify", "--signed", bundle)
    keyless = machine(writes=False, KERNKEEP_TRUSTED_KEYS="", **OFFLINE)
    assert "no key is trusted" in keyless.refusal("verify", "--signed", bundle)
    signer.kk("precompile", manifest(2), "-o", "app.kkb")
    assert "than what was signed" in checker.refusal("verify", "--signed", bundle)

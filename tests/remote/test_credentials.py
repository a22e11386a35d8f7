"""Credentials come from where AWS's tools find them, and no secret is ever shown."""

import json

import pytest
from servers import WRITER

NONE = dict.fromkeys(WRITER)
ID, SECRET = WRITER.values()


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


def with_process(host, script):
    write(host.home / "my tools/keys", f"#!/bin/sh\necho run >>{host.home}/runs\n{script}\n")
    (host.home / "my tools/keys").chmod(0o700)
    write(
        host.home / ".aws/config",
        f'[default]\ncredential_process = "{host.home}/my tools/keys" a\n',
    )


def test_a_profile_gives_the_keys_and_the_region(machine, proxy):
    host = machine(through=proxy, AWS_PROFILE="ci", **NONE)
    write(host.home / ".aws/config", "[profile ci]\nregion = eu-west-3\n")
    write(
        host.home / ".aws/credentials",
        f"[default]\naws_access_key_id = no\naws_secret_access_key = no\n\n"
        f"[ci]\naws_access_key_id = {ID}\naws_secret_access_key = {SECRET}\n",
    )
    host.get("a", "first")
    assert "/eu-west-3/s3/" in proxy.requests[0][2]["Authorization"]
    assert machine().get("a", "second") == "first"


def test_a_credential_process_runs_once_and_never_sees_the_signing_key(machine, keys):
    host = machine(KERNKEEP_SIGNING_KEY=(keys / "ci.key").read_text(), **NONE)
    reply = {"Version": 1, "AccessKeyId": ID, "SecretAccessKey": SECRET}
    reply["Expiration"] = "2200-01-01T00:00:00+00:00"
    with_process(host, f"env >{host.home}/env; echo '{json.dumps(reply)}'")
    host.python("get('a'); get('b')")
    assert (host.home / "runs").read_text() == "run\n"
    assert "kernkeep-secret" not in (host.home / "env").read_text()
    assert machine().get("b", "second") == "b"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (f"echo {SECRET}; echo {SECRET} >&2; exit 3", "ended with status 3"),
        (f"echo {SECRET}", "did not print a JSON object"),
        (f"""echo '{{"Version": 1, "SecretAccessKey": "{SECRET}"}}'""", "has no access key id"),
        (f"yes {SECRET}", "does not come to an end"),
    ],
)
def test_a_credential_process_that_fails_is_a_fault(machine, script, message):
    host = machine(**NONE)
    with_process(host, script)
    assert host.get("a", "its own") == "its own"
    assert message in host.faults()
    assert SECRET not in host.faults() + host.errors


def test_a_public_bucket_needs_no_credentials(machine, proxy, folder):
    public = {"KERNKEEP_REMOTE": "s3://" + folder.replace("private", "public")}
    machine(**public).get("a", "first")
    reader = machine(writes=False, through=proxy, **NONE, **public)
    assert reader.python("say(get('a'), get('b'))") == "b'first' b'b'"
    assert not reader.faults()
    assert not any("Authorization" in headers for *_, headers in proxy.requests)

    shut_out = machine(writes=False, **NONE)
    shut_out.get("a", "its own")
    assert "with credentials from nowhere" in shut_out.faults()


def test_a_session_token_is_sent_and_signed_and_no_secret_is_shown(machine, proxy, keys):
    signing_key = (keys / "ci.key").read_text().strip()
    proxy.behaviour = lambda exchange: exchange.refuse(403, "SignatureDoesNotMatch")
    host = machine(through=proxy, AWS_SESSION_TOKEN="the-token", KERNKEEP_SIGNING_KEY=signing_key)
    shown = host.python(f"get('a'); say(kk.Runtime(signing_key='{signing_key}'))") + host.errors
    for command in (["doctor"], ["push"], ["pull"], ["ls", "--remote"]):
        shown += host.kk(*command, status=1) + host.errors
    host.env["KERNKEEP_SIGNING_KEY"] = signing_key[1:]
    shown += host.kk("doctor", status=1) + host.errors
    host.env["KERNKEEP_REMOTE"] = proxy.endpoint.replace("//", "//me:the-password@")
    shown += host.kk("doctor", status=1) + host.errors + host.log.read_text()
    assert "SignatureDoesNotMatch" in shown
    for secret in (SECRET, "the-token", "the-password", signing_key[20:40]):
        assert secret not in shown
    headers = proxy.requests[0][2]
    assert headers["x-amz-security-token"] == "the-token"
    assert "x-amz-content-sha256;x-amz-date;x-amz-security-token" in headers["Authorization"]


def test_a_runtime_takes_the_settings_as_keywords_and_survives_a_chdir(machine, keys, folder):
    machine(KERNKEEP_REMOTE=None, KERNKEEP_SIGNING_KEY=None).python(f"""
        os.chdir("{keys}")
        keys = dict(signing_key="ci.key", trusted_keys=["other.pub"])
        runtime = kk.Runtime(remote=["s3://{folder}"], **keys)
        os.chdir("/")
        kk.get_or_create("tool-1", "a", lambda: b"first", runtime=runtime)
    """)
    assert machine().get("a", "second") == "first"

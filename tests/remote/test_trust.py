"""Whoever may write to the bucket still cannot make anyone run their code."""

import pytest
from servers import Exchange, wait_until

SEAL = 120


@pytest.fixture
def planted(machine, s3, folder):
    """Writes one entry apart. Gives its object, and the path that it would have had."""

    def written(prefix, code, **env):
        machine(KERNKEEP_REMOTE=f"s3://{folder}/{prefix}", **env).python(code)
        (path,) = s3.paths(f"{folder}/{prefix}")
        return path.replace(f"/{prefix}/", "/"), s3.get(path)

    return written


def test_what_a_trusted_key_did_not_sign_so_is_never_used_and_stops_no_writer(
    machine, planted, s3, keys
):
    path, sound = planted("x1", "get('a', b'planted')")
    _, by_stranger = planted(
        "x2", "get('a', b'planted')", KERNKEEP_SIGNING_KEY=keys / "stranger.key"
    )
    _, of_other_identity = planted("x3", "get('b', b'planted')")
    _, of_other_namespace = planted("x4", "kk.get_or_create('tool-2', 'a', lambda: b'planted')")
    forgeries = [
        (sound[SEAL:], "it is not signed"),
        (by_stranger, "not signed by that key"),
        (sound.replace(b"planted", b"altered"), "altered since it was signed"),
        (sound[:-1], "shorter than what was signed"),
        (sound[:50], "it is not signed"),
        (sound + b"\0", "longer than what was signed"),
        (b"", "it is not signed"),
        (of_other_identity, "under that name"),
        (of_other_namespace, "under that name"),
    ]
    reader = machine(writes=False, KERNKEEP_CACHE_DIR="off")
    writer = machine(KERNKEEP_CACHE_DIR="off")
    read, write = reader.start_getter(), writer.start_getter()
    for forgery, reason in forgeries:
        s3.put(path, forgery)
        assert read("a", "own") == "own"
        assert reason in reader.events("fault")[-1]["message"]
        assert [write("a", "sound"), write("a", "again"), read("a", "own")] == ["sound"] * 3
    assert len(reader.events("fault")) == len(forgeries)
    assert not writer.events("wait")
    s3.put(path, sound)
    assert machine(writes=False).get("a", "its own") == "planted"


def test_no_bit_of_an_object_can_change(machine, planted, proxy):
    _, sound = planted("x", "get('a', b'planted')")
    changed = [
        sound[:i] + bytes([sound[i] ^ 1 << i % 8]) + sound[i + 1 :] for i in range(len(sound))
    ]
    replies = iter([*changed, sound])
    proxy.behaviour = lambda exchange: exchange.reply(200, next(replies))
    found = machine(writes=False, through=proxy).python(
        f"say(*(kk.find('tool-1', 'a') for _ in range({len(sound) + 1})))"
    )
    assert found.split() == ["None"] * len(sound) + ["b'planted'"]


def test_a_strangers_entry_and_claim_are_not_even_seen(machine, keys):
    stranger = machine(KERNKEEP_SIGNING_KEY=keys / "stranger.key")
    process = stranger.start_python(
        "get('a', b'planted'); claim = kk.get_or_claim('tool-1', 'b'); say('claimed'); input()"
    )
    assert process.stdout.readline() == "claimed\n"
    writer = machine()
    assert writer.python("say(get('a'), get('b'))") == "b'a' b'b'"
    assert not writer.events("wait")
    assert not writer.faults()


def test_any_of_several_trusted_keys_will_do(machine, keys):
    machine().get("a", "by ci")
    machine(KERNKEEP_SIGNING_KEY=(keys / "other.key").read_text()).get("b", "by other")
    trusted = f"{keys / 'ci.pub'},{(keys / 'other.pub').read_text()}"
    reader = machine(writes=False, KERNKEEP_TRUSTED_KEYS=trusted)
    assert reader.python("say(get('a'), get('b'))") == "b'by ci' b'by other'"


def test_with_no_signing_key_nothing_is_written(machine, proxy):
    reader = machine(writes=False, through=proxy)
    assert reader.get("a", "its own") == "its own"
    assert "KERNKEEP_SIGNING_KEY is not set" in reader.refusal("push")
    assert proxy.methods() == ["GET"]


def test_a_remote_with_no_trusted_key_is_an_error_that_says_what_to_do(machine):
    lost = machine(KERNKEEP_SIGNING_KEY="")
    lost.python("get('a')", status=1)
    assert "Set KERNKEEP_TRUSTED_KEYS" in lost.errors
    assert "kernkeep keygen" in lost.refusal("pull")


@pytest.mark.parametrize("signed_start", [False, True])
def test_no_more_of_a_reply_is_read_than_was_signed(machine, planted, proxy, signed_start):
    _, sound = planted("x", "get('a', b'planted')")
    proxy.behaviour = lambda exchange: Exchange.flood(exchange, sound if signed_start else b"")
    reader = machine(writes=False, through=proxy)
    assert reader.get("a", "its own") == "its own"
    assert ("longer than" if signed_start else "not signed") in reader.faults()
    assert proxy.flooded < 32 << 20  # What the sockets' buffers may take.


@pytest.mark.parametrize("before", [b"", b"Transfer-Encoding: chunked\r\n\r\n0\r\n"])
def test_headers_and_trailers_are_bounded_too(machine, proxy, before):
    fields = b"X-Padding: %s\r\n" % (b"x" * 1000) * 1000
    reply = b"HTTP/1.1 200 OK\r\n" + before + fields + b"\r\n"
    proxy.behaviour = lambda exchange: exchange.wfile.write(reply)
    reader = machine(writes=False, through=proxy)
    assert reader.get("a", "its own") == "its own"
    assert "its headers are longer than 256 KiB" in reader.faults()


def test_a_claim_is_dead_at_once_if_the_server_says_that_it_is_old(machine, proxy):
    holder = machine().start_python("claim = kk.get_or_claim('tool-1', 'a'); say(); input()")
    wait_until(holder.stdout.readline)

    def a_day_later(exchange):
        status, body, headers = exchange.ask_server()
        dates = {
            "Date": "Tue, 02 Jan 2024 00:00:00 GMT",
            "Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT",
        }
        exchange.reply(status, body, headers | dates)

    proxy.behaviour = a_day_later
    late = machine(through=proxy)
    assert late.get("a", "its own") == "its own"
    assert not late.events("wait")

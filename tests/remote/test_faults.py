"""A remote that is down, slow, throttling or wrong never fails a call."""

import random

import pytest
from conftest import FULL, full_only
from servers import READER, Exchange, wait_until

TROUBLES = {
    "drop": Exchange.drop,
    "hang": Exchange.hang,
    "trickle": Exchange.trickle,
    "truncate": Exchange.truncate,
    "403": lambda exchange: exchange.refuse(403, "InvalidAccessKeyId"),
    "404": lambda exchange: exchange.refuse(404, "NoSuchBucket"),
    "500": lambda exchange: exchange.refuse(500, "InternalError"),
    "503": lambda exchange: exchange.refuse(503, "SlowDown"),
    "redirect": lambda exchange: exchange.reply(302, headers={"Location": "/elsewhere"}),
}
HASTY = {"KERNKEEP_REMOTE_TIMEOUT_SECONDS": 1}
TWENTY = "assert all(get(str(i)) == str(i).encode() for i in range(20))"


def test_a_time_out_is_paid_once_by_all_the_short_processes_of_a_build(machine, proxy):
    proxy.behaviour = Exchange.hang
    host = machine(through=proxy, **HASTY)
    for name in "abc":
        host.python(f"assert kk.find('tool-1', '{name}') is None; get('{name}')")
    assert len([path for _, path, _ in proxy.requests if not path.endswith("/probe")]) == 1
    assert not host.errors

    proxy.behaviour = Exchange.forward
    machine().get("d", "remote")
    host.python("while kk.find('tool-1', 'd') is None: time.sleep(0.05)")
    assert not list(host.cache.glob("*outage*"))


@full_only
def test_a_copy_outwaits_a_pause_that_a_call_would_not(machine, proxy):
    def slow_writes(exchange):
        proxy.ended.wait(1.5 if exchange.command == "PUT" else 0)
        exchange.forward()

    proxy.behaviour = slow_writes
    host = machine(through=proxy, **HASTY)
    host.get("a", "first")
    assert "no answer in 1 s" in host.faults()
    assert host.json("push")["failed"] == 0
    assert machine().get("a", "second") == "first"


def test_a_remote_that_comes_back_is_used_again(machine, proxy):
    machine().get("a", "remote")
    proxy.behaviour = TROUBLES["403"]
    host = machine(through=proxy)
    process = host.start_python("while kk.find('tool-1', 'a') is None: time.sleep(0.05)")
    wait_until(host.faults)
    proxy.behaviour = Exchange.forward
    host.finish(process)


def test_a_dead_remote_does_not_hide_the_next(machine, proxy, folder):
    machine().get("a", "remote")
    proxy.behaviour = TROUBLES["503"]
    host = machine(KERNKEEP_REMOTE=f"{proxy.endpoint}/mirror,s3://{folder}")
    assert host.get("a", "its own") == "remote"


@pytest.mark.parametrize("seed", range(12 if FULL else 2))
def test_every_call_is_right_whatever_befalls_its_requests(machine, proxy, seed):
    machine().python("for i in range(10): get(str(i))")
    chance = random.Random(seed)
    passing = [TROUBLES[name] for name in ("drop", "truncate", "500", "503")]
    passing += [Exchange.lose_answer, lambda exchange: exchange.refuse(403, "AccessDenied")]
    passing += [lambda exchange: (proxy.ended.wait(0.2), exchange.forward())]

    def at_random(exchange):
        (chance.choice(passing) if chance.random() < 0.25 else Exchange.forward)(exchange)

    proxy.behaviour = at_random
    # A second machine may have to wait out a lease.
    hosts = [machine(through=proxy, **HASTY) for _ in range(2 if FULL else 1)]
    for host, process in [(host, host.start_python(TWENTY)) for host in hosts]:
        host.finish(process)
    reader = machine(writes=False)
    reader.python("assert all(kk.find('tool-1', str(i)) in (None, b'%d' % i) for i in range(20))")
    assert len(reader.events("hit")) >= 10
    assert not reader.faults()


@pytest.mark.parametrize("trouble", ["503", "drop", "lost answer"])
def test_a_request_that_fails_once_is_repeated(machine, proxy, trouble):
    fail = TROUBLES.get(trouble, Exchange.lose_answer)
    proxy.behaviour = lambda exchange: (fail if len(proxy.requests) % 2 else Exchange.forward)(
        exchange
    )
    writer = machine(through=proxy)
    writer.get("a", "first")
    assert not writer.faults()
    assert not writer.events("wait")
    assert machine(through=proxy).get("a", "second") == "first"


def test_credentials_that_may_only_read_cost_one_refused_write(machine, proxy):
    machine().get("last", "remote")
    host = machine(through=proxy, **READER)
    assert host.python(TWENTY + "; say(get('last'))") == "b'remote'"
    assert proxy.methods().count("PUT") == 1
    assert "cannot be written: it answered 403 AccessDenied" in host.faults()


def test_a_bucket_that_may_not_be_listed_still_serves(machine, proxy):
    def hide_what_is_missing(exchange):
        status, *rest = exchange.ask_server()
        exchange.refuse(403, "AccessDenied") if status == 404 else exchange.reply(status, *rest)

    proxy.behaviour = hide_what_is_missing
    writer = machine(through=proxy)
    writer.get("a", "first")
    assert "s3:ListBucket" in writer.faults()
    assert machine(through=proxy).python("say(get('b'), get('a'))") == "b'b' b'first'"


def test_a_server_that_refuses_conditions_is_written_without_them(machine, proxy):
    def plain_writes_only(exchange):
        if "If-Match" in exchange.headers or "If-None-Match" in exchange.headers:
            exchange.refuse(501, "NotImplemented")
        else:
            exchange.forward()

    proxy.behaviour = plain_writes_only
    machine(through=proxy).get("a", "first")
    assert machine().get("a", "second") == "first"
    assert "does not honour conditional writes" in machine(through=proxy).kk("doctor")


def test_the_region_that_the_server_names_is_taken(machine, proxy):
    def elsewhere(exchange):
        if "/eu-north-1/s3/" in exchange.headers["Authorization"]:
            exchange.forward()
        else:
            exchange.refuse(301, "PermanentRedirect", {"x-amz-bucket-region": "eu-north-1"})

    machine().get("a", "first")
    proxy.behaviour = elsewhere
    assert machine(through=proxy).get("a", "second") == "first"

"""A remote that never gives a sound answer costs a process one fault."""

import socket
from types import SimpleNamespace

import pytest
import servers
from test_faults import HASTY, TROUBLES, TWENTY


@pytest.fixture
def s3(starting_s3):
    """These tests write nothing, so they run while the server warms up."""
    return starting_s3


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_dead_remote_costs_a_process_one_request_and_one_warning(machine, proxy, trouble):
    proxy.behaviour = TROUBLES[trouble]
    host = machine(through=proxy, **HASTY)
    host.python(TWENTY)
    asked = [path for _, path, _ in proxy.requests if not path.endswith("/probe")]
    assert len(set(asked)) == 1
    assert len(asked) <= 4
    assert len(host.events("fault")) == 1
    (warning,) = host.errors.splitlines()
    assert f"{host.env['KERNKEEP_REMOTE']} cannot be read" in warning


def test_a_remote_where_nothing_listens_is_one_fault(machine):
    with socket.socket() as unheard:
        unheard.bind((servers.LOOPBACK, 0))
        endpoint = f"http://{servers.LOOPBACK}:{unheard.getsockname()[1]}"
        host = machine(through=SimpleNamespace(endpoint=endpoint))
        host.python(TWENTY)
    assert len(host.events("fault")) == 1
    assert "connect" in host.faults()

"""A web server as a mirror, and as a store that ignores conditions. Both with TLS."""

from types import SimpleNamespace

import pytest
import servers


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nginx")
    certificate = servers.make_certificate(folder, "mirror")
    with servers.nginx(folder, certificate) as endpoint:
        yield SimpleNamespace(endpoint=endpoint, folder=folder, certificate=certificate)


def copy_to(root, s3, folder):
    for path in s3.paths(folder):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(s3.get(path))


def test_a_mirror_is_read_and_never_written(machine, manifest, web, s3, folder):
    kernels = manifest(2)
    machine().kk("precompile", kernels)
    copy_to(web.folder / "root", s3, folder)
    host = machine(KERNKEEP_REMOTE=f"{web.endpoint}/{folder}/", SSL_CERT_FILE=web.certificate)
    host.kk("precompile", manifest(3))
    assert [hit["tier"] for hit in host.events("hit")] == ["remote"] * 2
    assert not host.faults()
    assert "is a mirror" in host.refusal("push")
    assert "cannot be listed" in host.refusal("pull")
    asked = [
        line for line in (web.folder / "access.log").read_text().splitlines() if folder in line
    ]
    assert all('"GET ' in line for line in asked)


def test_a_certificate_is_verified(machine, s3, folder, tmp_path, web):
    machine().get("a", "mirrored")
    copy_to(web.folder / "root", s3, folder)
    unknown = machine(KERNKEEP_REMOTE=f"{web.endpoint}/{folder}")
    assert unknown.get("a", "its own") == "its own"
    assert "certificate" in unknown.faults()

    certificate = servers.make_certificate(tmp_path, "other", host="DNS:other.invalid")
    copy_to(tmp_path / "root", s3, folder)
    with servers.nginx(tmp_path, certificate) as endpoint:
        misnamed = machine(KERNKEEP_REMOTE=f"{endpoint}/{folder}", SSL_CERT_FILE=certificate)
        assert misnamed.get("a", "its own") == "its own"
    assert "certificate" in misnamed.faults()


def test_a_mirror_gets_no_credentials(machine, proxy):
    machine(KERNKEEP_REMOTE=f"{proxy.endpoint}/public", AWS_SESSION_TOKEN="token").get("a", "a")
    ((_, _, headers),) = proxy.requests
    assert set(headers) == {"Host", "User-Agent", "Accept"}


def test_ignored_conditions_cost_only_compiles_and_doctor_finds_them(machine, web):
    settings = {"KERNKEEP_REMOTE": "s3://dav/kernels", "AWS_CA_BUNDLE": web.certificate}
    hosts = [machine(through=web, **settings) for _ in range(4)]
    code = "assert all(get(str(i)) == str(i).encode() for i in range(5))"
    for host, process in [(host, host.start_python(code)) for host in hosts]:
        host.finish(process)
    late = machine(through=web, KERNKEEP_NO_COMPILE=1, **settings)
    late.python(code)
    assert not any(host.faults() for host in [*hosts, late])
    (warning,) = (
        each
        for each in late.json("doctor")["checks"]
        if each["check"] == "remote" and each["status"] != "ok"
    )
    assert "does not honour conditional writes" in warning["detail"]
    assert "and honours conditional writes" in machine().kk("doctor")

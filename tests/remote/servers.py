"""SeaweedFS, nginx and a proxy that misbehaves, all on loopback. The benchmark uses them too."""

import contextlib
import hashlib
import hmac
import http.client
import http.server
import json
import re
import socket
import subprocess
import threading
import time
from pathlib import Path
from urllib.parse import quote

LOOPBACK = "127.0.0.1"
WRITER = {"AWS_ACCESS_KEY_ID": "writer", "AWS_SECRET_ACCESS_KEY": "the/writers+secret"}
READER = {"AWS_ACCESS_KEY_ID": "reader", "AWS_SECRET_ACCESS_KEY": "the-readers-secret"}


def installed(name):
    script = Path(__file__).with_name("install")
    return subprocess.run([script, name], stdout=subprocess.PIPE, text=True, check=True).stdout[:-1]


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "it did not happen in time"
        time.sleep(0.05)
    return result


class S3:
    """A client of the tests' own, which may write anything anywhere."""

    def __init__(self, port):
        self.port = port
        self.endpoint = f"http://{LOOPBACK}:{port}"

    def request(self, method, path, body=b"", query=""):
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        digest = hashlib.sha256(body).hexdigest()
        headers = {
            "host": f"{LOOPBACK}:{self.port}",
            "x-amz-content-sha256": digest,
            "x-amz-date": now,
        }
        path, names = quote("/" + path), ";".join(headers)
        lines = [method, path, query, *(f"{k}:{v}" for k, v in headers.items()), "", names, digest]
        scope = f"{now[:8]}/us-east-1/s3/aws4_request"
        signed = hashlib.sha256("\n".join(lines).encode()).hexdigest()
        key = b"AWS4" + WRITER["AWS_SECRET_ACCESS_KEY"].encode()
        for part in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{signed}"]:
            key = hmac.digest(key, part.encode(), "sha256")
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential=writer/{scope}, SignedHeaders={names}, "
            f"Signature={key.hex()}"
        )
        with contextlib.closing(
            http.client.HTTPConnection(LOOPBACK, self.port, timeout=60)
        ) as link:
            link.request(method, path + (query and "?" + query), body, headers)
            reply = link.getresponse()
            data = reply.read()
        if reply.status != 200:
            raise OSError(f"{method} {path}: {reply.status} {data!r}")
        return data

    def get(self, path):
        return self.request("GET", path)

    def put(self, path, data=b""):
        self.request("PUT", path, data)

    def wait_until_writable(self):
        """SeaweedFS 4.18 takes one write, and then stalls the rest until it is 15 seconds old."""

        def takes_two_writes():
            with contextlib.suppress(OSError):
                for _ in range(2):
                    self.put("tests/ready", b"ready")
                return True

        wait_until(takes_two_writes)

    def paths(self, folder):
        bucket, prefix = folder.split("/", 1)
        xml = self.request(
            "GET", bucket, query=f"list-type=2&prefix={quote(prefix + '/', safe='')}"
        )
        return [f"{bucket}/{key}" for key in re.findall("<Key>(.*?)</Key>", xml.decode())]


@contextlib.contextmanager
def running(words, folder, **env):
    with open(folder / "server.log", "wb") as log:
        process = subprocess.Popen(
            words, cwd=folder, env={"HOME": str(folder)} | env, stdout=log, stderr=log
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def seaweedfs(folder):
    """With one bucket, `tests`. Anyone may read below `public`, and also write below `open`."""

    def identity(keys, *actions):
        name, secret = keys.values()
        credentials = [{"accessKey": name, "secretKey": secret}]
        return {"name": name, "credentials": credentials, "actions": actions}

    identities = [
        identity(WRITER, "Admin", "Read", "List", "Write"),
        identity(READER, "Read", "List"),
        {
            "name": "anonymous",
            "actions": ["Read:tests/public/*", "Read:tests/open/*", "Write:tests/open/*"],
        },
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    parts = ("s3", "master", "volume", "filer")
    options = [f"-{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = free_ports(len(options))
    words = [
        installed("seaweedfs"),
        "server",
        f"-ip={LOOPBACK}",
        f"-ip.bind={LOOPBACK}",
        "-master.telemetry=false",
        "-dir=.",
        "-master.volumeSizeLimitMB=1024",
        "-volume.minFreeSpace=100MiB",
        "-filer.localSocket=filer.sock",
        "-s3",
        "-s3.config=s3.json",
        "-s3.localSocket=s3.sock",
        "-s3.port.iceberg=0",
        *(f"{option}={port}" for option, port in zip(options, ports, strict=True)),
    ]
    s3 = S3(ports[0])

    def has_made_bucket():
        assert process.poll() is None, (folder / "server.log").read_text()
        with contextlib.suppress(OSError):
            s3.put("tests")
            return True

    try:
        with running(words, folder, WEED_MASTER_VOLUME_GROWTH_COPY_1="1") as process:
            wait_until(has_made_bucket)
            yield s3
    finally:
        for port in ports:
            for left_behind in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                left_behind.unlink()


def make_certificate(folder, name, host=f"IP:{LOOPBACK}"):
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
        f" -subj /CN={name} -addext subjectAltName={host} -keyout {name}.key -out {name}.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / f"{name}.pem"


@contextlib.contextmanager
def nginx(folder, certificate):
    """Serves `folder/root` with TLS. Below /dav it takes writes, and ignores their conditions."""
    (port,) = free_ports(1)
    (folder / "root").mkdir(exist_ok=True)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log access.log;
            {"".join(f"{kind}_temp_path {kind};" for kind in kinds)}
            server {{
                listen {LOOPBACK}:{port} ssl;
                ssl_certificate {certificate};
                ssl_certificate_key {certificate.with_suffix(".key")};
                root root;
                location /dav {{ dav_methods PUT; create_full_put_path on; }}
            }}
        }}""")

    def is_up():
        assert process.poll() is None, (folder / "server.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, port)) == 0

    words = [installed("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with running(words, folder) as process:
        wait_until(is_up)
        yield f"https://{LOOPBACK}:{port}"


class Exchange(http.server.BaseHTTPRequestHandler):
    """One request to the proxy, and the ways of answering it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, dict(self.headers)))
        try:
            self.server.behaviour(self)
        except OSError:
            self.drop()

    do_PUT = do_HEAD = do_GET

    def log_message(self, *_):
        pass

    def ask_server(self):
        link = http.client.HTTPConnection(LOOPBACK, self.server.upstream, timeout=60)
        with contextlib.closing(link):
            link.request(self.command, self.path, self.body or None, dict(self.headers))
            reply = link.getresponse()
            return reply.status, reply.read(), dict(reply.headers)

    def reply(self, status, body=b"", headers=None, length=None):
        self.send_response_only(status)
        for name, value in (headers or {}).items():
            if name.lower() not in ("content-length", "transfer-encoding"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body) if length is None else length))
        self.end_headers()
        self.wfile.write(body)

    def forward(self):
        self.reply(*self.ask_server())

    def refuse(self, status, code, headers=None):
        """As S3 does, it repeats the request."""
        xml = f"<Error><Code>{code}</Code><Message>{self.headers}</Message></Error>"
        self.reply(status, xml.encode(), headers)

    def drop(self):
        self.close_connection = True

    def lose_answer(self):
        self.ask_server()
        self.drop()

    def hang(self):
        self.server.ended.wait()
        self.drop()

    def truncate(self):
        status, body, headers = self.ask_server()
        self.reply(status, body[: len(body) // 2], headers, length=len(body) + 1)
        self.drop()

    def trickle(self):
        self.reply(200, length=1 << 20)
        while not self.server.ended.wait(0.1):
            self.wfile.write(b"x")
        self.drop()

    def flood(self, start=b""):
        self.reply(200, start, length=1 << 40)
        while not self.server.ended.is_set():
            self.wfile.write(bytes(1 << 16))
            self.server.flooded += 1 << 16
        self.drop()


class Proxy(http.server.ThreadingHTTPServer):
    """Gives each request to `behaviour`, which by default passes it on."""

    request_queue_size = 256

    def __init__(self, upstream):
        super().__init__((LOOPBACK, 0), Exchange)
        self.upstream = upstream
        self.endpoint = f"http://{LOOPBACK}:{self.server_port}"
        self.behaviour = Exchange.forward
        self.requests = []
        self.flooded = 0
        self.ended = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def methods(self):
        return [method for method, *_ in self.requests]

    def handle_error(self, *_):
        pass  # A client that hangs up.

    def server_close(self):
        self.ended.set()
        self.shutdown()
        super().server_close()

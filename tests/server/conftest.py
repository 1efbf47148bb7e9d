"""Real server processes, each on a loopback port of its own."""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys

import httpx
import jsonschema
import pytest
from prometheus_client.parser import text_string_to_metric_families

from processes import wait_until

PATIENCE = 120


class Server:
    def __init__(self, process, headers):
        self.process = process
        line = process.stderr.readline()
        found = re.match(r"listening on (http://127\.0\.0\.1:(\d+)) ", line)
        assert found, line
        self.url, self.port = found[1], int(found[2])
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False, headers=headers)
        self.openapi = self.http.get("/openapi.json").json()

    def errors_by_schema(self, content, value):
        schema = content["content"]["application/json"]["schema"] | {"components": self.openapi["components"]}
        return [error.message for error in jsonschema.Draft202012Validator(schema).iter_errors(value)]

    def post(self, path, body, **more):
        """Every exchange is also held against the server's own OpenAPI document."""
        reply = self.http.post(path, content=json.dumps(body), **more)
        operation = self.openapi["paths"][path]["post"]
        assert not self.errors_by_schema(operation["responses"][str(reply.status_code)], reply.json())
        if reply.status_code == 200:
            assert not self.errors_by_schema(operation["requestBody"], body)
        return reply

    def run_code(self, code, **fields):
        reply = self.post("/run_code", {"code": code, **fields})
        assert reply.status_code == 200, reply.text
        return reply.json()

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE)

    def begin(self, path, body):
        """A connection whose request is sent, and whose answer is not yet read."""
        data, connection = json.dumps(body).encode(), self.connect()
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {len(data)}"
        connection.sendall(f"{head}\r\n\r\n".encode() + data)
        return connection

    @staticmethod
    def finish(connection):
        with connection, connection.makefile("rb") as stream:
            head, _, body = stream.read().partition(b"\r\n\r\n")
        return int(head.split()[1]), json.loads(body)

    def wait_for(self, **load):
        wait_until(lambda: load.items() <= self.http.get("/health").json().items(), PATIENCE)

    def samples(self):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        return [sample for family in families for sample in family.samples]

    def metric(self, name, **labels):
        return sum(s.value for s in self.samples() if s.name == name and labels.items() <= s.labels.items())


@contextlib.contextmanager
def _serving(*flags, token=None, before="pass"):
    """`before` is code for the server's process to run first."""
    start = f"{before}; from halubox.cli import main; main()"
    command = [sys.executable, "-c", start, "serve", "--host=127.0.0.1", "--port=0", *map(str, flags)]
    env = os.environ | {"HALUBOX_TOKEN": token or ""}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
        try:
            server = Server(process, {"Authorization": f"Bearer {token}"} if token else {})
            with contextlib.closing(server.http):
                yield server
            process.terminate()
            assert (process.communicate(timeout=PATIENCE)[1], process.returncode) == ("", 0)
        finally:
            process.kill()


@pytest.fixture(scope="session")
def serving(cache_folder):
    return _serving


@pytest.fixture(scope="session")
def server(serving):
    with serving("--workers", 2, "--queue-wait", PATIENCE) as started:
        yield started


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")

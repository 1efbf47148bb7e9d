import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Scripted(ThreadingHTTPServer):
    """`script` takes a request's body, and gives a text, a list of choices, or a status and a document."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.flags = ["--model", "tiny", "--base-url", self.url]
        self.requests, self.keys, self.paths = [], set(), set()
        self.script = lambda body: "pass"
        self.released = threading.Event()

    def handle_error(self, request, address):
        """A client that was killed has closed its end."""

    def prompts(self):
        return [body["messages"][-1]["content"] for body in self.requests]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.keys.add(self.headers["Authorization"])
        self.server.paths.add(self.path)
        answer = self.server.script(body)
        if isinstance(answer, str):
            text = {"message": {"content": answer}} if "messages" in body else {"text": answer}
            answer = [text | {"finish_reason": "stop"}] * body.get("n", 1)
        if isinstance(answer, list):
            answer = (
                200,
                {"choices": answer, "usage": {"prompt_tokens": 10, "completion_tokens": len(answer)}},
            )
        data = answer[1] if isinstance(answer[1], bytes) else json.dumps(answer[1]).encode()
        self.send_response(answer[0])
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    pytest.importorskip("openai", reason="the openai package is not installed")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    with Scripted() as scripted:
        threading.Thread(target=scripted.serve_forever, args=(0.01,), daemon=True).start()
        yield scripted
        scripted.released.set()
        scripted.shutdown()


@pytest.fixture
def kill_part_way(server):
    """Runs a command, one request at a time, and kills it while it waits for the answer after `answers`."""

    def run(arguments, answers):
        script, reached = server.script, threading.Event()

        def stalling(body):
            if len(server.requests) > answers:
                reached.set()
                server.released.wait(120)
            return script(body)

        server.script = stalling
        command = [sys.executable, "-m", "halubox", *map(str, arguments), "--concurrency", "1"]
        with subprocess.Popen(command) as process:
            stalled = reached.wait(120)
            process.kill()
        assert stalled
        server.script = script
        server.requests.clear()

    return run

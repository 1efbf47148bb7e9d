"""NeMo-Skills' routes, and the sessions behind them."""

import asyncio
import contextlib
import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from processes import wait_until


def execute(server, code, session=None, **fields):
    headers = {"X-Session-ID": session} if session else {}
    return server.http.post(
        "/execute", json={"generated_code": code, "timeout": 60, **fields}, headers=headers
    )


@pytest.fixture
def cell(server):
    """Runs code in a session of the test's own."""
    name = str(uuid.uuid4())
    yield lambda code, **fields: execute(server, code, name, **fields).json()
    assert server.http.delete(f"/sessions/{name}").status_code == 200


def test_a_session_keeps_its_own_variables_and_files(server, cell):
    first = {"process_status": "completed", "stdout": "1\n", "stderr": "", "new_session_created": True}
    assert cell("\n    a = 1\n    open('f', 'w').close()\n    a\n    ") == first
    assert cell("a") == first | {"new_session_created": False}
    for code, error in (("a", "NameError"), ("open('f')", "FileNotFoundError")):
        assert execute(server, code, "other/1").json()["stderr"].startswith(error)
    assert [server.http.delete("/sessions/other/1").status_code for _ in "12"] == [200, 404]


def test_an_error_shows_its_traceback_and_keeps_the_session(cell):
    failed = cell("a = 1\n1 / 0")
    assert (failed["process_status"], failed["stderr"]) == ("error", "ZeroDivisionError: division by zero\n")
    assert failed["stdout"].startswith("Traceback") and "1 / 0" in failed["stdout"]
    assert cell("1 / 0", traceback_verbosity="Minimal")["stdout"] == failed["stderr"]
    assert "IndentationError" in cell("a = 2\n b = 3")["stdout"]
    cut = cell("print('x' * 50); b", max_output_characters=40)
    assert (cut["stdout"], cut["stderr"][:9], cut["new_session_created"]) == (
        "x" * 40 + "<output cut>",
        "NameError",
        False,
    )


def test_the_client_is_told_to_replay_when_the_variables_are_gone(cell):
    cell("a = 1")
    slow = cell("import time; print('so far'); time.sleep(20)", timeout=1)
    assert list(slow.values())[:3] == ["timeout", "so far\n", "Execution timed out after 1 seconds\n"]
    assert [cell("a")["new_session_created"] for _ in "12"] == [True, False]
    assert "sandbox: memory_limit" in cell("x = b'x' * (1500 << 20)")["stderr"]
    assert cell("pass")["new_session_created"]


@pytest.mark.parametrize(
    ("language", "code", "status", "stdout", "stderr"),
    [
        ("python", "print(input('say '))", "completed", "say 1\n", ""),
        ("python3", "1 / 0", "error", "", "ZeroDivisionError"),
        ("pypy3", "def (", "error", "", "SyntaxError"),
        ("shell", 'read x; python -c "print($x + 1)"; yes | head -1', "completed", "2\ny\n", ""),
        ("shell", "echo 'open", "error", "", "line 1: unexpected EOF"),
        ("shell", "sleep 20", "timeout", "", "timed out"),
    ],
)
def test_other_languages_keep_nothing(server, language, code, status, stdout, stderr):
    found = execute(
        server, code, language=language, std_input="1\n", timeout=2 if status == "timeout" else 60
    ).json()
    assert (list(found), found["process_status"], found["stdout"]) == (
        ["process_status", "stdout", "stderr"],
        status,
        stdout,
    )
    assert stderr in found["stderr"] and bool(stderr) == bool(found["stderr"])


def test_a_refusal_reads_as_a_result(server):
    for reply, status, words in (
        (execute(server, "1"), 400, "X-Session-ID"),
        (execute(server, "1", language="lean4"), 422, "unknown language"),
        (execute(server, None, "a"), 422, "generated_code"),
        (execute(server, "1", "a", timeout=1000), 422, "--max-time"),
        (server.http.post("/execute", content="{"), 400, "not JSON"),
    ):
        assert (reply.status_code, reply.json()["process_status"]) == (status, "error")
        assert words in reply.json()["stderr"]


def test_sessions_hold_no_worker_are_capped_and_expire(serving):
    with serving("--workers", 1, "--max-sessions", 2, "--session-idle", 6) as server:
        assert [execute(server, "x = 1", name).status_code for name in "ab"] == [200, 200]
        full = execute(server, "1", "c")
        assert (full.status_code, "--max-sessions" in full.json()["stderr"]) == (429, True)
        assert execute(server, "import time; time.sleep(7); x", "b").json()["stdout"] == "1\n"
        assert server.metric("halubox_sessions") == 1
        assert server.run_code("print(1)")["status"] == "Success"
        assert execute(server, "x", "a").json()["new_session_created"]


def test_a_client_that_leaves_frees_its_session(server):
    body = json.dumps({"generated_code": "import time; time.sleep(100)", "timeout": 100})
    head = f"POST /execute HTTP/1.1\r\nHost: localhost\r\nX-Session-ID: left\r\nContent-Length: {len(body)}"
    execute(server, "open('kept', 'w').close()", "left")
    with server.connect() as connection:
        connection.sendall(f"{head}\r\n\r\n{body}".encode())
        server.wait_for(running=1)
    assert execute(server, "open('kept').read()", "left", timeout=20).json()["process_status"] == "completed"
    server.http.delete("/sessions/left")


def test_a_request_that_waits_for_its_session_holds_no_worker(server):
    with ThreadPoolExecutor() as threads:
        waiting = [threads.submit(execute, server, "import time; time.sleep(30)", "one/") for _ in range(3)]
        server.wait_for(running=1, queued=2)
        assert server.http.delete("/sessions/one/").status_code == 200
        assert [one.result().status_code for one in waiting] == [422] * 3


def test_killing_the_server_leaves_no_process(serving):
    def is_alive(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    with contextlib.suppress(AssertionError), serving("--workers", 6) as server:  # It does not exit with 0.
        execute(server, "import subprocess; subprocess.Popen(['sleep', '60'])", "a")
        sleepers = [{"language_id": 46, "source_code": "sleep 60", "wall_time_limit": 60}] * 6
        server.http.post("/submissions/batch", json={"submissions": sleepers})

        def all_started():
            found = psutil.Process(server.process.pid).children(recursive=True)
            with contextlib.suppress(psutil.NoSuchProcess):
                return [one.name() for one in found].count("sleep") > 4 and found

        children = wait_until(all_started, 100)
        server.process.kill()
    wait_until(lambda: not any(map(is_alive, children)))


def test_nemo_skills_own_client(server):
    module = pytest.importorskip("nemo_skills.code_execution.sandbox")

    async def main():
        client = module.get_sandbox(host="127.0.0.1", port=str(server.port))
        _, session = await client.execute_code("a = 41")
        slow, _ = await client.execute_code("import time; time.sleep(20)", timeout=1, session_id=session)
        replayed, _ = await client.execute_code("a + 1", session_id=session)
        await client.delete_session(str(session))
        await client.close()
        return slow["process_status"], replayed

    assert asyncio.run(main()) == ("timeout", {"process_status": "completed", "stdout": "42\n", "stderr": ""})

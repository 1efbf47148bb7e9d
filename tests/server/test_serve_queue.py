"""Overload, clients that leave, and shutting down."""

import subprocess
import sys
import time

import psutil
import pytest

from command_line import CHECKOUT
from processes import is_alive, named, wait_until

PATIENCE = 120
SLEEPER = {"code": "import os; os.system('exec sleep 120')", "run_timeout": 120}
JOB = {"language": "python", "source": "print(1)", "tests": [{"output": "1"}]}


@pytest.fixture(scope="module")
def narrow(serving):
    with serving("--workers", 1, "--queue", 1, "--queue-wait", 0.2) as server:
        yield server


@pytest.fixture
def blocker(narrow):
    narrow.wait_for(running=0, queued=0)
    with narrow.begin("/run_code", SLEEPER) as connection:
        narrow.wait_for(running=1)
        yield connection


def test_a_full_queue_is_answered_as_each_client_retries(narrow, blocker):
    with narrow.begin("/v1/run", JOB):
        narrow.wait_for(queued=1)
        assert narrow.metric("halubox_queued") == 1
        for path, body, status in (("/run_code", {"code": ""}, 504), ("/v1/run", JOB, 429)):
            reply = narrow.post(path, body)
            assert (reply.status_code, reply.headers["Retry-After"]) == (status, "1")
            assert "full" in reply.json()["detail"]


def test_a_long_wait_ends_in_504(narrow, blocker):
    reply = narrow.post("/run_code", {"code": ""})
    assert (reply.status_code, "within 0.2 s" in reply.json()["detail"]) == (504, True)
    narrow.wait_for(running=1, queued=0)


def test_waiting_is_not_run_time_and_a_client_that_leaves_frees_its_worker(narrow, blocker):
    waiting = narrow.begin("/v1/run", JOB | {"limits": {"wall": 1}})
    narrow.wait_for(queued=1)
    time.sleep(1.1)
    family = psutil.Process(narrow.process.pid).children(recursive=True)
    blocker.close()
    status, result = narrow.finish(waiting)
    assert (status, result["verdict"]) == (200, "passed")
    wait_until(lambda: not any(map(is_alive, family)), PATIENCE)


def test_a_client_that_leaves_the_queue_frees_its_place(narrow, blocker):
    left = narrow.metric("halubox_requests_total", route="/v1/run", status="499")
    with narrow.begin("/v1/run", JOB):
        narrow.wait_for(queued=1)
    narrow.wait_for(running=1, queued=0)
    assert narrow.metric("halubox_requests_total", route="/v1/run", status="499") == left + 1


def test_sigterm_finishes_what_runs_and_what_waits(serving):
    with serving("--workers", 1, "--drain", PATIENCE) as server:
        process = psutil.Process(server.process.pid)
        running = server.begin("/run_code", SLEEPER)
        (sleep,) = wait_until(lambda: named(process.children(recursive=True), "sleep"), PATIENCE)
        waiting = server.begin("/v1/run", JOB)
        server.wait_for(queued=1)
        family = process.children(recursive=True)
        server.process.terminate()
        wait_until(lambda: all(one.status != "LISTEN" for one in process.net_connections()), PATIENCE)
        sleep.kill()  # the program now runs to its end
        assert server.finish(running)[1]["status"] == "Success"
        assert server.finish(waiting)[1]["verdict"] == "passed"
        assert server.process.wait(PATIENCE) == 0
        wait_until(lambda: not any(map(is_alive, family)), PATIENCE)


def test_what_outlasts_the_drain_is_told_to_retry(serving):
    with serving("--workers", 1, "--drain", 0.2) as server:
        running = server.begin("/run_code", SLEEPER)
        server.wait_for(running=1)
        waiting = server.begin("/v1/run", JOB)
        server.wait_for(queued=1)
        server.process.terminate()
        assert (server.finish(running)[0], server.finish(waiting)[0]) == (504, 503)
        assert server.process.wait(PATIENCE) == 0


def test_64_clients_each_get_their_own_answers():
    command = [sys.executable, CHECKOUT / "bench/serve_load.py", "--requests", "64", "--target", "0"]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert finished.stdout.count("0 wrong, 0 lost") == 3

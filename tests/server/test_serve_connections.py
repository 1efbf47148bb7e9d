"""Clients that say nothing, read nothing, or come in crowds."""

import contextlib

import psutil

from processes import wait_until

IMPATIENT = "import halubox.server.connections as c; c.SILENT_SECONDS = c.UNREAD_SECONDS = 0.5"
FEW_DESCRIPTORS = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (400, 400))"


def is_closed(connection):
    try:
        while connection.recv(1 << 20):
            pass
    except ConnectionResetError:
        pass
    return True


def test_silent_and_unread_connections_are_closed(serving):
    with serving("--workers", 1, before=IMPATIENT) as server:
        for sent in (b"", b"POST /run_code HTT"):
            with server.connect() as connection:
                connection.sendall(sent)
                assert is_closed(connection)
        job = {"language": "python", "source": "print('x' * 15_000_000)", "tests": [{"input": ""}]}
        with server.begin("/v1/run", job) as unread:
            assert unread.recv(12) == b"HTTP/1.1 200"
            port = unread.getsockname()[1]

            def held():
                sockets = psutil.Process(server.process.pid).net_connections()
                return any(one.raddr and one.raddr.port == port for one in sockets)

            wait_until(lambda: not held(), 60)


def test_a_crowd_leaves_the_engine_its_descriptors(serving):
    with serving("--workers", 1, before=FEW_DESCRIPTORS) as server, contextlib.ExitStack() as crowd:
        for _ in range(500):
            crowd.enter_context(server.connect())
        reply = server.finish(server.begin("/run_code", {"code": "print(1)"}))
        assert (reply[0], reply[1]["status"]) == (200, "Success")


def test_a_request_of_huge_integers_is_answered(server):
    number = "7" * 200_000
    tests = ",".join([f'{{"call": "f", "args": [], "returns": {number}}}'] * 10)
    body = f'{{"language": "python", "source": "def f(): return 1", "tests": [{tests}]}}'
    reply = server.http.post("/v1/run", content=body)
    assert reply.status_code == 422 or reply.json()["verdict"] == "wrong_answer"

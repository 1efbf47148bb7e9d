"""The operator's side: who may call, the caps, and refusing to start."""

import base64
import subprocess
import sys
import urllib.error
import urllib.request

import pytest
import sandbox_fusion

from command_line import sandbox
from halubox.model.errors import InputError
from halubox.server.address import check_exposure, resolve

TOKEN = "s3cret-token"
JOB = {"language": "python", "source": "print(1)", "tests": [{"output": "1"}]}
CAPS = {"time": 1, "wall": 3, "memory": 48, "stack": 8, "output": 1, "disk": 0.5, "processes": 8}
CAPS["compile_time"] = 10


@pytest.fixture(scope="module")
def strict(serving):
    caps = [f"--max-{key.replace('_', '-')}={cap}" for key, cap in CAPS.items()]
    with serving("--workers", 1, "--max-body", 1, "--max-tests", 8, *caps, token=TOKEN) as server:
        yield server


@pytest.mark.parametrize(
    "offer", ["", "Bearer", "Bearer wrong", f"Bearer {TOKEN}x", TOKEN, "Basic ?", b"Basic \xff"]
)
def test_a_wrong_token_is_refused(strict, offer):
    reply = strict.post("/v1/run", JOB, headers={"Authorization": offer})
    assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_only_the_probes_need_no_token(strict):
    paths = strict.openapi["paths"]
    answered = [
        path for path in paths if strict.http.get(path, headers={"Authorization": ""}).status_code != 401
    ]
    assert answered == ["/v1/ping", "/health"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_unchanged_client_sends_the_token_in_its_url(strict):
    request = sandbox_fusion.RunCodeRequest(code="print(1)", language="python", run_timeout=1)
    endpoint = strict.url.replace("//", f"//any:{TOKEN}@")
    assert sandbox_fusion.run_code(request, endpoint=endpoint, max_attempts=1).run_result.stdout == "1\n"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://page.invalid"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "rebound.invalid:8080"}, 403),
        ({"Host": "127.0.0.1.rebound.invalid"}, 403),
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
    ],
)
def test_web_pages_are_refused_where_there_is_no_token(server, strict, headers, status):
    assert server.post("/v1/run", JOB, headers=headers).status_code == status
    assert strict.post("/v1/run", JOB, headers=headers).status_code == 200


@pytest.mark.parametrize("key", CAPS)
def test_each_limit_is_capped(strict, key):
    assert strict.post("/v1/run", JOB | {"limits": {key: CAPS[key]}}).json()["verdict"] == "passed"
    reply = strict.post("/v1/run", JOB | {"limits": {key: CAPS[key] + 1}})
    assert (reply.status_code, reply.json()["detail"].split()[0]) == (422, f"limits.{key}")


def test_defaults_are_lowered_to_the_caps(strict):
    hungry = "x = b'x' * (100 << 20)"
    assert strict.post("/v1/run", JOB | {"source": hungry}).json()["verdict"] == "memory_limit"
    assert strict.run_code(hungry, run_timeout=1)["halubox"]["verdict"] == "memory_limit"
    assert strict.run_code("print(1)")["status"] == "Success"


def test_whole_outputs_share_a_budget(strict):
    job = JOB | {"source": "print('x' * 600_000)"}
    verdicts = [
        strict.post("/v1/run", job | {"tests": [{"input": ""}] * n}).json()["verdict"] for n in (4, 8)
    ]
    assert verdicts == ["passed", "output_limit"]


def test_files_must_fit_the_disk(strict):
    reply = strict.post("/run_code", {"code": "", "files": {"a": base64.b64encode(bytes(600_000)).decode()}})
    assert (reply.status_code, reply.json()["detail"][:6]) == (422, "files:")


def test_a_large_body_is_refused_however_it_is_sent(strict):
    assert strict.post("/run_code", {"code": "#" * (1 << 20)}).status_code == 413
    assert strict.http.post("/v1/run", content=iter([b" " * 65536] * 40)).status_code == 413
    # This client asks for the connection to be closed, and reads nothing until it has sent all.
    request = urllib.request.Request(f"{strict.url}/v1/run", bytes(20 << 20), dict(strict.http.headers))
    request.remove_header("Connection")
    with pytest.raises(urllib.error.HTTPError, match="413"):
        urllib.request.urlopen(request)


def test_a_large_body_is_refused_before_it_is_sent(server):
    with server.connect() as connection:
        connection.sendall(b"POST /v1/run HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 413"


def refusal(finished):
    (line,) = finished.stderr.splitlines()
    return finished.returncode, line


def test_other_addresses_need_a_token_or_the_opt_out():
    for host in ("0.0.0.0", "::", "192.0.2.1"):  # numeric, so nothing is looked up, and nothing is bound
        address = resolve(host, 0)
        check_exposure(address, TOKEN, no_auth=False)
        check_exposure(address, None, no_auth=True)
        with pytest.raises(InputError, match="--no-auth"):
            check_exposure(address, None, no_auth=False)
    # With no workers it could not come to listen, even if the check were broken.
    status, line = refusal(
        sandbox("serve", "--host", "0.0.0.0", "--port", 0, "--workers", 0, HALUBOX_TOKEN="")
    )
    assert (status, "HALUBOX_TOKEN" in line) == (2, True)


@pytest.mark.parametrize(("flag", "named"), [("--token=", "token"), ("--max-memory=lots", "--max-memory")])
def test_a_bad_flag(flag, named):
    status, line = refusal(sandbox("serve", "--port", 0, flag))
    assert (status, named in line) == (2, True)


def test_a_port_in_use(server):
    status, line = refusal(sandbox("serve", "--port", server.port))
    assert (status, "already in use" in line, "--port" in line) == (2, True, True)


@pytest.mark.parametrize(
    ("module", "flags", "status", "remedy"),
    [("uvicorn", [], 2, "extra 'server'"), ("nsjail", ["--isolation", "nsjail"], 3, "nsjail")],
)
def test_something_missing(module, flags, status, remedy):
    code = f"import sys; sys.modules[{module!r}] = None; from halubox.cli import main; main()"
    command = [sys.executable, "-c", code, "serve", "--port", "0", *flags]
    code, line = refusal(subprocess.run(command, capture_output=True, text=True, timeout=300))
    assert (code, remedy in line) == (status, True)

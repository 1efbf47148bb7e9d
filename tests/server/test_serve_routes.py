"""/v1/run, the routes around it, and bad requests."""

import json
import re

import jsonschema
import pytest

from halubox import Job, Limits, Test
from halubox.model.jobs import Compare

JOB = {"language": "python", "source": "print(1)", "tests": [{"output": "1"}]}
MEASURED = ("cpu_time", "wall_time", "memory")


def unmeasured(result):
    return result | {"tests": [test | dict.fromkeys(MEASURED) for test in result["tests"]]}


def test_a_job_gets_the_result_that_it_gets_in_process(server, box):
    job = {
        "id": 7,
        "language": "py",
        "source": "def f(x): return [x][x]",
        "tests": [
            {"call": "f", "args": [0], "returns": 0},
            {"code": "f(1)", "name": "past the end"},
            {"input": 5, "output": ""},
        ],
        "limits": {"memory": "1GiB", "time": 1, "wall": None},
        "compare": "lines",
    }
    result = server.post("/v1/run", job).json()
    assert (result["verdict"], result["passed"]) == ("runtime_error", 2)
    assert unmeasured(result) == unmeasured(next(box.run_many([job])).to_dict())


def test_huge_integers_arrive_whole(server):
    job = {
        "language": "python",
        "source": "def f(): return 10**5000",
        "tests": [{"call": "f", "returns": "N"}],
    }
    body = json.dumps(job).replace('"N"', "1" + "0" * 5000)
    assert server.http.post("/v1/run", content=body).json()["verdict"] == "passed"


def test_a_job_can_tighten_the_syscall_policy(server):
    job = JOB | {"source": "import os; os.mkdir('a')", "limits": {"deny_syscalls": ["mkdir", "mkdirat"]}}
    assert server.post("/v1/run", job).json()["verdict"] == "forbidden_syscall"


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("/v1/run", [], "job"),
        ("/v1/run", {"language": "python", "tests": []}, "source"),
        ("/v1/run", JOB | {"language": "cobol"}, "language"),
        ("/v1/run", JOB | {"tests": [{"input": [1]}]}, "input"),
        ("/v1/run", JOB | {"tests": [{"input": ""}] * 5001}, "tests has 5,001"),
        ("/v1/run", JOB | {"checker": {"language": "cobol", "source": "x"}}, "checker.language"),
        ("/v1/run", JOB | {"limits": [1]}, "limits"),
        ("/v1/run", JOB | {"limits": {"time": -1}}, "limits.time"),
        ("/v1/run", JOB | {"limits": {"memory": "1TiB"}}, "limits.memory"),
        ("/v1/run", JOB | {"limits": {"deny_syscalls": ["nonsense"]}}, "limits.deny_syscalls"),
        ("/v1/run", JOB | {"limits": {"allow_syscalls": ["ptrace"]}}, "allow_syscalls"),
        ("/v1/run", JOB | {"allow_syscalls": ["ptrace"]}, "allow_syscalls"),
        ("/v1/run", JOB | {"runners": {"python": {"executable": "/bin/sh"}}}, "runners"),
        ("/v1/run", JOB | {"tests": [{"input": ""}] * 9, "limits": {"output": 64}}, "limits.output"),
        ("/run_code", {}, "code"),
        ("/run_code", [], "object"),
        ("/run_code", {"code": 1}, "code"),
        ("/run_code", {"code": "\ud800"}, "code"),
        ("/run_code", {"code": "", "stdin": "\ud800"}, "stdin"),
        ("/run_code", {"code": "", "run_timeout": 0}, "run_timeout"),
        ("/run_code", {"code": "", "run_timeout": float("nan")}, "run_timeout"),
        ("/run_code", {"code": "", "run_timeout": 1e9}, "run_timeout"),
        ("/run_code", {"code": "", "compile_timeout": float("inf")}, "compile_timeout"),
        ("/run_code", {"code": "", "memory_limit_MB": 10**9}, "memory_limit_MB"),
        ("/run_code", {"code": "", "memory_limit_MB": float("nan")}, "memory_limit_MB"),
        ("/run_code", {"code": "", "memory_limit_MB": "lots"}, "memory_limit_MB"),
        ("/run_code", {"code": "", "run_timeout": "nan"}, "run_timeout"),
        ("/run_code", {"code": "", "files": []}, "files"),
        ("/run_code", {"code": "", "fetch_files": ["a", "./a"]}, "fetch_files"),
    ],
)
def test_a_bad_request_names_the_field(server, path, body, field):
    reply = server.post(path, body)
    assert reply.status_code == 422
    assert field in reply.json()["detail"]


@pytest.mark.parametrize("body", [b"", b"{", b'"\xff"', b"[" * 100_000], ids=len)
def test_a_body_that_is_not_json(server, body):
    for path in ("/v1/run", "/run_code"):
        reply = server.http.post(path, content=body)
        assert (reply.status_code, reply.json()["detail"][:11]) == (400, "the body is")


def test_a_wrong_route_or_method_is_told_the_right_ones(server):
    for path, status in (("/submit", 404), ("/run_code", 405)):
        reply = server.http.get(path)
        assert (reply.status_code, "POST to /run_code" in reply.json()["detail"]) == (status, True)


def test_ping_and_health(server):
    assert server.http.get("/v1/ping").json() == "pong"
    health = server.http.get("/health").json()
    assert (health["status"], health["workers"]) == ("ok", 2)
    assert not server.errors_by_schema(server.openapi["paths"]["/health"]["get"]["responses"]["200"], health)


def test_openapi_is_whole_and_follows_the_structs(server):
    schemas = server.openapi["components"]["schemas"]
    for schema in schemas.values():
        jsonschema.Draft202012Validator.check_schema(schema)
    assert set(re.findall(r'"#/components/schemas/(\w+)"', json.dumps(server.openapi))) == set(schemas)
    for struct in (Job, Test, Limits, Compare):
        assert set(schemas[struct.__name__]["properties"]) == set(struct.__struct_fields__)
    for path, operations in server.openapi["paths"].items():
        assert server.http.get(path).status_code == (200 if "get" in operations else 405)


def test_metrics_count_jobs_and_hold_no_text_of_a_client(server):
    counted = [
        ("halubox_jobs_total", {"language": "python", "verdict": "wrong_answer"}),
        ("halubox_hallucinations_total", {"subcategory": "logic_deviation"}),
        ("halubox_requests_total", {"route": "/v1/run", "status": "200"}),
        ("halubox_requests_total", {"route": "other", "status": "404"}),
        ("halubox_job_seconds_count", {}),
    ]
    before = [server.metric(name, **labels) for name, labels in counted]
    server.post("/v1/run", JOB | {"id": "marker", "source": "print(2)"})
    server.post("/v1/run", JOB | {"language": "marker"})
    server.http.get("/marker")
    assert [server.metric(name, **labels) - 1 for name, labels in counted] == before
    assert "marker" not in server.http.get("/metrics").text

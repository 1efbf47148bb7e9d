"""Judge0's routes, by its own SDK and by plain requests."""

import base64
import io
import random
import uuid
import zipfile

import pytest

from halubox.server.judge0 import store
from processes import wait_until

PYTHON, CPP, BASH = 71, 54, 46
SLEEPER = {"language_id": BASH, "source_code": "sleep 30", "wall_time_limit": 60}


@pytest.fixture
def judge0():
    return pytest.importorskip("judge0")


@pytest.fixture
def client(judge0, server):
    return judge0.Client(server.url)


def encoded(data):
    return base64.b64encode(data).decode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return encoded(data.getvalue())


def submit(server, source, language=PYTHON, query="", **fields):
    body = {"source_code": source, "language_id": language, **fields}
    return server.http.post(f"/submissions/?wait=true&fields=*{query}", json=body)


def test_the_sdk_runs_every_language(judge0, client):
    sources = {
        judge0.BASH: "read x; echo $((x + 1))",
        judge0.C: '#include <stdio.h>\nint main() { int new; scanf("%d", &new); printf("%d", new + 1); }',
        judge0.CPP: "#include <iostream>\nint main() { int x; std::cin >> x; std::cout << x + 1; }",
        judge0.GO: 'package main\nimport "fmt"\nfunc main() { var x int; fmt.Scan(&x); fmt.Println(x + 1) }',
        judge0.JAVA: "public class Main { public static void main(String[] a) { System.out.println(2); } }",
        judge0.JAVASCRIPT: "console.log(+require('fs').readFileSync(0, 'utf8') + 1)",
        judge0.PERL: "print <> + 1",
        judge0.PYTHON: "print(int(input()) + 1)",
        judge0.RUST: 'fn main() { println!("2"); }',
        judge0.TYPESCRIPT: "const x: number = 2; console.log(x)",
    }
    submissions = [judge0.Submission(source_code=source, language=one) for one, source in sources.items()]
    done = judge0.run(client=client, submissions=submissions, test_cases=[("1\n", "2\n"), ("1\n", "3\n")])
    assert [(one.status, one.stdout.strip()) for one in done] == [(3, "2"), (4, "2")] * len(sources)
    assert done[1]._halubox["hallucination"]["subcategory"] == "logic_deviation"


def test_the_sdk_reads_the_catalogue_and_sends_files(judge0, client):
    assert (client.version, len(client.get_statuses()), client.get_language(71).name[:6]) == (
        "1.13.1",
        14,
        "Python",
    )
    assert not (client.config.enable_callbacks or client.is_language_supported(judge0.RUBY))
    files = judge0.Filesystem(
        content=[judge0.File(name="m.py", content="x = 4"), judge0.File(name="d/a", content="2")]
    )
    source = "import m; print(m.x, open('d/a').read())"
    done = judge0.run(client=client, source_code=source, language=judge0.PYTHON, additional_files=files)
    assert (done.status, done.stdout, done.exit_code, done.source_code) == (3, "4 2\n", 0, source)
    assert done.memory > 1000 and done.time >= 0 and done.finished_at >= done.created_at


@pytest.mark.parametrize(
    ("language", "source", "fields", "status"),
    [
        (PYTHON, "print('a \\nb\\n\\n')", {"expected_output": "a\nb"}, 3),
        (PYTHON, "print('a  b')", {"expected_output": "a b"}, 4),
        (PYTHON, "print(1.0000001)", {"expected_output": "1.0"}, 4),
        (PYTHON, "print(1)", {"expected_output": ""}, 4),
        (PYTHON, "print(1); exit(3)", {"expected_output": "1"}, 11),
        (PYTHON, "for _ in range(10**9): pass", {"cpu_time_limit": "0.2"}, 5),
        (BASH, "sleep 20", {"wall_time_limit": 1}, 5),
        (CPP, "int main() { return x; }", {}, 6),
        (PYTHON, "import os; os.kill(os.getpid(), 11)", {}, 7),
        (PYTHON, "print('x' * 5000)", {"max_file_size": 1}, 8),
        (PYTHON, "import os; os.kill(os.getpid(), 8)", {}, 9),
        (PYTHON, "import os; os.abort()", {}, 10),
        (PYTHON, "def (", {}, 11),
        (PYTHON, "import time; x = b'x' * (200 << 20); time.sleep(1)", {"memory_limit": 64000}, 12),
        (PYTHON, "import ctypes; ctypes.CDLL(None).unshare(0)", {}, 12),
        (PYTHON, "print(1)", {"expected_output": 1, "number_of_runs": 3, "enable_network": False}, 3),
    ],
)
def test_statuses(server, language, source, fields, status):
    reply = submit(server, source, language, **fields)
    found = reply.json()
    assert (reply.status_code, found["status"]["id"], found["status_id"]) == (201, status, status), found
    assert (found["halubox"]["verdict"] == "passed", found["message"] is None) == (status == 3,) * 2
    assert bool(found["compile_output"]) == (status == 6)


@pytest.mark.parametrize("workers", [1, 8])
def test_bytes_go_in_and_come_out_as_they_are(serving, workers):
    data = random.Random(0).randbytes(200_000) + b"\r\nend"
    one = {"language_id": BASH, "source_code": encoded(b"sleep 0.2; cat")}
    one |= {"stdin": encoded(data), "expected_output": encoded(data)}
    with serving("--workers", workers) as server:
        made = server.http.post(
            "/submissions/batch?base64_encoded=true", json={"submissions": [one] * 8}
        ).json()
        path = f"/submissions/batch?tokens={','.join(one['token'] for one in made)}"

        def finished():
            found = server.http.get(f"{path}&base64_encoded=true").json()["submissions"]
            return all(one["status"]["id"] > 2 for one in found) and found

        assert {(one["status"]["id"], one["stdout"]) for one in wait_until(finished, 120)} == {
            (3, encoded(data))
        }
        assert "base64_encoded=true" in server.http.get(path).json()["error"]


@pytest.mark.parametrize(
    ("fields", "name", "words"),
    [
        ({"language_id": 72}, "language_id", "language with id 72 doesn't exist"),
        ({"language_id": None}, "language_id", "can't be blank"),
        ({"language_id": [71]}, "language_id", "a number"),
        ({"source_code": None}, "source_code", "can't be blank"),
        ({"stdin": {}}, "stdin", "a string"),
        ({"callback_url": "http://127.0.0.1/"}, "callback_url", "not allowed"),
        ({"enable_network": True}, "enable_network", "not allowed"),
        ({"compiler_options": "-O2"}, "compiler_options", "not allowed"),
        ({"cpu_time_limit": 1000}, "cpu_time_limit", "--max-time"),
        ({"memory_limit": -1}, "memory_limit", "0 or more"),
        ({"number_of_runs": 1.5}, "number_of_runs", "whole number"),
        ({"additional_files": "?"}, "additional_files", "not base64"),
        ({"additional_files": encoded(b"text")}, "additional_files", "no zip file"),
        ({"additional_files": zipped({"../a": ""})}, "additional_files", "relative path"),
        ({"additional_files": zipped({"a": ""}, zipfile.ZIP_BZIP2)}, "additional_files", "deflate"),
        ({"additional_files": zipped({"a": bytes(65 << 20)})}, "additional_files", "64 MiB"),
    ],
)
def test_a_bad_field_is_named(server, fields, name, words):
    good = {"source_code": "pass", "language_id": PYTHON}
    reply = server.http.post("/submissions", json=good | fields)
    assert (reply.status_code, list(reply.json())) == (422, [name])
    assert words in reply.json()[name][0]
    batch = server.http.post("/submissions/batch", json={"submissions": [good, good | fields]})
    assert (batch.status_code, [list(one) for one in batch.json()]) == (201, [["token"], [name]])


def test_no_damage_to_a_zip_file_is_the_servers_fault(server):
    draw, whole = random.Random(0), base64.b64decode(zipped({"a/b": "text" * 9, "é": "x"}))
    for _ in range(150):
        data = bytearray(whole)
        data[draw.randrange(len(data))] = draw.randrange(256)
        body = {"language_id": PYTHON, "source_code": "", "additional_files": encoded(data)}
        assert server.http.post("/submissions", json=body).status_code == 422


def test_other_mistakes_get_judge0s_errors(server):
    http, unknown = server.http, uuid.uuid4()
    replies = {
        400: [
            http.post("/submissions", content="{"),
            http.post("/submissions/batch", json={"submissions": []}),
            http.post("/submissions/batch", json=[1]),
            http.post("/submissions/batch", json={"submissions": [{}] * 101}),
            http.get("/submissions/batch"),
            submit(server, "pass", query="&fields=nope"),
        ],
        404: [
            http.get(f"/submissions/{unknown}"),
            http.delete("/submissions/x"),
            http.get("/languages/" + "9" * 5000),
        ],
        422: [http.post("/submissions", json=[])],
    }
    for status, some in replies.items():
        assert [(reply.status_code, list(reply.json())) for reply in some] == [(status, ["error"])] * len(
            some
        )
    assert http.get(f"/submissions/batch?tokens={unknown}").json() == {"submissions": [None]}
    assert "not base64" in submit(server, "print(1)", query="&base64_encoded=true").json()["source_code"][0]


def test_a_result_can_be_read_again_and_deleted(server):
    path = f"/submissions/{submit(server, 'print(1)').json()['token']}"
    assert server.http.get(f"{path}?fields=stdout,language_id").json() == {
        "stdout": "1\n",
        "language_id": PYTHON,
    }
    assert (server.http.delete(path).json()["stdout"], server.http.get(path).status_code) == ("MQo=", 404)


def test_the_token_and_the_queue_guard_these_routes_too(judge0, serving):
    with serving("--workers", 1, "--queue", 2, "--drain", 0, token="secret") as server:
        with pytest.raises(RuntimeError, match="Authentication failed"):
            judge0.Client(server.url, {"X-Auth-Token": "wrong"})
        assert judge0.Client(server.url, {"X-Auth-Token": "secret"}).config.max_submission_batch_size == 3
        made = server.http.post("/submissions/batch", json={"submissions": [SLEEPER] * 2}).json()
        paths = [f"/submissions/{one['token']}" for one in made]
        assert [server.http.get(path).json()["status"]["id"] for path in paths] == [2, 1]
        assert server.http.delete(paths[0]).status_code == 400
        full = server.http.post("/submissions/batch", json={"submissions": [SLEEPER] * 2})
        assert (full.status_code, "queue is full" in full.json()["error"]) == (503, True)
        server.wait_for(running=1, queued=1)


def test_stored_results_are_bounded_and_unread_ones_go_last(monkeypatch):
    monkeypatch.setattr(store, "MOST_KEPT", 3)
    monkeypatch.setattr(store, "MOST_BYTES", 10_000)
    kept = store.Store()

    def add(tokens, size=0):
        for token in tokens:
            kept.add(token, {"stdout": "x" * size})

    add("abc")
    kept.read("b")
    add("d")
    assert [token for token in "abcd" if kept.read(token)] == ["a", "c", "d"]
    add("ef", 6000)
    assert [token for token in "acdef" if kept.read(token)] == ["f"]
    monkeypatch.setattr(store, "SECONDS_KEPT", 0)
    assert kept.read("f") is None

import json

import pytest

from command_line import sandbox
from halubox.check.findings import Finding, Report, Trouble
from halubox.check.project import FolderProject
from halubox.check.sarif import to_sarif
from halubox.check.spelling import closest


@pytest.mark.parametrize(
    ("name", "meant"),
    [("to_upper_case", "toUpperCase"), ("N", "n"), ("lenght", "length"), ("x", None), ("factorial", None)],
)
def test_the_closest_name(name, meant):
    assert closest(name, ["toUpperCase", "toLowerCase", "n", "length", "floor", "y"]) == meant


def test_an_abbreviation_is_close_and_a_few_shared_letters_are_not():
    assert closest("square_root", ["sqrt", "sort"]) == "sqrt"
    assert closest("helper", ["repr"]) is None
    assert closest("document", ["CustomEvent"]) is None
    assert closest("fromshare", ["AF_ROSE"]) is None


def test_a_project_gives_nothing_from_outside_or_hidden(tmp_path):
    root = tmp_path / "project"
    root.mkdir()
    for path in (tmp_path / "secret", root / ".env", root / "util.h"):
        path.write_text("text")
    (root / "link.h").symlink_to(tmp_path / "secret")
    project = FolderProject(root)
    assert project.read("util.h") == b"text"
    for name in ("../secret", str(tmp_path / "secret"), "link.h", ".env", ".", "a\0"):
        assert project.read(name) is None


def test_eval_says_what_each_layer_earns(tmp_path):
    sources = [
        "def f(): return 1",
        "def f(): return 1 if f else nowhere",
        "def f(): return nowhere  # halubox: ignore",
        "def f(): return 2",
        "def f(): return ONE",  # the test defines it
    ]
    job = {"language": "python", "tests": [{"code": "ONE = 1\nassert f() == 1, unknown"}]}
    (tmp_path / "s.jsonl").write_text("".join(json.dumps(job | {"source": s}) + "\n" for s in sources))
    done = sandbox("eval", "s.jsonl", "--out", "o", "--static", "--json", cwd=tmp_path)
    layers = json.loads(done.stdout)["layers"]["languages"]["python"]
    keys = ("failing", "caught", "passing", "alarms", "naming_alarms")
    assert [layers["static"][key] for key in keys] == [2, 1, 3, 1, 1]
    assert [layers["tests"][key] for key in keys] == [2, 2, 3, 0, 0]
    assert all(layer["cpu_time"] > 0 and layer["latency"] > 0 for layer in layers.values())
    assert "1 of 2 (50.0%)" in sandbox("eval", "s.jsonl", "--out", "o", "--static", cwd=tmp_path).stdout
    assert len((tmp_path / "o/static.jsonl").read_text().splitlines()) == 5
    assert "What each layer earns" in (tmp_path / "o/report.html").read_text()


def test_sarif_messages_double_their_braces():
    finding = Finding(path="a.cpp", layer="static", rule="syntax", message="expected '}' after {0}")
    (run,) = to_sarif(Report(findings=[finding], errors=[Trouble("a.cpp", "{", "input")]))["runs"]
    assert run["results"][0]["message"]["text"] == "expected '}}' after {{0}}"
    assert run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"] == "{{"

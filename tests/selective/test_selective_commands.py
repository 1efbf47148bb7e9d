import json
from xml.etree import ElementTree

import pytest

from command_line import CHECKOUT, sandbox
from halubox.selective import Calibration, calibrate

EXAMPLE = CHECKOUT / "examples" / "calibration_rows.jsonl"
SVG = "{http://www.w3.org/2000/svg}"


def write_lines(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def test_the_printed_document_is_the_file_and_select_applies_it(tmp_path):
    done = sandbox("calibrate", EXAMPLE, "--json", "--out", "c.json", "--plot", "p.svg", cwd=tmp_path)
    document = json.loads(done.stdout)
    assert (done.returncode, done.stderr, document["schema"], document["feasible"]) == (0, "", 1, True)
    assert document == json.loads((tmp_path / "c.json").read_text())
    assert Calibration.load(tmp_path / "c.json") == calibrate(EXAMPLE)

    plot = ElementTree.parse(tmp_path / "p.svg").getroot()
    assert f"Threshold {document['threshold']:.4g} " in plot.find(f"{SVG}title").text
    assert "α = 0.35" in plot.find(f"{SVG}title").text
    across = (float(plot.findall(f"{SVG}circle")[-1].get("cx")) - 72) / (730 - 72)
    assert across == pytest.approx(document["efficiency"], abs=1e-3)

    samples = [{"task_id": task, "completion": "x = '\ud800'", "score": task} for task in (0, 1)]
    write_lines(tmp_path / "s.jsonl", samples)
    done = sandbox("select", "s.jsonl", "--calibration", "c.json", "--out", "o.jsonl", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "for 1 of 2 problems" in done.stdout and "alpha = 0.35" in done.stdout
    written = [json.loads(line) for line in (tmp_path / "o.jsonl").read_text().splitlines()]
    assert [(row["abstained"], row["program"]) for row in written] == [(True, None), (False, "x = '\ud800'")]


def test_infeasible_is_an_answer_with_advice(tmp_path):
    rows = "".join(EXAMPLE.read_text().splitlines(keepends=True)[:30])
    done = sandbox("calibrate", "/dev/stdin", "--plot", "p.svg", stdin=rows, cwd=tmp_path)
    assert (done.returncode, done.stdout.split(":")[0]) == (0, "infeasible")
    assert "alpha = 0.35" in done.stdout and "These rows support epsilon_s" in done.stdout
    assert ElementTree.parse(tmp_path / "p.svg").find(f"{SVG}title").text.startswith("Infeasible")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["calibrate", "rows.jsonl", "--out", "./rows.jsonl"], "would overwrite"),
        (["calibrate", "rows.jsonl", "--plot", "p.png"], "SVG"),
        (["calibrate", "."], "sandbox eval --fuzz"),
        (["select", "rows.jsonl", "--calibration", "rows.jsonl"], "not a calibration"),
    ],
)
@pytest.mark.slow
def test_a_mistake_gets_one_line_and_loses_nothing(tmp_path, arguments, words):
    (tmp_path / "rows.jsonl").write_bytes(EXAMPLE.read_bytes())
    done = sandbox(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [EXAMPLE.read_bytes()]


def test_an_evaluation_is_read_in_sample_order_and_without_our_own_failures(tmp_path):
    good = {"verdict": "passed", "passed": 20, "total": 20, "logprobs": {"mean": -1, "min": -2, "sum": -3}}
    changes = {2: {"passed": 0}, 1: {}, 0: {"verdict": "sandbox_error", "passed": 0}}
    rows = [good | {"task_id": str(task), "sample": n} | changes[n] for task in range(30) for n in changes]
    write_lines(tmp_path / "fuzz.jsonl", rows)
    write_lines(tmp_path / "results.jsonl", [row | {"passed": 1, "total": 4} for row in rows])
    found = calibrate(tmp_path, score="mixed", keep="first")
    assert (found.threshold, found.samples, found.risk_without_selection) == (-0.375, 60, 0)
    assert ["not finished" in found.warnings[0], "30 samples" in found.warnings[1]] == [True, True]


@pytest.mark.slow
def test_from_an_evaluation_to_a_selection_by_agreement(tmp_path):
    """Every sample passes the given test. Only on even tasks do two agree, and those are right."""
    problems, samples = [], []
    for task in range(10):
        right, given = f"    return x + {task}\n", 500 + task
        test = f"def check(candidate):\n    assert candidate(500) == {given}\n"
        problem = {"prompt": "def f(x):\n", "entry_point": "f", "canonical_solution": right, "test": test}
        problems.append({"task_id": f"T/{task}", **problem})
        wrong = [f"    return {given} + {slope} * (x - 500)\n" for slope in (2, 3, 4)]
        codes = wrong if task % 2 else [wrong[0], right, f"    return {task} + x\n"]
        samples += [{"task_id": f"T/{task}", "completion": code} for code in codes]
    files = [
        write_lines(tmp_path / "s.jsonl", samples),
        "--problems",
        write_lines(tmp_path / "p.jsonl", problems),
    ]

    done = sandbox("eval", *files, "--fuzz", 8, "--out", tmp_path / "run")
    assert done.returncode == 0, done.stderr
    done = sandbox("calibrate", tmp_path / "run", "--epsilon-s", 0.6, "--json")
    found = json.loads(done.stdout)
    assert (found["score"], found["threshold"], found["risk_without_selection"]) == ("agreement", 2 / 3, 0.5)
    (tmp_path / "c.json").write_text(done.stdout)

    done = sandbox("select", *files, "--calibration", tmp_path / "c.json", "--json")
    assert (done.returncode, done.stderr) == (0, "")
    choices = json.loads(done.stdout)["choices"]
    assert [choice["sample"] for choice in choices] == [1, None] * 5
    assert choices[2]["program"].strip() == "def f(x):\n    return x + 2"

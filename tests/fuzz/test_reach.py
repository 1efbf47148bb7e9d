"""Evidence decides how far inputs go beyond the seeds, and a counterexample says where it lies."""

import json

import pytest

from command_line import sandbox
from halubox import Job, Test
from halubox.fuzz.differential import Campaign, fuzz

TOTAL = "def f(xs): return sum(xs)"
NO_NEGATIVES = "def f(xs): return sum(map(abs, xs))"
SEEDS = [Test(call="f", args=[xs], returns=sum(xs)) for xs in ([3, 1, 4], [9, 2], [5])]


def findings(box, program, reference, **settings):
    program, reference = (Job(language="python", source=text, tests=SEEDS) for text in (program, reference))
    return fuzz(box, Campaign(program=program, reference=reference, count=80, **settings))[0]


@pytest.mark.parametrize(
    ("program", "beyond", "arguments"),
    [
        (NO_NEGATIVES, ["negative"], [[-1]]),
        ("def f(xs): return sum(set(xs))", [], None),
    ],
)
def test_a_counterexample_says_where_it_lies(box, program, beyond, arguments):
    found = findings(box, program, TOTAL)
    assert found.beyond == beyond
    assert arguments in (None, found.counterexample.args)


@pytest.mark.parametrize(
    "reference",
    [f"# The sum of positive numbers.\n{TOTAL}", "def f(xs):\n    assert min(xs) >= 0\n    return sum(xs)"],
    ids=["its text", "its failure"],
)
def test_the_reference_closes_a_way(box, reference):
    found = findings(box, NO_NEGATIVES, reference)
    assert found.verdict == "passed" and "negative" not in found.inputs


def test_wide_opens_what_the_text_closes(box):
    assert "negative" in findings(box, NO_NEGATIVES, f"# Positive numbers.\n{TOTAL}", wide=True).beyond


@pytest.mark.parametrize(
    ("extra", "flags", "caught"),
    [
        ({}, [], False),
        ({}, ["--wide"], True),
        ({"contract": "\n    assert n != 0\n"}, [], True),
        ({"contract": "\n    assert n >= 0\n"}, ["--wide"], False),
    ],
)
@pytest.mark.slow
def test_eval_goes_as_far_as_a_contract_or_wide_allows(tmp_path, extra, flags, caught):
    problem = {
        "task_id": "t",
        "prompt": "def f(n):\n",
        "canonical_solution": "    return 2 * n\n",
        "test": "def check(candidate):\n    assert candidate(7) == 14\n",
        "entry_point": "f",
    }
    (tmp_path / "p.jsonl").write_text(json.dumps(problem | extra))
    (tmp_path / "s.jsonl").write_text(json.dumps({"task_id": "t", "completion": "    return abs(2 * n)\n"}))
    line = "eval s.jsonl --problems p.jsonl --out o --fuzz 60".split()
    assert sandbox(*line, *flags, cwd=tmp_path).returncode == 0
    row = json.loads((tmp_path / "o/fuzz.jsonl").read_text())
    assert (row["verdict"] != "passed") == caught == ("negative" in (row["beyond"] or []))

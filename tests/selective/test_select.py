import json
import random

import pytest

from halubox.model.errors import InputError
from halubox.selective import Choice, calibrate, select


def calibration(fields, each=1, **settings):
    """Its threshold is the score that `fields` give."""
    rows = [{"task_id": task, "passed": 150, "total": 150, **fields} for task in range(40)]
    return calibrate(rows * each, **settings)


def sample(task, code, **fields):
    return {"task_id": task, "completion": code, **fields}


def programs(choices):
    return [choice.program for choice in choices]


def test_a_score_at_the_threshold_is_selected():
    samples = [sample("a", "A", score=0.5), sample(7, "B", score=0.4999), {"code": "C", "score": 1}]
    assert select(samples, calibration({"score": 0.5})) == [
        Choice(task_id="a", abstained=False, score=0.5, sample=0, program="A"),
        Choice(task_id=7, abstained=True, score=0.4999),
        Choice(task_id=None, abstained=False, score=1, sample=0, program="C"),
    ]


@pytest.mark.parametrize(("keep", "expected"), [("best", ["a1", "b0"]), ("first", [None, "b0"])])
def test_the_recorded_policy_picks_the_sample(keep, expected):
    scores = {"a0": 0.1, "b0": 0.6, "a1": 0.9, "b1": 0.6}
    samples = [sample(name[0], name, score=score) for name, score in scores.items()]
    assert programs(select(samples, calibration({"score": 0.5}, 2, keep=keep))) == expected


@pytest.mark.parametrize("keep", ["best", "first"])
@pytest.mark.parametrize("kind", ["own", "mean", "min", "sum", "mixed", "agreement"])
def test_selecting_among_the_calibration_rows_gives_its_figures(kind, keep):
    chance, rows = random.Random(3), []
    for task in chance.sample(list(range(150)) * 3, 450):
        good = chance.random() < (0.95 if task % 3 else 0.1)
        passed, noise = 150 * good, chance.random()
        scores = {"score": good + noise, "logprobs": [good - 1, -noise], "pass_rate": noise}
        digest = "right" if good else chance.choice([None, str(noise)])
        rows.append(sample(task, str(passed), passed=passed, total=150, behaviour=digest, **scores))
    found = calibrate(rows, epsilon_s=0.2, score=kind, keep=keep)
    chosen = [choice.program for choice in select(rows, found) if not choice.abstained]
    assert 0 < len(chosen) / 150 == found.efficiency < 1
    assert chosen.count("0") / len(chosen) == found.observed_risk


def test_an_infeasible_calibration_never_selects():
    infeasible = calibration({"score": 0, "passed": 0})
    with pytest.warns(UserWarning, match="infeasible"):
        choices = select([sample("a", "A", score=1e300), sample("b", "B")], infeasible)
    assert [(choice.abstained, choice.program) for choice in choices] == [(True, None)] * 2


def test_a_calibration_for_another_kind_is_refused(tmp_path):
    with pytest.raises(InputError, match="no sample has a 'score'; they have 'logprobs'"):
        select([sample("a", "A", logprobs=[-0.1])], calibration({"score": -5}))
    (tmp_path / "s.jsonl").write_text(json.dumps(sample("a", "A", score=1)))
    with pytest.raises(InputError, match=r"agreement.*--problems"):
        select(tmp_path / "s.jsonl", calibration({"behaviour": "x"}))


def test_the_calibration_decides_between_the_scores_of_a_sample():
    samples = [sample("a", "A", score=9, logprobs=[-2]), sample("b", "B", score=-9, logprobs=[-0.5])]
    assert programs(select(samples, calibration({"mean_logprob": -1}))) == [None, "B"]


def test_a_sample_without_the_score_is_never_selected():
    samples = [sample("a", "", logprobs=[], score=1), sample("b", "B", logprobs=[-0.5])]
    with pytest.warns(UserWarning, match="1 of 2 samples lack 'logprobs'"):
        assert programs(select(samples, calibration({"logprobs": [-1]}))) == [None, "B"]


def test_a_selected_sample_without_code_is_warned_of():
    with pytest.warns(UserWarning, match="1 selected samples hold no code"):
        assert select([{"score": 1}], calibration({"score": 0}))[0].sample == 0


def test_another_number_of_samples_is_warned_of():
    with pytest.warns(UserWarning, match="had 5 samples for each problem and these have 1"):
        select([sample("a", "A", score=1)], calibration({"score": 0}, 5))


CHOICES = [
    {"message": {"role": "assistant", "content": text}, "logprobs": {"content": [{"logprob": value}]}}
    for text, value in [("A", -0.9), ("B", -0.1)]
]


@pytest.mark.parametrize(
    "row",
    [
        {"choices": CHOICES},
        {"response": {"body": {"choices": CHOICES}}},
        {"completions": ["A", "B"], "logprobs": [[-0.9], [-0.1]]},
        {"outputs": [{"text": "A", "logprobs": [{"5": -0.9}]}, {"text": "B", "logprobs": [{"6": -0.1}]}]},
    ],
    ids=["chat", "batch", "lists", "vllm"],
)
def test_the_replies_in_one_row_are_one_problem(row):
    chosen = Choice(task_id=None, abstained=False, score=-0.1, sample=1, program="B")
    assert select([row, row], calibration({"logprobs": [-1]}, 2)) == [chosen, chosen]


def test_a_response_of_the_responses_api():
    parts = [{"type": "output_text", "text": "A", "logprobs": [{"token": "A", "logprob": -0.5}]}]
    output = [{"type": "reasoning"}, {"type": "message", "role": "assistant", "content": parts}]
    assert programs(select([{"id": "r", "output": output}], calibration({"logprobs": [-1]}))) == ["A"]


def test_one_score_does_not_serve_several_replies():
    with pytest.raises(InputError, match="row 1: the row has several replies"):
        select([{"completions": ["A", "B"], "score": 1}], calibration({"score": 0}))


def test_the_pass_rate_of_a_mixed_score_is_measured(tmp_path, box):
    tests = [{"input": "1", "output": "1"}, {"input": "2", "output": "2"}]
    jobs = [
        {"id": "echo", "language": "python", "source": source, "tests": tests, "logprobs": [logprob]}
        for source, logprob in [("print(1)", -0.1), ("print(input())", -0.5)]
    ]
    (tmp_path / "jobs.jsonl").write_text("\n".join(map(json.dumps, jobs)))
    mixed = calibration({"logprobs": [-1], "pass_rate": 1}, 2, score="mixed")
    assert select(tmp_path / "jobs.jsonl", mixed, sandbox=box) == [
        Choice(task_id="echo", abstained=False, score=0.25, sample=1, program="print(input())")
    ]

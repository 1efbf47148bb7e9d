from itertools import islice

import pytest

from shared_data import shared


@pytest.mark.parametrize(
    ("samples", "problems", "name", "count"),
    [
        ("humaneval/HumanEval.jsonl.gz", None, "humaneval", 164),
        ("humanevalpack/java.jsonl", None, "humanevalpack", 20),
        ("mbxp/mbplp_samples.jsonl", "mbxp/mbplp_release_v1.jsonl", "mbxp", 966),
        ("multipl-e/humaneval-java.jsonl", None, "multipl-e", 158),
    ],
)
def test_published_files(box, load, samples, problems, name, count):
    benchmark = load(shared(f"data/{samples}"), problems and shared(f"data/{problems}"))
    assert (benchmark.format, benchmark.count()) == (name, count)
    [result] = box.run_many(sample.job for sample in islice(benchmark.samples(), 1))
    assert result.verdict == "passed"


SMALLEST_SHUFFLE = """
digits = sorted(input().strip())
digits.insert(0, digits.pop(next((i for i, digit in enumerate(digits) if digit != "0"), 0)))
print("OK" if "".join(digits) == input().strip() else "WRONG_ANSWER")
"""


def test_codecontests_with_a_solution_of_ours(load, judge):
    samples = [{"id": 17, "completion": code} for code in (SMALLEST_SHUFFLE, "print('OK')")]
    benchmark = load(samples, shared("data/codecontests/code_eval_code_contests.jsonl"))
    assert judge(benchmark) == ["passed", "wrong_answer"]

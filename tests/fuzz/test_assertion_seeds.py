import gzip
import json

import pytest

from halubox.fuzz.assertions import literal_calls
from shared_data import shared, shared_rows


def test_reads_the_candidate_of_a_check_function_in_order_and_once():
    code = """
def check(candidate):
    assert abs(candidate([1.5, -2], 2 * 3) - 1) < 1e-6
    assert candidate((1, None), {"a": {b"x"}}) == tuple(target("ab" + "c", 1 - 2j))
    assert candidate([1.5, -2], 6)
    for x in range(3):
        assert candidate(x, 1)
"""
    calls = [[[1.5, -2], 6], [(1, None), {"a": {b"x"}}], ["abc", 1 - 2j]]
    assert literal_calls(code, "target") == ("target", calls)
    assert literal_calls(code + "check(target)", None) == ("target", calls)


@pytest.mark.parametrize(
    "code",
    [
        "assert f([0] * 2) == 1",
        "assert set(f([0, 0])) == set((1, 2))",
        "import math\nassert math.isclose(f(list((0, 0))), 1, rel_tol=0.1)",
        "assert not f([0, 0])",
    ],
)
def test_finds_the_name_inside_wrappers(code):
    assert literal_calls(code, None) == ("f", [[[0, 0]]])


def test_a_tested_function_may_be_called_check():
    assert literal_calls("assert check(70) == False", None) == ("check", [[70]])


@pytest.mark.parametrize(
    "code",
    [
        "assert f(1",
        "assert f(1)\0",
        "assert g(1)",
        "assert f(1, key=2)",
        "assert f(*[1])",
        "assert f({**other})",
        "assert f({[1]})",
        "assert f(1 / 0)",
        "assert f(9**9**9)",
        "assert f([[0] * 999] * 999)",
        "assert f('a' * 10**9)",
        "assert f('%999999999d' % 1)",
        "assert f(open('name'))",
        "with raises(ValueError):\n    f(-1)",
        "try:\n    f(-1)\nexcept ValueError:\n    pass",
        pytest.param("assert f(" + "[" * 500 + "]" * 500 + ")", id="deep"),
    ],
)
def test_anything_else_gives_no_seed(code):
    assert literal_calls(code, "f") is None


def test_covers_nearly_all_of_humaneval_and_mbpp():
    with gzip.open(shared("data/humaneval/HumanEval.jsonl.gz")) as lines:
        humaneval = [json.loads(line) for line in lines]
    for rows, least in ((humaneval, 161), (shared_rows("data/mbxp/mbpp_release_v1.jsonl"), 970)):
        assert sum(bool(literal_calls(row["test"], row["entry_point"])) for row in rows) >= least

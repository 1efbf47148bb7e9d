"""The shapes in which trainers hold their tests."""

import base64
import gzip
import json
import pickle
import zlib

import numpy as np
import pytest

from halubox import InputError, Test
from halubox.rewards import Reward, compute_score, trl_reward
from shared_data import shared

PROGRAMS = ["print(sum(map(int, input().split())))", "print(4)"]
FUNCTIONS = ["def add(a, b):\n    return a + b", "def add(a, b):\n    return 4"]
PAIRS = [{"input": "1 2", "output": "3"}, {"input": "2 2", "output": "4"}]
APPS = {"inputs": ["1 2", "2 2"], "outputs": ["3", "4"]}
CALLS = [{"call": "add", "args": [1, 2], "returns": 3}, {"call": "add", "args": [2, 2], "returns": 4}]
ASSERTS = ["assert add(1, 2) == 3", "assert add(2, 2) == 4"]
FUNCTIONAL = [{"input": f"{n}\n2", "output": str(n + 2), "testtype": "functional"} for n in (1, 2)]
CHECK = "def check(candidate):\n    assert candidate(1, 2) == twice(1.5)\n"
STUB = 'def twice(x):\n    return 2 * x\n\n\ndef add(a, b):\n    """Add them."""\n'

ON_STDIN = {
    "ours": PAIRS,
    "structs": [Test(**pair) for pair in PAIRS],
    "our file": json.dumps({"schema": 1, "tests": PAIRS, "limits": {"time": 1}}),
    "apps": APPS,
    "apps as text": json.dumps(APPS),
    "encoded twice": json.dumps(json.dumps(APPS)),
    "bytes": json.dumps(APPS).encode(),
    "packed": base64.b64encode(zlib.compress(pickle.dumps(json.dumps(APPS)))).decode(),
    "taco row": {"input_output": json.dumps(APPS), "time_limit": "1 second"},
    "arrow": APPS | {"fn_name": None, "assert_case": None, "tests": None},
    "numpy": {key: np.array(value) for key, value in APPS.items()} | {"fn_name": float("nan")},
    "numpy rows": np.array([pair | {"code": None, "returns": None} for pair in PAIRS]),
    "open-r1": {
        "language": "python",
        "test_cases": [p | {"type": "stdin_stdout", "fn_name": None} for p in PAIRS],
    },
    "livecodebench": json.dumps([pair | {"testtype": "stdin"} for pair in PAIRS]),
    "codecontests": {"public_tests": {"input": APPS["inputs"], "output": APPS["outputs"]}},
    "columns": {"input": APPS["inputs"], "output": APPS["outputs"]},
    "reward_model": {"style": "rule", "ground_truth": json.dumps(APPS)},
}
ON_FUNCTIONS = {
    "calls": CALLS,
    "code": [{"code": line} for line in ASSERTS],
    "apps": {"fn_name": "add", "inputs": [[1, 2], [2, 2]], "outputs": [[3], 4]},
    "verl": json.dumps({"fn_name": "add", "inputs": ["1\n2", "2\n2"], "outputs": ["3", "4"]}),
    "numpy": {"fn_name": "add", "inputs": np.array([[1, 2], [2, 2]]), "outputs": [np.int64(3), np.int64(4)]},
    "assert_case": {"assert_case": ASSERTS, "inputs": ["", ""], "outputs": [None, None]},
    "assertions": ASSERTS,
    "mbpp": {"test_list": ["assert add(one, 2) == 3", ASSERTS[1]], "test_setup_code": "one = 1"},
    "open-r1": {"test_cases": [{"fn_name": "add", "input": [n, 2], "output": [n + 2]} for n in (1, 2)]},
    "livecodebench": {"public_test_cases": json.dumps(FUNCTIONAL), "metadata": '{"func_name": "add"}'},
    "livecodebench list": [case | {"metadata": {"func_name": "add"}} for case in FUNCTIONAL],
}
SHAPES = [pytest.param(tests, PROGRAMS, id=f"stdin {name}") for name, tests in ON_STDIN.items()]
SHAPES += [pytest.param(tests, FUNCTIONS, id=f"function {name}") for name, tests in ON_FUNCTIONS.items()]


def fenced(code):
    return f"Here it is:\n```python\n{code}\n```\nDone."


@pytest.mark.parametrize(("tests", "sources"), SHAPES)
def test_both_trainers_read_the_shape(tests, sources):
    replies = list(map(fenced, sources))
    assert Reward("share")(completions=replies, tests=[tests] * 2) == [1, 0.5]
    assert [compute_score("x", reply, tests)["score"] for reply in replies] == [1, 0]
    if isinstance(tests, dict) and "input" not in tests:
        assert trl_reward(completions=replies, **{key: [value] * 2 for key, value in tests.items()}) == [1, 0]


def test_rows_of_a_mixed_parquet_file(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = {"tests": [PAIRS, CALLS, None, None], "test_list": [None, None, ASSERTS, None]}
    parquet.write_table(arrow.table(table), tmp_path / "train.parquet")
    read = parquet.read_table(tmp_path / "train.parquet")
    replies = [PROGRAMS[0], FUNCTIONS[0], FUNCTIONS[0], PROGRAMS[0]]
    assert trl_reward(completions=replies, **read.to_pydict()) == [1, 1, 1, None]


def test_null_is_an_answer_like_any_other():
    tests = [{"call": "add", "args": [1, 2], "returns": None, "input": None}]
    assert trl_reward(completions=["def add(a, b): pass", FUNCTIONS[0]], tests=[tests] * 2) == [1, 0]


@pytest.mark.parametrize(
    "prompt",
    [
        STUB,
        f"Complete this:\n```python\n{STUB}```",
        [{"role": "user", "content": f"Do complete this:\n\n{STUB}"}],
    ],
)
def test_humaneval_keeps_the_helpers_in_its_prompt(prompt):
    replies = ["    return a + b\n", *map(fenced, FUNCTIONS), ""]
    row = {"test": CHECK, "entry_point": "add"}
    assert trl_reward([prompt] * 4, replies, **{key: [value] * 4 for key, value in row.items()}) == [
        1,
        1,
        0,
        0,
    ]
    assert compute_score("x", replies[1], CHECK, {"prompt": prompt, "entry_point": "add"})["score"] == 1


def test_a_prompt_in_words_is_not_part_of_the_program():
    row = {"test": ["def check(f):\n    assert f(1, 2) == 3"], "entry_point": ["add"]}
    assert trl_reward(["Write add(a, b), which adds."], [fenced(FUNCTIONS[0])], **row) == [1]


def test_published_humaneval_rows():
    with gzip.open(shared("data/humaneval/HumanEval.jsonl.gz"), "rt") as file:
        rows = [json.loads(line) for line in file][::4]
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    prompts = columns.pop("prompt")
    assert set(trl_reward(prompts, columns["canonical_solution"], **columns)) == {1}
    assert set(trl_reward(prompts, ["    return None\n"] * len(rows), **columns)) == {0}


def test_the_last_message_of_the_model_counts():
    right, wrong = ({"role": "assistant", "content": fenced(source)} for source in PROGRAMS)
    tool = right | {"role": "tool"}
    parts = {"role": "assistant", "content": [{"type": "text", "text": right["content"]}]}
    call = {"role": "assistant", "content": None, "tool_calls": [{}]}
    completions = [[right], [wrong, tool, right], [parts], [right, wrong, tool], [call], []]
    assert trl_reward(completions=completions, tests=[PAIRS] * 6) == [1, 1, 1, 0, 0, 0]


def test_the_language_comes_from_the_option_or_the_row():
    reply, info = "```perl\nprint eval join '+', split ' ', <STDIN>;\n```", {"test_cases": PAIRS}
    assert trl_reward(completions=[reply] * 2, verification_info=[info | {"language": "pl"}, info]) == [1, 0]
    assert Reward(language="perl")(completions=[reply], tests=[PAIRS], language=["en"]) == [1]


def test_a_question_in_a_column_named_inputs_hides_no_tests():
    row = {"inputs": ["Add two numbers."], "outputs": ["Like so."], "test_cases": [PAIRS]}
    assert trl_reward(completions=PROGRAMS[:1], **row) == [1]


def test_a_named_column():
    reward = Reward(tests_column="hidden")
    assert reward(completions=["print(4)"], tests=[PAIRS], hidden=[PAIRS[1:]]) == [1]
    assert reward.compute_score("x", "print(4)", "", {"hidden": PAIRS[1:]})["score"] == 1
    with pytest.raises(InputError, match="no column is named 'hidden'"):
        reward(completions=["print(4)"], tests=[PAIRS])
    with pytest.raises(InputError, match=r"no column holds tests.*found: hidden"):
        trl_reward(completions=["print(4)"], hidden=[PAIRS])
    with pytest.raises(InputError, match="2 rows for 1 completions"):
        trl_reward(completions=["print(4)"], tests=PAIRS)


BROKEN = [
    *(None, "", [], {}, "[]", "42", 42, '{"inputs": ["1"', "[" * 5000, [""], [None], np.array([])),
    *({"inputs": [], "outputs": []}, {"inputs": ["1"], "outputs": []}, {"inputs": ["1"]}, {"test_list": [1]}),
    *([{"input": "1", "output": None}], {"tests": PAIRS, "language": "cobol"}, {"tests": PAIRS, "limits": 3}),
    *(CHECK, "import math\nLIMIT = 3\ndef check_add():\n    assert add(1, 2) == LIMIT\n"),
]


@pytest.mark.parametrize("tests", BROKEN, ids=lambda tests: repr(tests)[:30])
def test_broken_tests_are_not_the_models_fault(tests):
    assert trl_reward(completions=[PROGRAMS[0], "", PROGRAMS[0]], tests=[tests, tests, PAIRS]) == [
        None,
        None,
        1,
    ]
    with pytest.raises(InputError, match=r"a sample of 'taco' could not be judged.*'fallback'"):
        compute_score("taco", PROGRAMS[0], tests)
    flagged = compute_score("taco", PROGRAMS[0], tests, fallback=0.25)
    assert (flagged["score"], flagged["unjudged"], flagged["verdict"]) == (0.25, 1, "bad_tests")

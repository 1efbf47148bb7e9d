import json
import math

import numpy
import pytest

from halubox.datasets.logprobs import summarise
from halubox.model.errors import InputError

VALUES = [-0.5, -2.0, -0.5]
FIGURES = {"mean": -1.0, "min": -2.0, "sum": -3.0}
TOKENS = [{"token": "x", "logprob": value, "top_logprobs": [{"logprob": -0.01}]} for value in VALUES]
CHAT = {"message": {"role": "assistant", "content": "xxx"}, "logprobs": {"content": TOKENS, "refusal": None}}
RIVALS = [{"1": {"logprob": -0.1, "rank": 1}, "7": {"logprob": value, "rank": 2}} for value in VALUES]
PARTS = [{"type": "output_text", "logprobs": TOKENS[:1]}, {"type": "output_text", "logprobs": TOKENS[1:]}]

SHAPES = {
    "list": {"logprobs": VALUES},
    "token_logprobs": {"logprobs": None, "token_logprobs": VALUES},
    "array": {"logprobs": numpy.array(VALUES, dtype="float32")},
    "chat": CHAT,
    "completions": {"logprobs": {"tokens": list("pxxx"), "token_logprobs": [None, *VALUES]}},
    "response": {"choices": [CHAT]},
    "request beside response": {"logprobs": True, "response": {"choices": [CHAT]}},
    "batch": {"custom_id": "a", "response": {"status_code": 200, "body": {"choices": [CHAT]}}},
    "responses list": {"logprobs": TOKENS},
    "responses": {"output": [{"type": "reasoning", "content": None}, {"type": "message", "content": PARTS}]},
    "vllm": {"outputs": [{"text": "xxx", "token_ids": [7, 7, 7], "logprobs": RIVALS}]},
    "vllm without rivals": {"logprobs": [{7: value} for value in VALUES]},
    "summary": {"logprobs": FIGURES},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_figures(shape):
    assert summarise(SHAPES[shape]) == FIGURES


@pytest.mark.parametrize(
    "row",
    [
        {"completion": "x", "output": "3", "outputs": ["3"]},
        {"logprobs": None},
        {"logprobs": []},
        {"logprobs": [None]},
        {"logprobs": {"content": None}},
        {"choices": [{"text": "x", "logprobs": None}, {"text": "y", "logprobs": None}]},
    ],
    ids=json.dumps,
)
def test_a_row_without_any_gives_none(row):
    assert summarise(row) is None


@pytest.mark.parametrize(
    ("logprobs", "words"),
    [
        ([-1, None], "token 2"),
        ([-1, "-2"], "token 2"),
        ([False], "finite"),
        ([math.nan], "finite"),
        ([-math.inf], "finite"),
        ([-(10**400)], "finite"),
        ([-1e308, -1e308], "sum"),
        ([0.9, 0.4], "above 0"),
        ([{"token": "x"}], "token 1"),
        ("-1 -2", "must be a list"),
        (-0.3, "must be a list"),
        ({"tokens": ["x"]}, "neither"),
        (RIVALS, "token_ids"),
    ],
)
def test_malformed_ones_are_refused(logprobs, words):
    with pytest.raises(InputError, match=words):
        summarise({"logprobs": logprobs})


@pytest.mark.parametrize(
    "row", [{"choices": [{"text": ""}, CHAT]}, {"completions": ["", "xxx"], "logprobs": [[], VALUES]}]
)
def test_several_replies_keep_their_own(row):
    assert [summarise(row, 0), summarise(row, 1)] == [None, FIGURES]
    with pytest.raises(InputError, match="2 replies"):
        summarise(row)
    with pytest.raises(InputError, match="reply 3"):
        summarise(row, 2)


def test_openais_mark_counts_as_a_very_unlikely_token():
    rare = math.log(1e-6)
    figures = summarise({"logprobs": [-1.0, -9999.0]})
    assert figures == pytest.approx({"mean": (rare - 1) / 2, "min": rare, "sum": rare - 1})
    token = {"logprob": -9999, "top_logprobs": [{"logprob": n} for n in (0.0, -25.0, -9999.0)]}
    assert summarise({"logprobs": {"content": [token]}})["min"] == -25.0

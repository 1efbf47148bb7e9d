"""The values of call tests."""

import random

import pytest

from halubox import Compare
from halubox.values import dumps, loads, value_difference

HUGE = 10**10_000 + 7


@pytest.mark.parametrize(
    ("expected", "returned", "matches"),
    [
        (True, "1", False),
        (1, "true", False),
        ([0], "[false]", False),
        (None, "0", False),
        ("1", "1", False),
        (3, "3.0", True),
        (0.3, "0.30000000000000004", True),
        (0.5, "0.500001", True),
        (0.5, "0.50001", False),
        (1e12, "1000000000001", True),
        (10**12, "1000000000001.0", False),
        (2**63, str(2**63 + 1), False),
        (float("nan"), "NaN", True),
        (float("inf"), "1e308", False),
        (1.5, "1" + "0" * 400, False),
        ({"a": 1, "b": [2]}, '{"b":[2],"a":1}', True),
        ({"a": 1}, '{"a": 1, "b": 2}', False),
        ([1, 2, 3], "1", False),
        ([1], "1", False),
        (1, "[" * 100_000, False),
        (1, "9" * 1_000_000, False),
        (1, "", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_matching(expected, returned, matches):
    assert (value_difference(expected, returned, Compare()) is None) == matches


def test_the_message_says_where():
    assert value_difference({"a": [1, 2]}, '{"a": [1, 3]}', Compare()) == 'at ["a"][1]: expected 2, got 3'


def test_integers_of_any_length():
    assert loads(dumps({"n": [HUGE, -HUGE]})) == {"n": [HUGE, -HUGE]}
    assert value_difference(HUGE, dumps(HUGE + 1), Compare())


@pytest.mark.parametrize(
    ("expected", "returned", "matches"),
    [
        (True, "1", True),
        (False, '""', True),
        (True, "2", False),
        (12, '"12"', True),
        ("12", "12", True),
        ("012", "12", False),
    ],
)
def test_untyped_scalars_are_read_as_the_kind_expected(expected, returned, matches):
    assert (value_difference([expected], f"[{returned}]", Compare(), untyped=True) is None) == matches


def test_apps_may_wrap_the_answer_but_a_first_element_is_not_enough():
    assert value_difference([[1, 2]], "[1, 2]", Compare("apps")) is None
    assert value_difference([1, 2], "1", Compare("apps"))


def random_value(chance, depth=0):
    kinds = [None, True, False, chance.randrange(-9, 9), chance.randrange(9) + 0.5, chance.choice('aé"\n😀')]
    if depth < 3 and chance.random() < 0.6:
        items = [random_value(chance, depth + 1) for _ in range(chance.randrange(4))]
        return chance.choice([items, {str(n): item for n, item in enumerate(items)}])
    return chance.choice(kinds)


def test_values_match_exactly_when_their_texts_do():
    chance = random.Random(5)
    for _ in range(3000):
        one, other = random_value(chance), random_value(chance)
        assert value_difference(one, f" {dumps(one)}", Compare()) is None
        assert (value_difference(one, dumps(other), Compare()) is None) == (dumps(one) == dumps(other))

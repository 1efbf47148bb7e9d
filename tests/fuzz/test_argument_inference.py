"""What draws keep of their seeds, and what they try."""

import re
from random import Random

import pytest

from halubox.fuzz.calls import call_spaces
from halubox.fuzz.domains.base import WAYS
from halubox.fuzz.space import Reach


def drawn(seeds, count=150, ways=("smaller", "shorter"), constants=()):
    space, chance = call_spaces(seeds)[0], Random(1)
    space.reach = Reach(ways, constants=constants)
    return [space.draw(chance) for _ in range(count)]


def balanced(text):
    while "()" in text:
        text = text.replace("()", "")
    return not text


KEPT = {
    "signs and emptiness": ([[[3, 1, 4], 7], [[9, 2], 5]], lambda xs, k: xs and min(*xs, k) > 0),
    "32 bits": ([[2**31 - 1], [-(2**31)]], lambda n: -(2**31) <= n < 2**31),
    "short floats": ([[1.5], [0.25]], lambda x: type(x) is float and x > 0 and len(repr(x)) < 7),
    "bits": ([[[1, 0, 1, 1]]], lambda xs: set(xs) <= {0, 1}),
    "binary": ([["0101", "0011"], ["1", "0"]], lambda a, b: len(a) == len(b) and set(a + b) <= set("01")),
    "lower case": ([["hello"], ["abc"]], lambda s: re.fullmatch("[a-z]+", s)),
    "sentences": ([["one two"], ["a b cd"]], lambda s: re.fullmatch("[a-z]+( [a-z]+)*", s)),
    "brackets": ([["(()) ()"], ["(()())"]], lambda s: all(g and balanced(g) for g in s.split(" "))),
    "dates": ([["2020-01-15"], ["1999-12-03"]], lambda s: re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])-[01]\d", s)),
    "records": ([[[["a", 1], ["bc", 2]]]], lambda rows: all([*map(type, r)] == [str, int] for r in rows)),
    "intervals": ([[[[1, 3], [2, 6], [8, 10]]]], lambda pairs: all(a <= b for a, b in pairs)),
    "rectangles": ([[[[1, 2, 3], [6, 5, 4]]], [[[1], [2]]]], lambda m: len({len(row) for row in m}) == 1),
    "squares": ([[[[1, 2], [4, 3]]], [[[7] * 3] * 3]], lambda m: all(len(row) == len(m) for row in m)),
    "grids": ([[["#..", ".#."]]], lambda g: len({len(row) for row in g}) == 1 and set("".join(g)) <= {*"#."}),
    "sorted": ([[[1, 4, 9], 40], [[2, 3, 8, 20], 3]], lambda xs, _: xs == sorted(xs)),
    "permutations": ([[[2, 0, 1, 3]], [[4, 0, 3, 1, 2]]], lambda p: sorted(p) == [*range(len(p))]),
    "a length": ([[[5, 9, 2], 3], [[7, 1], 2]], lambda xs, n: n == len(xs)),
    "an index": ([[[50, 90, 20], 2], [[70, 10], 0]], lambda xs, i: 0 <= i < len(xs)),
    "nodes": ([[3, [[0, 1], [2, 1]]], [5, [[4, 0]]]], lambda n, edges: max(map(max, edges)) < n),
    "low and high": ([[1, 5], [3, 30], [7, 8]], lambda low, high: low <= high),
    "unmixed lists": ([[[3, 1]], [["b", "a"]]], lambda xs: len({*map(type, xs)}) == 1),
}


@pytest.mark.parametrize("name", KEPT)
def test_draws_and_their_cuts_keep(name):
    seeds, holds = KEPT[name]
    inputs, space = drawn(seeds, 80), call_spaces(seeds)[0]
    assert len({repr(arguments) for arguments in inputs}) > 20
    for arguments in inputs + [cut for given in inputs[:4] for cut in space.smaller(given)]:
        assert holds(*arguments), arguments


TRIED = {
    "disorder": ([[[1, 2, 3, 4]]], lambda xs: xs not in (sorted(xs), sorted(xs)[::-1])),
    "a singleton": ([[[5, 2, 8]]], lambda xs: len(xs) == 1),
    "a tied maximum": ([[[5, 200, 81]]], lambda xs: xs.count(max(xs)) == 2),
    "a palindrome": ([["jerry"]], lambda s: len(set(s)) > 1 and s == s[::-1]),
    "a longer string": ([["x"]], lambda s: len(s) > 4),
    "an item with the other inside": (
        [[["a", "cd"], "john"]],
        lambda xs, t: any(t in x and t != x for x in xs),
    ),
    "equal arguments": ([[100, 37]], lambda a, b: a == b),
}


@pytest.mark.parametrize("name", TRIED)
def test_draws_try(name):
    seeds, holds = TRIED[name]
    assert any(holds(*arguments) for arguments in drawn(seeds))


def test_wide_leaves_signs_and_emptiness_but_keeps_a_length():
    inputs = drawn([[[5, 9, 2], 3], [[7, 1], 2]], ways=WAYS, count=400)
    assert [[], 0] in inputs
    assert any(x < 0 for xs, _ in inputs for x in xs)
    assert all(len(xs) == n for xs, n in inputs)


def test_only_an_open_type_gives_alternatives():
    assert len(call_spaces([[[1]]])) == 1
    spaces = call_spaces([[[]]])
    kinds = [{type(x) for n in range(9) for x in space.draw(Random(n))[0]} for space in spaces]
    assert kinds == [{int}, {str}, {list}]


def test_the_references_constants_are_tried():
    assert [777] in drawn([[5], [900]], constants=[777])


@pytest.mark.parametrize(
    ("arguments", "ways"),
    [
        ([[4, 4, 1], "ab"], []),
        ([[], "ab"], ["empty"]),
        ([[0, -3], "ab"], ["zero", "negative"]),
        ([[10**6], "A!"], ["larger", "shorter", "characters"]),
        ([[1, 2], 7], ["shape"]),
    ],
)
def test_an_input_is_placed_within_the_seeds_or_beyond_them(arguments, ways):
    assert call_spaces([[[3, 1, 4], "hello"], [[9, 2], "world"]])[0].beyond(arguments) == ways

"""What holds for any seeds at all."""

import copy
import os
import subprocess
import sys
from random import Random

import pytest

from halubox.fuzz.calls import call_spaces
from halubox.fuzz.domains.base import WAYS
from halubox.fuzz.space import Reach

LEAVES = [
    [0, 1, -1, 2, 3, 7, 10**30, -(10**400)],
    [0, 1, 2, 3],
    [0.0, -2.5, 1e-300, 1e308, 5e-324, 0.1],
    ["", "a", "a b", " ", "()", ")(", "1", "007", "-1.5", "1-2", "a,b", "é\n", "ß", "x+1", "IV", "²"],
    [None, True, b"", b"\xff a", 1j, 2, "b", 1.5],
]


def literal(chance, depth, leaves):
    if not depth or chance.random() < 0.1:
        return chance.choice(leaves)
    items = [literal(chance, depth - 1, leaves) for _ in range(chance.choice((0, 1, 2, 2, 3)))]
    kind = chance.choice((list, list, list, list, tuple, set, dict))
    if kind in (set, dict):
        keys = [chance.choice(leaves) for _ in items]
        return set(keys) if kind is set else dict(zip(keys, items, strict=True))
    return kind(items)


def any_seeds(chance):
    places = [(chance.randint(0, 2), chance.choice(LEAVES)) for _ in range(chance.randint(0, 3))]
    return [[literal(chance, *place) for place in places] for _ in range(chance.randint(1, 4))]


def shrunk(space, given, fails=lambda _: True):
    for _ in range(500):
        cut = next(filter(fails, space.smaller(given)), None)
        if cut is None:
            return given
        given = cut
    pytest.fail(f"still shrinking: {given}")


def check_any_seeds(number):
    chance = Random(number)
    seeds = any_seeds(chance)
    before = copy.deepcopy(seeds)
    for space in call_spaces(seeds):
        space.reach = Reach(WAYS * (number % 2))
        assert space.describe().isprintable()
        for _ in range(6):
            arguments = space.draw(chance)
            for value, *seen in zip(arguments, *seeds, strict=True):
                assert type(value) in map(type, seen)
        assert len(shrunk(space, arguments)) == len(arguments)
        stranger = any_seeds(chance)[0]
        assert len(shrunk(space, stranger)) == len(stranger)
    assert seeds == before


def test_any_seeds_keep_their_types_and_any_input_shrinks_to_an_end():
    for number in range(120):
        check_any_seeds(number)


def test_draws_depend_on_neither_hashing_nor_earlier_draws():
    seeds = [[{"a", "bc", "d"}, {"k": (1, "x y"), "l": (2, "z")}, "e-f!?"]]
    space = call_spaces(seeds)[0]
    backwards = [space.draw(Random(n)) for n in reversed(range(20))]
    expected = repr([[sorted(words), *rest] for words, *rest in backwards[::-1]])
    script = f"""
from random import Random
from halubox.fuzz.calls import call_spaces
space = call_spaces({seeds})[0]
print([[sorted(words), *rest] for words, *rest in (space.draw(Random(n)) for n in range(20))])
"""
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    assert (
        subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == expected + "\n"
    )


def test_huge_seeds_give_small_draws():
    numbers = [n * 7919 % 1000 for n in range(20_000)]
    space = call_spaces([[numbers, len(numbers), "ab " * 9_000, "()" * 30_000]])[0]
    for number in range(20):
        xs, n, words, brackets = space.draw(Random(number))
        assert len(xs) == n <= 70
        assert len(words + brackets) < 2000


def test_shrinking_finds_a_threshold_and_follows_a_length():
    space = call_spaces([[[900, 2, 5], 3], [[4], 1]])[0]
    assert shrunk(space, [[3, 870, 12, 9], 4], lambda cut: max(cut[0]) >= 137) == [[137], 1]


def test_an_outsider_keeps_the_invariants_that_it_has():
    space = call_spaces([[[9, 2, 5]], [[4]]])[0]
    assert shrunk(space, [[7, 10**6, 3]], lambda cut: max(cut[0]) >= 5000) == [[5000]]
    assert shrunk(space, [[7, 10**6, 3]]) == [[1]]

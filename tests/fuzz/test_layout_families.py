"""For each family of layouts, a strict reader written here must accept every draw and every shrink."""

import re
from itertools import islice
from random import Random

import pytest

from halubox.fuzz.space import Reach
from halubox.fuzz.stdin.layout import stdin_spaces


class Input:
    def __init__(self, text):
        assert text.endswith("\n")
        self.lines = text.split("\n")[:-1]
        self.sizes = []

    def line(self, pattern):
        line = self.lines.pop(0)
        assert re.fullmatch(pattern, line)
        return line

    def ints(self, count=None, low=-(10**9), high=10**9):
        values = [int(word) for word in self.line(r"(-?\d+( -?\d+)*)?").split()]
        assert count in (None, len(values))
        assert all(low <= value <= high for value in values)
        return values

    def counts(self, count, low=1):
        values = self.ints(count, low)
        self.sizes += values
        return values


FAMILIES = {}


def family(*seeds, varies=True, least):
    """`least` is the most words that a fully shrunk input may have."""

    def register(reader):
        FAMILIES[reader.__name__] = (reader, seeds, varies, least)

    return register


def assert_connected(n, edges):
    reached = {1}
    for _ in range(n):
        reached |= {vertex for edge in edges if reached & set(edge) for vertex in edge}
    assert reached == set(range(1, n + 1))


@family("1 2\n", varies=False, least=2)
def pair(text):
    text.ints(2, 1)


@family("3\n1 2 3\n", least=2)
def row(text):
    text.ints(*text.counts(1), low=1)


@family("4 10 20 30 40\n", least=2)
def row_after_its_count(text):
    n, *items = text.ints(low=1)
    text.sizes.append(n)
    assert len(items) == n


@family("3\n4 9 2\n7 1 15\n", least=3)
def rows_sharing_a_count(text):
    (n,) = text.counts(1)
    text.ints(n, 1)
    text.ints(n, 1)


@family("3 4\n14 9 2\n7 1 15 8\n", least=4)
def rows_with_a_count_each(text):
    for n in text.counts(2):
        text.ints(n, 1)


@family("5 2\n50 110 130 40 120\n", least=3)
def row_and_a_smaller_number(text):
    n, k = text.counts(2)
    assert k <= n
    text.ints(n, 1)


@family("3\n10 2\n3 40\n5 6\n", least=3)
def records(text):
    for _ in range(*text.counts(1)):
        text.ints(2, 1)


@family("2 3\n1 2 3\n4 5 6\n", least=3)
def matrix(text):
    n, m = text.counts(2)
    for _ in range(n):
        text.ints(m, 1)


@family("4\n0 3 8 2\n3 0 5 9\n8 5 0 1\n2 9 1 0\n", least=2)
def distances(text):
    (n,) = text.counts(1)
    rows = [text.ints(n, 0) for _ in range(n)]
    assert all(rows[y][x] == rows[x][y] and not rows[y][y] for y in range(n) for x in range(n))


@family("3 4\nS..#\n.#..\n..#G\n", least=4)
def maze(text):
    n, m = text.counts(2)
    cells = "".join(text.line(rf"[.#SG]{{{m}}}") for _ in range(n))
    assert cells.count("S") == cells.count("G") == 1


@family("5\nhello\n", least=2)
def string_of_given_length(text):
    text.line(f"[a-z]{{{text.counts(1)[0]}}}")


@family("5\n01011\n11001\n", least=3)
def bit_strings(text):
    (n,) = text.counts(1)
    text.line(f"[01]{{{n}}}")
    text.line(f"[01]{{{n}}}")


@family("2\n3\n1 2 3\n4\n5 -6 7 8\n", least=3)
def cases(text):
    for _ in range(*text.counts(1)):
        text.ints(*text.counts(1))


@family("2\n2 3\n.#.\n##.\n3 4\n....\n#..#\n.##.\n", least=4)
def cases_of_grids(text):
    for _ in range(*text.counts(1)):
        n, m = text.counts(2)
        for _ in range(n):
            text.line(f"[.#]{{{m}}}")


@family("3\n1\n4\n1 2\n2 3\n2 4\n3\n3 1\n2 1\n", least=2)
def cases_of_trees(text):
    for _ in range(*text.counts(1)):
        (n,) = text.counts(1)
        assert_connected(n, [text.ints(2, 1, n) for _ in range(n - 1)])


@family("5\n1 2\n3 1\n3 4\n5 3\n", least=3)
def tree(text):
    (n,) = text.counts(1)
    assert_connected(n, [text.ints(2, 1, n) for _ in range(n - 1)])


@family("6\n1 1 2 3 3\n", "4\n1 2 1\n", least=2)
def parents(text):
    (n,) = text.counts(1)
    assert all(1 <= parent < child for child, parent in enumerate(text.ints(n - 1), 2))


@family("4 5\n1 2 7\n2 3 10\n4 3 2\n1 4 30\n1 3 8\n", least=5)
def weighted_graph(text):
    n, m = text.counts(2)
    edges = [text.ints(3, 1)[:2] for _ in range(m)]
    assert_connected(n, edges)
    assert len({frozenset(edge) for edge in edges if edge[0] != edge[1]}) == m


@family("5 3\n10 4 17 8 2\n1 3\n2 5\n4 4\n", least=5)
def range_queries(text):
    n, q = text.counts(2)
    text.ints(n, 1)
    for _ in range(q):
        left, right = text.ints(2, 1, n)
        assert left <= right


@family("3 20\n50 7 19\n" + "1\n3\n2\n3\n" * 5, least=4)
def many_indices_into_a_short_row(text):
    n, q = text.counts(2)
    text.ints(n, 1)
    for _ in range(q):
        text.ints(1, 1, n)


@family("6\n3 1 6 2 5 4\n", least=2)
def permutation(text):
    (n,) = text.counts(1)
    assert sorted(text.ints(n)) == list(range(1, n + 1))


@family("6\n2 5 5 11 30 47\n", least=2)
def sorted_row(text):
    items = text.ints(*text.counts(1), low=1)
    assert items == sorted(items)


@family("3\n2 10 7\n1 40\n3 5 9 12\n", least=3)
def ragged_rows(text):
    for _ in range(*text.counts(1)):
        k, *items = text.ints(low=1)
        assert len(items) == k


@family("5\npush 3\npush 18\npop\npush 7\ntop\n", least=3)
def commands(text):
    for _ in range(*text.counts(1)):
        text.line(r"push [1-9]\d*|pop|top")


@family("3\n0.50 2.25 10.75\n", least=2)
def decimals(text):
    (n,) = text.counts(1)
    text.line(rf"\d+\.\d\d( \d+\.\d\d){{{n - 1}}}")


@family("3\n09:15\n23:40\n12:05\n", least=2)
def times(text):
    for _ in range(*text.counts(1)):
        text.line(r"([01]\d|2[0-3]):[0-5]\d")


@family("1 5\n10 20\n", "7 3\n8 8\n100 2\n", least=2)
def until_the_end(text):
    text.sizes.append(len(text.lines))
    while text.lines:
        text.ints(2, 1)


@family("11 5\n10 20\n7 3\n0 0\n", least=4)
def until_zeros(text):
    text.sizes.append(len(text.lines))
    while text.ints(2, 0) != [0, 0]:
        pass


@family("3\n5 1 9\n4\n7 7 2 30\n0\n", least=3)
def cases_until_zero(text):
    while n := text.counts(1, low=0)[0]:
        text.ints(n, 1)


@family("4 17 9 0\n", "25 3 8 8 41 6 0\n", least=2)
def row_until_zero(text):
    *items, last = text.ints(low=0)
    text.sizes.append(len(items))
    assert last == 0 and 0 not in items


@family("the quick brown fox jumps\n", "hello there\n", least=1)
def prose(text):
    text.sizes.append(len(text.line("[a-z]+( [a-z]+)*").split()))


@family("2\n1 2\n3 4\n", varies=False, least=5)
def pairs_or_a_square_or_two_rows(text):
    assert text.counts(1) == [2]
    text.ints(2, 1)
    text.ints(2, 1)


@family("3 3\n10 20\n30 40\n50 60\n", least=4)
def either_number_may_be_the_count(text):
    n, m = text.counts(2)
    assert n == m
    for _ in range(n):
        text.ints(2, 1)


def read(reader, text):
    given = Input(text)
    try:
        reader(given)
        assert not given.lines
    except (AssertionError, IndexError, ValueError) as error:
        raise AssertionError(f"not a valid input: {text!r}") from error
    return tuple(given.sizes)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.slow
def test_draws_and_shrinks_keep_the_layout(name):
    reader, seeds, varies, least = FAMILIES[name]
    space = stdin_spaces(seeds)[0]
    space.reach = Reach(("smaller", "shorter"))
    draws = [space.draw(Random(seed)) for seed in range(40)]
    sizes = {read(reader, text) for text in draws}
    assert len(set(draws)) >= 20, space.describe()
    assert not varies or len(sizes) >= 5, space.describe()
    for text in draws[:3]:
        for _ in range(500):
            simpler = list(islice(space.smaller(text), 8))
            for candidate in simpler:
                read(reader, candidate)
            if not simpler:
                break
            text = simpler[0]
        assert not simpler
        assert len(text.split()) <= least, text

"""What stdin spaces promise beyond the layout: reach, repeatability, tolerance and the fallback."""

import os
import subprocess
import sys
from itertools import islice
from random import Random

import pytest

from halubox.fuzz.domains.base import WAYS
from halubox.fuzz.reach import SIZES
from halubox.fuzz.space import Reach
from halubox.fuzz.stdin.layout import stdin_spaces


def draws(space, count=150):
    chance = Random(7)
    return [space.draw(chance) for _ in range(count)]


def best_of(seeds, ways=SIZES, growth=32):
    space = stdin_spaces(seeds)[0]
    space.reach = Reach(ways, growth)
    return space


def rows(seeds, **options):
    found = []
    for text in draws(best_of(seeds, **options)):
        count, row = text.splitlines()
        found.append([int(word) for word in row.split()])
        assert int(count) == len(found[-1])
    return found


def shrunk(space, text, fails):
    while simpler := next(filter(fails, space.smaller(text)), None):
        text = simpler
    return text


def test_a_tiny_seed_leads_to_searching_lists():
    found = rows(["3\n1 2 3\n"])
    long = [row for row in found if len(row) > 3]
    assert {len(str(value)) for row in found for value in row} == {1, 2, 3}
    assert min(map(min, found)) == 1
    assert min(map(len, found)) == 1 and max(map(len, found)) > 10
    assert any(len(set(row)) == 1 for row in long)
    assert any(row == sorted(row) and len(set(row)) > 2 for row in long)


def test_wide_leaves_signs_and_ranges_but_not_the_layout():
    values = [value for row in rows(["3\n1 2 3\n"], ways=WAYS, growth=2**25) for value in row]
    assert 0 in values and min(values) < 0 and 10**6 < max(values) <= 10**9


@pytest.mark.parametrize(
    "seed", ["3\r\n1 2 3\r\n", "3 \n1 2 3  \n\n\n", "3\n1 2 3", "\ufeff3\n1\t2\t3\n", "3\n 1  2  3\n"]
)
def test_line_ends_and_blanks_make_no_difference(seed):
    assert draws(stdin_spaces([seed, ""])[0], 10) == draws(stdin_spaces(["3\n1 2 3\n"])[0], 10)


def test_a_malformed_minority_is_left_out():
    seeds = ["3\n1 2 3\n", "2\n40 5\n", "4\n9 9 1 17\n", "5\n1 2\n", "1\n8\n", "oops\n"]
    assert len({len(row) for row in rows(seeds)}) > 5


@pytest.mark.parametrize("seeds", [[""], ["\n", " "]])
def test_without_content_the_only_input_is_empty(seeds):
    space = stdin_spaces(seeds)[0]
    assert not space.draw(Random(0)).strip() and not list(space.smaller(""))


def test_a_count_that_looks_like_bits_is_a_count():
    lengths = {len(row) for row in rows(["1011\n" + "7 12 5 " * 337])}
    assert min(lengths) == 1 and max(lengths) <= 2000


def test_the_fallback_keeps_shapes_and_counts():
    texts = draws(stdin_spaces(["2\n6\n10 25 31 8 17 3\n2\n70 40\n"])[-1])
    assert len(set(texts)) > 20
    for text in texts:
        lines = [line.split() for line in text.splitlines()]
        assert [len(line) for line in lines] == [1, 1, 6, 1, 2]
        assert [lines[0], lines[1], lines[3]] == [["2"], ["6"], ["2"]]


def test_a_count_with_an_unknown_rule_is_not_varied():
    seeds = [f"{n}\n{' '.join(str(11 + 7 * i % 30) for i in range(2**n))}\n" for n in (2, 3, 4)]
    for text in draws(stdin_spaces(seeds)[0], 30):
        n, *items = text.split()
        assert len(items) == 2 ** int(n)


def test_shrinking_keeps_the_failure_and_little_else():
    space = best_of(["2\n3\n1 2 3\n4\n5 6 7 8\n"])
    given = "3\n2\n4 9\n5\n17 3 640 22 8\n1\n77\n"
    assert shrunk(space, given, lambda text: max(map(int, text.split())) >= 100) == "1\n1\n100\n"


def test_texts_outside_the_space_are_tolerated():
    best, others = best_of(["3\n1 2 3\n"]), stdin_spaces(["3\n1 2 3\n"])[1:]
    assert shrunk(best, "3\n-5 4000000 2\n", lambda text: "-5" in text) == "1\n-5\n"
    for space in (best, *others):
        for text in ("", "4\n1 2\n", "2\nx y\n", "9" * 5000, "²\n1 2\n"):
            assert text not in list(islice(space.smaller(text), 50))


def test_a_huge_seed_gives_inputs_of_a_bounded_size():
    chance = Random(1)
    seed = "3000\n" + "".join(f"{chance.randint(1, 10**9)} {chance.randint(1, 10**9)}\n" for _ in range(3000))
    space = best_of([seed])
    for text in draws(space, 3):
        count, *records = text.splitlines()
        assert int(count) == len(records) <= 2000
    assert len(next(space.smaller(seed)).split()) <= 3001


def test_any_seeds_give_spaces_that_draw_and_shrink():
    chance = Random(3)
    words = ["0", "1", "1", "2", "2", "3", "4", "-1", "17", "0.5", "ab", "#.", "01", "é", "1:2", "9" * 30]
    for _ in range(60):
        pool = words[: chance.choice((7, 9, len(words)))]
        seeds = [
            "\n".join(
                " ".join(chance.choices(pool, k=chance.randint(0, 3))) for _ in range(chance.randint(1, 4))
            )
            for _ in range(chance.choice((1, 1, 2, 3)))
        ]
        for space in stdin_spaces(seeds):
            assert "\n" not in space.describe()
            for text in (space.draw(chance), *seeds):
                assert text not in list(islice(space.smaller(text), 10)), seeds


def test_draws_are_the_same_in_every_process():
    program = (
        "from random import Random; from halubox.fuzz.stdin.layout import stdin_spaces\n"
        "for seed in ('3 4\\nS..#\\n.#..\\n..#G\\n', '4\\nadd kiwi\\nadd fig\\nsize\\ndrop kiwi\\n'):\n"
        "    print([(s.describe(), s.draw(Random(n))) for s in stdin_spaces([seed]) for n in range(9)])"
    )
    outputs = {
        subprocess.check_output([sys.executable, "-c", program], env={**os.environ, "PYTHONHASHSEED": salt})
        for salt in ("1", "2")
    }
    assert len(outputs) == 1


def test_the_description_names_the_counts():
    assert stdin_spaces(["3\n1 2 3\n"])[0].describe() == "(length of #2, [2..10 × int 1..20])"

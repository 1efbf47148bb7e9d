"""What one column may hold: its values, its bounds by other fields, and its order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from math import lgamma, log
from typing import TypeAlias

from halubox.fuzz.layout.numbers import Numbers, integer
from halubox.fuzz.layout.words import Words

Bound: TypeAlias = tuple[int, int]
"""A slot, and what is added to its value."""


@dataclass
class Rule:
    values: Numbers | Words
    at_least: list[Bound] = field(default_factory=list)
    at_most: list[Bound] = field(default_factory=list)
    unlike: list[int] = field(default_factory=list)
    """Slots on the same line whose value it never has."""
    is_size: bool = False
    order: int = 0
    """1 if each list ascends, -1 if it descends."""
    distinct: bool = False
    permutation_from: int | None = None
    parents_from: int | None = None
    """Each item names an earlier one: the item at index i lies in base..base+i."""

    def limits(self, values: Numbers, slot: Callable[[int], str]) -> tuple[int, int]:
        lows = [(integer(slot(index)) or 0) + offset for index, offset in self.at_least]
        highs = [(integer(slot(index)) or 0) + offset for index, offset in self.at_most]
        return max([values.low, *lows]), min([values.high, *highs])

    def broken_in(self, group: list[int]) -> Iterator[str]:
        if self.order and not _ordered(group, self.order):
            yield "order"
        if self.distinct and len(set(group)) < len(group):
            yield "distinct"
        if self.permutation_from is not None and not _permutes(group, self.permutation_from):
            yield "permutation"
        if self.parents_from is not None and not _names_parents(group, self.parents_from):
            yield "parents"

    def learn_order(self, groups: list[list[int]], *, one_short: bool, in_rows: bool) -> None:
        """`one_short` says that each list has n - 1 items."""
        groups = [group for group in groups if group]
        telling = [group for group in groups if not is_counting(group)]
        items = sum(map(len, telling))
        if not items:
            return
        base = min(map(min, groups))
        if base in (0, 1) and one_short and items >= 3 and all(_names_parents(g, base) for g in groups):
            self.parents_from = base
            return
        if base in (0, 1) and items >= 4 and all(_permutes(group, base) for group in groups):
            self.permutation_from = base
            return
        distinct = all(len(set(group)) == len(group) for group in groups)
        # Chance puts k different values in order once in k! times.
        bits = sum(lgamma(len(set(group)) + 1) for group in telling) / log(2)
        for order in (1, -1):
            if bits >= (4.5 if order == 1 and in_rows else 9) and all(
                _ordered(group, order) for group in groups
            ):
                self.order = order
        collisions = sum(len(g) * (len(g) - 1) / 2 / (max(g) - min(g) + 1) for g in telling)
        self.distinct = distinct and (collisions >= 3.5 or (self.order != 0 and items >= 8))


def is_counting(group: list[int]) -> bool:
    """People write 1 2 3, 5 6 7 8 or 10 20 30 for any list, so it shows nothing."""
    return any(group == [group[0] + step * at for at in range(len(group))] for step in (1, *group[:1]))


def _ordered(group: list[int], order: int) -> bool:
    return all((after - before) * order >= 0 for before, after in pairwise(group))


def _permutes(group: list[int], base: int) -> bool:
    return sorted(group) == list(range(base, base + len(group)))


def _names_parents(group: list[int], base: int) -> bool:
    return all(base <= value <= base + index for index, value in enumerate(group))

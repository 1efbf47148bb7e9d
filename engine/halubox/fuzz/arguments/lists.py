"""Lists of any length, with their order and, for lists of rows, their layout."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from .hints import Slot
from .shape import WRONG_TYPE, Draw, Lengths, Shape, ill_typed
from .values import SEQUENCES, distinct, is_number

GRID_NAMES = r"grid|mat|board|maze|image"


@dataclass
class Items(Shape):
    item: Shape
    lengths: Lengths
    order: str = ""  # "ascending", "descending", or "permutation" of the numbers from `first`
    first: int = 0
    unique: bool = False
    layout: str = ""  # "rectangular", "square" or "symmetric"

    def fresh(self, draw: Draw) -> list[Any]:
        items: list[Any] = []
        for _ in range(self.lengths.fresh(draw)):
            again = items and not self.unique and draw.maybe(draw.echo / 4)
            items.append(draw.chance.choice(items) if again else self.item.fresh(draw))
        if draw.maybe(0.2):
            items = _arranged(items, draw)
        return self.tidy(items, draw)

    def vary(self, value: Any, draw: Draw) -> list[Any]:
        if not value:
            return self.fresh(draw)
        items, chance = list(value), draw.chance
        here, there, roll = chance.randrange(len(items)), chance.randrange(len(items)), chance.random()
        if roll < 0.4:
            items[here] = self.item.vary(items[here], draw)
        elif roll < 0.5:
            items[here] = items[there]
        elif roll < 0.6:
            items[here], items[there] = items[there], items[here]
        elif roll < 0.68 or self.lengths.fixed:
            items = _arranged(items, draw)
        elif roll < 0.84 and len(items) > self.lengths.least:
            del items[here]
        else:
            items.insert(chance.randint(0, len(items)), self.item.fresh(draw))
        return self.tidy(items, draw)

    def tidy(self, value: Any, draw: Draw) -> list[Any]:
        items = list(value)
        if self.layout and items:
            width = len(items[0]) if self.layout == "rectangular" else len(items)
            items = [self.item.resized(row, width, draw) for row in items]
        items = [self.item.tidy(item, draw) for item in items]
        if self.layout == "symmetric" and is_square(items):
            places = range(len(items))
            items = [type(items[y])(items[min(x, y)][max(x, y)] for x in places) for y in places]
        if self.order == "permutation":
            return self._ranked(items)
        if self.unique:
            items = distinct(items)
        return sorted(items, reverse=self.order == "descending") if self.order else items

    def faults(self, value: Any) -> set[str]:
        if type(value) is not list:
            return {WRONG_TYPE}
        faults = {f"item {fault}" for item in value for fault in self.item.faults(item)}
        if not ill_typed(faults):
            if self.order == "permutation":
                faults = set() if is_permutation(value, self.first) else {"order"}
            elif self.order and value != sorted(value, reverse=self.order == "descending"):
                faults.add("order")
            if self.unique and len(distinct(value)) < len(value):
                faults.add("repeats")
            if self.layout and not _LAYOUTS[self.layout](value):
                faults.add("layout")
        return faults | self.lengths.faults(len(value))

    def describe(self) -> str:
        traits = " ".join(filter(None, (self.layout, "unique" * self.unique, self.order)))
        return f"{traits} [{self.lengths.describe()} of {self.item.describe()}]".lstrip()

    def _ranked(self, items: list[Any]) -> list[Any]:
        cells = _cells(items)
        ranks = [0] * len(cells)
        for rank, place in enumerate(sorted(range(len(cells)), key=cells.__getitem__), self.first):
            ranks[place] = rank
        ranked = iter(ranks)
        return [[next(ranked) for _ in row] for row in items] if self.layout else ranks


def is_rectangular(rows: Sequence[Any]) -> bool:
    return len({len(row) for row in rows}) <= 1


def is_square(rows: Sequence[Any]) -> bool:
    return all(len(row) == len(rows) for row in rows)


def is_symmetric(rows: Sequence[Any]) -> bool:
    return is_square(rows) and all(rows[y][x] == rows[x][y] for y in range(len(rows)) for x in range(y))


_LAYOUTS = {"rectangular": is_rectangular, "square": is_square, "symmetric": is_symmetric}


def is_permutation(items: Sequence[Any], first: int) -> bool:
    cells = _cells(items)
    return all(type(cell) is int for cell in cells) and sorted(cells) == [*range(first, first + len(cells))]


def learn_layout(lists: Sequence[list[Any]], slot: Slot) -> str:
    rows = [row for rows in lists for row in rows]
    kinds = {type(row) for row in rows}
    if len(kinds) != 1 or not isinstance(rows[0], SEQUENCES) or not all(map(is_rectangular, lists)):
        return ""
    tall = [rows for rows in lists if len(rows) > 1 and len(rows[0]) > 1]
    if not slot.named(GRID_NAMES):
        drawn = kinds != {str} or not any(row.isalpha() for row in rows)
        if not tall or (not drawn and len(tall) < 3):
            return ""
    if not tall or not all(map(is_square, lists)):
        return "rectangular"
    telling = [rows for rows in tall if len(rows) > 2 and len(distinct(rows)) > 2]
    mirrored = len(telling) > 1 and kinds != {str} and not slot.source.decides
    return "symmetric" if mirrored and all(map(is_symmetric, lists)) else "square"


def learn_order(lists: Sequence[list[Any]], slot: Slot, layout: str) -> tuple[str, int]:
    source = slot.source
    flat = [_cells(items) if layout else items for items in lists if items]
    cells = [cell for items in flat for cell in items]
    if not (all(map(is_number, cells)) or all(type(cell) is str for cell in cells)):
        return "", 0
    shuffled = sum(sorted(items) not in (items, items[::-1]) for items in flat)
    if shuffled >= (1 if source.says("permut") else 2) and len(cells) >= (3 if source.says("permut") else 9):
        for first in (0, 1):
            if all(is_permutation(items, first) for items in lists):
                return "permutation", first
    if layout or (source.decides and slot.alone):
        return "", 0
    evidence = sum(map(_surprise, flat))
    expected = source.has(r"bisect|\bmid\b|(lower|upper)_bound") or source.says(r"binary.?search")
    if source.has(r"\bsort(ed)?\b"):
        # It may sort because its input is not, and then the seeds that a bug passes are the sorted ones.
        evident = evidence >= (4 if slot.alone else 2)
        expected = not slot.alone and re.search(r"(?i)merge|sorted", source.call) is not None
    else:
        evident = evidence >= 1.5
        expected = expected or source.says(r"sorted.?(arr|list)|merge.?sorted")
    if (evident or expected) and all(items == sorted(items) for items in flat):
        return "ascending", 0
    if evident and all(items == sorted(items, reverse=True) for items in flat):
        return "descending", 0
    return "", 0


def learn_unique(lists: Sequence[list[Any]], slot: Slot) -> bool:
    """People rarely type duplicates, so their absence says little unless the reference speaks of it."""
    source = slot.source
    promised = source.says(r"(are|be|have|(list|array) of) (unique|distinct|different)|not contain duplicate")
    if not promised and (source.decides or source.has(r"(?i)set\b|count|unique")):
        return False
    if slot.depth or sum(len(items) >= 3 for items in lists) < (2 if promised else 8):
        return False
    return all(len(distinct(items)) == len(items) for items in lists)


def _surprise(items: Sequence[Any]) -> float:
    """How much it says that these are in order: little for 1, 2, 3 or "a", "b", "c", the easiest to type."""
    if len(items) < 3 or len(set(items)) < 2:
        return 0
    if isinstance(items[0], str):
        return 0.25 if all(len(item) == 1 for item in items) else 1
    try:
        steps = {round(abs(after - before), 6) for before, after in pairwise(items)}
    except OverflowError:
        return 1
    return 1 if len(steps) > 1 else 0.25 if steps <= {1, 10} else 0.5


def _cells(items: Sequence[Any]) -> list[Any]:
    return [cell for item in items for cell in (item if type(item) is list else [item])]


def _arranged(items: list[Any], draw: Draw) -> list[Any]:
    """Orders that chance alone seldom gives."""
    roll, length = draw.chance.random(), len(items)
    comparable = all(map(is_number, items)) or all(type(item) is str for item in items)
    if roll < 0.5 and comparable:
        items = sorted(items, reverse=roll < 0.15)
        turn = draw.chance.randint(0, length) if roll > 0.42 else 0
        return items[turn:] + items[:turn]
    if roll < 0.7:
        return items[: (length + 1) // 2] + items[: length // 2][::-1]
    if roll < 0.8:
        return items[:1] * length
    return draw.chance.sample(items, length)

"""Values with a fixed number of fields, and what ties one field to another."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from halubox.fuzz.domains.base import ORDER, SHAPE, Domain, Draw
from halubox.fuzz.domains.numbers import Integers
from halubox.fuzz.domains.sequences import Items
from halubox.fuzz.domains.traits import resized

Row = list[Any]
EACH = -1
_MOST_TIED = 10
_FORMS = ((0, 1), (1, 1), (-1, 1), (0, 2), (0, 3), (2, 1))
"""The offsets and divisors by which a count may follow from a length."""


def _at(value: Any, path: Sequence[int]) -> list[Any]:
    if not path:
        return [value]
    if not isinstance(value, list | tuple):
        return []
    parts = value if path[0] == EACH else value[path[0] : path[0] + 1]
    return [found for part in parts for found in _at(part, path[1:])]


def _changed(value: Any, path: Sequence[int], change: Callable[[Any], Any]) -> Any:
    if not path:
        return change(value)
    if not isinstance(value, list | tuple):
        return value
    return type(value)(
        _changed(part, path[1:], change) if path[0] in (EACH, place) else part
        for place, part in enumerate(value)
    )


class Measure(NamedTuple):
    """The integers, the lengths, or the last vertex of the graph, at a path into a row."""

    path: tuple[int, ...]
    what: str

    def all_in(self, row: Row) -> list[int]:
        found = _at(row, self.path)
        if self.what == "length":
            return [len(value) for value in found if isinstance(value, list | tuple | str)]
        if self.what == "vertices":
            ends = [end for n in (0, 1) for end in _at(found[0], (EACH, n)) if type(end) is int]
            return [max(ends) - min(ends) + 1] if ends else []
        return [value for value in found if type(value) is int]

    def one_in(self, row: Row) -> int | None:
        found = set(self.all_in(row))
        return found.pop() if len(found) == 1 else None


class Follows(NamedTuple):
    """A count or a length that is given by another length."""

    own: Measure
    other: Measure
    offset: int
    divisor: int
    way: str = SHAPE

    def holds(self, row: Row) -> bool:
        size = self.other.one_in(row)
        own = self.own.all_in(row)
        return size is not None and all(number * self.divisor == size + self.offset for number in own)

    def impose(self, row: Row) -> Row:
        size = ((self.other.one_in(row) or 0) + self.offset) // self.divisor
        counts = self.own.what == "value"
        return list(_changed(row, self.own.path, lambda old: size if counts else resized(old, size)))


class Below(NamedTuple):
    """Integers that never exceed another measure: the lower of two ends, or an index from `least` on."""

    own: Measure
    other: Measure
    offset: int
    least: int
    way: str = SHAPE

    def holds(self, row: Row) -> bool:
        limit = self.other.one_in(row)
        numbers = self.own.all_in(row)
        if self.way != ORDER and any(number < self.least for number in numbers):
            return False
        return limit is not None and all(number <= limit + self.offset for number in numbers)

    def impose(self, row: Row) -> Row:
        top = (self.other.one_in(row) or 0) + self.offset
        if self.way == ORDER:
            row, low, high = list(row), self.own.path[0], self.other.path[0]
            row[low], row[high] = row[high], row[low]
            return row
        span = max(1, top - self.least + 1)
        fits = range(self.least, top + 1)
        return list(_changed(row, self.own.path, lambda n: n if n in fits else self.least + n % span))


@dataclass
class Record(Domain):
    fields: Sequence[Domain]
    kind: Any
    ties: Sequence[Follows | Below] = ()

    def _fits(self, value: Any) -> bool:
        return type(value) is self.kind and len(value) == len(self.fields)

    def draw(self, draw: Draw) -> Any:
        return self._tied([field.draw(draw) for field in self.fields], draw)

    def vary(self, value: Any, draw: Draw) -> Any:
        if not self._fits(value) or not value:
            return self.draw(draw)
        row, place = list(value), draw.chance.randrange(len(value))
        row[place] = self.fields[place].vary(row[place], draw)
        return self._tied(row, draw)

    def tidy(self, value: Any, draw: Draw) -> Any:
        if not self._fits(value):
            return value
        return self._tied([f.tidy(part, draw) for f, part in zip(self.fields, value, strict=True)], draw)

    def _tied(self, row: Row, draw: Draw) -> Any:
        # Mending one tie can break another, so there is a second round.
        for tie in (*self.ties, *self.ties):
            if tie.way not in draw.ways and not tie.holds(row):
                row, place = tie.impose(row), tie.own.path[0]
                row[place] = self.fields[place].tidy(row[place], draw)
        return self.kind(row)

    def faults(self, value: Any) -> set[str]:
        if not self._fits(value):
            return {SHAPE}
        row = list(value)
        counts = {tie.own.path for tie in self.ties if isinstance(tie, Follows) and tie.own.what == "value"}
        found = [field.faults(row[n]) for n, field in enumerate(self.fields) if (n,) not in counts]
        return {tie.way for tie in self.ties if not tie.holds(row)}.union(*found)

    def describe(self) -> str:
        names = [field.describe() for field in self.fields]
        for tie in self.ties:
            what = "width" if len(tie.other.path) > 1 else tie.other.what
            other = f"{what} of #{tie.other.path[0] + 1}" + f"{tie.offset:+}" * bool(tie.offset)
            if isinstance(tie, Below):
                limit = f" up to {other}"
                names[tie.own.path[0]] += limit * (limit not in names[tie.own.path[0]])
            elif tie.own.what == "value":
                names[tie.own.path[0]] = other + f" / {tie.divisor}" * (tie.divisor > 1)
            else:
                names[tie.own.path[0]] += f" sized by {other}"
        return f"({', '.join(names)})"


def _measures(domain: Domain, path: tuple[int, ...]) -> Iterator[Measure]:
    yield Measure(path, "value" if isinstance(domain, Integers) else "length")
    if isinstance(domain, Items) and len(path) == 1:
        is_graph = any(trait.name == "connected" for trait in domain.traits)
        if is_graph:
            yield Measure(path, "vertices")
        if isinstance(domain.item, Record):
            for column, field in list(enumerate(domain.item.fields))[2 * is_graph :]:
                yield from _measures(field, (*path, EACH, column))
        else:
            yield from _measures(domain.item, (*path, EACH))


def _follows(rows: Sequence[Row], own: Measure, leaders: Sequence[Measure], eager: bool) -> Follows | None:
    for offset, divisor in _FORMS:
        for other in leaders:
            tie, sizes = Follows(own, other, offset, divisor), {other.one_in(row) for row in rows}
            plain = (offset, divisor) == (0, 1) and sizes != {1}
            shown = len(sizes) > 2 or (plain and (own.what == "value" or len(rows) > 1))
            if (shown or (eager and (own.what == "value" or plain))) and all(map(tie.holds, rows)):
                return tie
    return None


def _below(rows: Sequence[Row], own: Measure, other: Measure, eager: bool) -> Below | None:
    numbers = [number for row in rows for number in own.all_in(row)]
    if other.what == "value" and len(own.path) == 1:
        tie = Below(own, other, 0, 0, ORDER)
        apart = sum(own.one_in(row) != other.one_in(row) for row in rows)
        return tie if apart >= 3 - eager and all(map(tie.holds, rows)) else None
    # Small numbers are below most lengths by accident, so a plain list must show more.
    if min(numbers) < 0 or (len(own.path) == 2 and len(numbers) < 8):
        return None
    ties = (Below(own, other, offset, min(*numbers, 1)) for offset in ((-1, 0) if 0 in numbers else (0,)))
    held = next((tie for tie in ties if all(map(tie.holds, rows))), None)
    if held is None or other.what != "value" or (eager and len(own.path) > 2):
        return held
    # A number that counts nothing here is only a limit if some item of the list reaches it.
    items = Measure((own.path[0], *[EACH] * len(own.path[1:])), "value")
    reached = (other.one_in(row) == max(items.all_in(row), default=0) - held.offset for row in rows)
    return held if any(reached) else None


def learn_ties(rows: Sequence[Row], fields: Sequence[Domain], *, eager: bool) -> list[Follows | Below]:
    """If `eager`, a count is believed on the evidence of one row."""
    every = [one for n, field in enumerate(fields[:_MOST_TIED]) for one in _measures(field, (n,))]
    measures = [one for one in every if any(one.all_in(row) for row in rows)]
    ties: list[Follows | Below] = []
    leaders: list[Measure] = []
    free: list[Measure] = []
    for own in sorted(measures, key=lambda one: (one.what == "value", one.what != "vertices")):
        may_follow = own.what == "length" or (own.what == "value" and len(own.path) == 1)
        if may_follow and (tie := _follows(rows, own, leaders, eager)):
            ties.append(tie)
        elif own.what == "value":
            free.append(own)
        elif all(own.one_in(row) is not None for row in rows):
            leaders.append(own)
    limits = [*leaders, *(one for one in free if len(one.path) == 1)]
    for own in free:
        found = (_below(rows, own, other, eager) for other in limits if other != own)
        ties += filter(None, found)
    return ties

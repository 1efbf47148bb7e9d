"""Decides which relations between arguments are more than accident."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from typing import Any

from .hints import Source
from .relations import Equal, Measure, Occurs, Ordered, Relation, Within
from .values import is_number, leaves

Rows = Sequence[Sequence[Any]]

_LOW_AND_HIGH = re.compile(
    r"(l|lo|low|lower|left|start|begin|first|min)(_\w+)? (r|h|hi|high|upper|right|end|stop|last|max)(_\w+)?"
    r"|[kr] n|i j"
)
_NOT_AN_INDEX = re.compile(r"target|val(ue)?|x|key|item|elem(ent)?|sum|total|threshold|limit|delim\w+")


def learn_relations(
    rows: Rows, names: Sequence[str], source: Source
) -> tuple[list[Relation], list[Relation]]:
    """The relations to keep, in the order to mend them, and those that are only worth trying often."""
    fields = range(min(len(names), 10))
    measures = [
        measure
        for axis in ("length", "width", "value")
        for measure in (Measure(field, axis) for field in fields)
        if all(measure.of(row) is not None for row in rows)
        and (axis != "width" or any(map(measure.of, rows)))
    ]
    firm: list[Relation] = []
    likely: list[Relation] = []
    tied = set()
    for equal in _equalities(rows, measures, names):
        # Whether two strings are alike is a common question, and its "yes" seeds have equal lengths.
        asked = source.decides and len(rows) < 4 and equal.follower.axis == "length"
        if asked or not any(map(equal.leader.of, rows)):
            likely.append(equal)
        else:
            firm.append(equal)
            tied.add(equal.follower)
    free = [field for field in fields if Measure(field, "value") not in tied]
    limits = [measure for measure in measures if measure not in tied]
    for field in free:
        # An index into a matrix may be a row's or a column's, so it stays within both.
        found_limits = list(_limits(rows, field, limits, names[field]))
        firm += {within.limit.axis: within for within in reversed(found_limits)}.values()
    firm += _orders(rows, free, names, source)
    may_be_absent = source.decides or source.has(r"return\s*\(?(-\s*1|None|null)\b")
    for part, whole in permutations(free, 2):
        occurs = Occurs(part, whole)
        found = sum(map(occurs.holds, rows))
        if found == len(rows) >= 3 and not may_be_absent:
            firm.append(occurs)
        elif found:
            likely.append(occurs)
    return firm, likely


def record_orders(rows: Rows) -> Sequence[Relation]:
    """Pairs that always rise, as intervals do."""
    if len(rows[0]) != 2 or len(rows) < 3:
        return []
    strict = Ordered(0, 1, strict=True)
    rising = (strict, Ordered(0, 1, strict=False))
    return [order for order in rising if all(map(order.holds, rows))][:1]


def _equalities(rows: Rows, measures: Sequence[Measure], names: Sequence[str]) -> Iterator[Equal]:
    for place, follower in enumerate(measures):
        leaders = [one for one in measures[:place] if one.axis != "value" and one.field != follower.field]
        options = [Equal(follower, leader, offset) for offset in (0, -1, 1) for leader in leaders]
        found = [one for one in options if all(map(one.holds, rows)) and _telling(one, rows, names)]
        if found:
            # In f(a, n, b, m) with lists of one length, m belongs to b; in f(grid, n, m), m is the width.
            after_count = Measure(follower.field - 1, "value") in measures
            best = [one for one in found if one.offset == found[0].offset]
            widths = [one for one in best if one.leader.axis == "width"]
            if widths and (after_count or follower.axis == "width"):
                yield widths[0]
            else:
                yield min(best, key=lambda one: abs(follower.field - 0.5 - one.leader.field))


def _telling(equal: Equal, rows: Rows, names: Sequence[str]) -> bool:
    sizes = {equal.leader.of(row) or 0 for row in rows}
    if equal.follower.axis == "value":
        name = names[equal.follower.field]
        if len(sizes) < 3 and (_NOT_AN_INDEX.fullmatch(name) or name in ("k", "K")):
            return False
        if equal.offset:
            return len(sizes) > 1 or (equal.offset < 0 and name in ("hi", "high", "r", "right", "end"))
        return max(sizes) > 1 or name in ("n", "size", "length")
    if equal.offset:
        return len(sizes) > 1 and len(rows) > 2
    if sizes == {2} and type(rows[0][equal.leader.field]) is tuple and equal.leader.axis == "length":
        return False
    alike = type(rows[0][equal.follower.field]) is type(rows[0][equal.leader.field])
    return len(sizes) > 1 or (alike and equal.follower.axis == equal.leader.axis)


def _limits(rows: Rows, field: int, measures: Sequence[Measure], name: str) -> Iterator[Within]:
    numbers = [list(leaves(row[field])) for row in rows]
    flat = [number for some in numbers for number in some]
    if not flat or any(type(number) is not int or number < 0 for number in flat):
        return
    single = all(type(row[field]) is int for row in rows)
    if single and len(rows) < 6 and _NOT_AN_INDEX.fullmatch(name):
        return
    nested = not single and all(type(row[field]) is list and list in map(type, row[field]) for row in rows)
    for limit in measures:
        if limit.field == field or (single and limit.axis == "value"):
            continue
        for offset in (-1, 0):
            within = Within(field, limit, min(*flat, 1), offset)
            if not all(map(within.holds, rows)):
                continue
            # Small numbers are below many things: those of a list must also reach their limit.
            tops = [(limit.of(row) or 0) + offset for row in rows]
            reached = sum(top in some for top, some in zip(tops, numbers, strict=True))
            queries = nested and len(rows) > 1 and limit.axis == "length"
            if (
                single
                or queries
                or (2 * reached >= len(rows) and reached >= (1 if nested else 3) and max(flat) > 1)
            ):
                yield within


def _orders(rows: Rows, free: Sequence[int], names: Sequence[str], source: Source) -> Iterator[Ordered]:
    numbers = [field for field in free if all(is_number(row[field]) for row in rows)]
    for pair in combinations(numbers, 2):
        for low, high in (pair, pair[::-1]):
            order = Ordered(low, high, strict=False)
            apart = sum(row[low] != row[high] for row in rows)
            needed = _seeds_for_order(names[low], names[high], source, many=len(numbers) > 2)
            if apart >= needed and all(map(order.holds, rows)):
                yield Ordered(low, high, strict=apart == len(rows) >= 6)


def _seeds_for_order(low: str, high: str, source: Source, *, many: bool) -> int:
    if _LOW_AND_HIGH.fullmatch(f"{low} {high}".lower()):
        return 1
    if low and high:
        low, high = re.escape(low), re.escape(high)
        either = rf"\b({low}|{high})\b"
        if source.has(rf"{either}\s*[<>]=?\s*{either}|(min|max)\(\s*{either}\s*,\s*{either}"):
            return 6
        if source.has(rf"range\(\s*{low}\s*,\s*{high}\b|=\s*{low}\s*;\s*\w+\s*<=?\s*{high}\b"):
            return 1
    return 4 if many else 3

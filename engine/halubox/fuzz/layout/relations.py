"""Learns which fields bound a column: k <= n, l <= r, indices in 1..n."""

from dataclasses import replace

from halubox.fuzz.layout.grammar import TAIL, Column, Site
from halubox.fuzz.layout.numbers import Numbers, integer
from halubox.fuzz.layout.reading import Block
from halubox.fuzz.layout.rules import Rule, is_counting

_ROWS = 300


def is_whole(rule: Rule | None) -> bool:
    return rule is not None and isinstance(rule.values, Numbers) and not rule.values.places


def _spans(blocks: list[Block], position: int, slot: int) -> list[tuple[int, int, int]]:
    """For a sample of lines: the column's least and greatest value, and the slot's."""
    spans = []
    for block in blocks[:_ROWS]:
        for row in range(0, len(block.at), len(block.at) * min(len(blocks), _ROWS) // _ROWS // 4 + 1):
            words = block.tail(row)[:_ROWS] if position == TAIL else [block.lines[block.at[row]][position]]
            if values := [integer(word) or 0 for word in words]:
                spans.append((min(values), max(values), integer(block.slot(row, slot)) or 0))
    return spans


def relate(
    site: Site, position: int, blocks: list[Block], rules: dict[Column, Rule], counts: list[Column]
) -> None:
    rule = rules[site.path, position]
    if not isinstance(rule.values, Numbers) or rule.values.places:
        return
    if rule.values.closed and rule.values.seen[-1] <= 2:
        return
    outer = len(blocks[0].scopes[0])
    visible = range(len(site.slots) if position == TAIL else outer + position)
    for slot in [slot for slot in visible if slot < 6 or slot >= len(visible) - 4]:
        other = site.slots[slot]
        if not is_whole(rules.get(other)) or not (spans := _spans(blocks, position, slot)):
            continue
        if position != TAIL and slot >= outer:
            if not rule.values.closed:
                _relate_neighbours(site, position, slot, spans, rules, counts)
        elif (site.path, position) not in counts and _is_index(site, position, slot, spans, blocks, counts):
            below = rule.values.seen[0] == 0 and all(most < bound for _, most, bound in spans)
            rule.at_most.append((slot, -below))
    _drop_own_count(site, rule)
    for slot, _ in rule.at_most:
        if slot < outer:
            rules[site.slots[slot]].is_size = True
            rule.values = replace(rule.values, low=min(rule.values.seen[0], 1), high=10**19)


def _drop_own_count(site: Site, rule: Rule) -> None:
    """Queries that index an array may also be fewer than their own number, by chance."""
    own = site.parent.size.slot if site.parent else None
    others = [bound for bound in rule.at_most if bound[0] != own]
    if any(site.slots[slot][0] != site.path for slot, _ in others):
        rule.at_most = others


def _is_index(
    site: Site,
    position: int,
    slot: int,
    spans: list[tuple[int, int, int]],
    blocks: list[Block],
    counts: list[Column],
) -> bool:
    if not all(least >= 0 and most <= bound for least, most, bound in spans):
        return False
    if not any(2 * most >= bound for _, most, bound in spans) and not site.is_record:
        return False
    counted = site.slots[slot] in counts
    if position != TAIL and not site.is_record:
        # The number of cases bounds nothing inside them.
        return counted and not (site.parent and site.parent.size.slot == slot)
    groups = [
        [integer(w) or 0 for w in g[:_ROWS]] for b in blocks[:_ROWS] for g in b.groups(position)[:_ROWS]
    ]
    size = site.size if position == TAIL else site.parent.size if site.parent else None
    if size and size.slot == slot:
        items = sum(len(group) for group in groups if not is_counting(group))
        if position != TAIL:
            return items >= 5
        return items >= 25 or (items >= 8 and all(most >= bound - 1 for _, most, bound in spans))
    if position == TAIL:
        return sum(map(len, groups)) >= (8 if counted else 4)
    return counted or (len(spans) >= 2 and any(2 * most >= bound for _, most, bound in spans))


def _relate_neighbours(
    site: Site,
    position: int,
    slot: int,
    spans: list[tuple[int, int, int]],
    rules: dict[Column, Rule],
    counts: list[Column],
) -> None:
    column, other = (site.path, position), site.slots[slot]
    rule, earlier = rules[column], rules[other]
    gaps = [value - bound for value, _, bound in spans]
    different = len(set(spans))
    if isinstance(earlier.values, Numbers) and earlier.values.closed:
        return
    if not any(gaps) and different >= 3:
        rule.at_least.append((slot, 0))
        rule.at_most.append((slot, 0))
    elif (column in counts) != (other in counts):
        # One seed cannot show k <= n, but breaking it would blame correct programs.
        if other in counts and max(gaps) <= 0 and min(span[0] for span in spans) >= 0:
            rule.at_most.append((slot, -(different >= 4 and max(gaps) < 0)))
        elif other in counts and min(gaps) >= 0 and different >= 3:
            rule.at_least.append((slot, 0))
        elif column in counts and min(gaps) >= 0 and min(span[2] for span in spans) >= 0:
            rule.at_least.append((slot, 0))
            earlier.is_size = True
        elif column in counts and max(gaps) <= 0 and different >= 3:
            rule.at_most.append((slot, 0))
    else:
        indices = any(site.slots[bound][0] != site.path for bound, _ in earlier.at_most)
        enough = (
            5
            if column in counts
            else 4
            if not site.is_record
            else 1
            if indices and position == other[1] + 1
            else 3
        )
        counting = set(gaps) == {1} and not indices and different < 6  # As in 1 2, 3 4, 5 6.
        adjacent = position == other[1] + 1 or not site.is_record
        if different >= enough and min(gaps) >= 0 and adjacent and not counting:
            if not indices or any(site.slots[bound][0] != site.path for bound, _ in rule.at_most):
                rule.at_least.append((slot, int(different >= 6 and min(gaps) > 0)))
        elif different >= max(enough, 4) + site.is_record and max(gaps) <= 0:
            rule.at_most.append((slot, 0))
        elif all(gaps) and site.is_record and _never_equal(spans, indices):
            rule.unlike.append(slot)
        if column in counts and (slot, 0) not in rule.at_most:
            earlier.is_size = earlier.is_size or bool(rule.at_least)


def _never_equal(spans: list[tuple[int, int, int]], indices: bool) -> bool:
    spread = max(span[0] for span in spans) - min(span[0] for span in spans) + 1
    return len(spans) >= (1 if indices else 3) * max(spread, 3)


def relate_set(site: Site, blocks: list[Block], rules: dict[Column, Rule]) -> None:
    """A line such as "k, then k indices" usually lists a set, which cannot outgrow its range."""
    rule = rules[site.path, TAIL]
    outer = [bound for bound in rule.at_most if site.slots[bound[0]][0] != site.path]
    if not outer or site.count is None or site.count[0] != site.path:
        return
    groups = [group for block in blocks[:_ROWS] for group in block.groups(TAIL)]
    if max(map(len, groups)) > 1 and all(len(set(group)) == len(group) for group in groups):
        rule.distinct = True
        rules[site.count].at_most += [(slot, 0) for slot, _ in outer]

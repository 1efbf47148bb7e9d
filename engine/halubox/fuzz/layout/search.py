"""Finds the cheapest grammars that explain the seeds, within a fixed amount of work."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple, TypeAlias

from halubox.fuzz.layout import costs
from halubox.fuzz.layout.grammar import FREE, KEYED, Grammar, Line, Node, Repeat, Size
from halubox.fuzz.layout.reading import Cursor, Evidence, Reader, Scope, gather

_WORK = 60_000
"""Steps for all guides together. Counting steps, not time, gives every machine the same answer."""
_GUIDES = 3
_TOP_NODES = 10
_CASE_NODES = 5
_BEAM = 12
_LONG = 5000
_CHEAPEST_NODE = 1.25
_CHEAPEST_CASES = 4.0
_SLACK = 3.0
"""Evidence can lower a grammar's cost, so the search goes this far past the best."""


@dataclass
class Layout:
    cost: float
    grammar: Grammar
    evidence: Evidence


def layouts(seeds: list[Reader]) -> list[Layout]:
    """Best first. `seeds` are sorted by size."""
    search = _Search(seeds)
    # Tiny seeds fit too many grammars and any seed may be malformed, so several propose in turn.
    guides = list(dict.fromkeys((len(seeds) // 2, len(seeds) * 3 // 4, len(seeds) // 4, len(seeds) - 1)))
    for turn, guide in enumerate(guides[:_GUIDES]):
        search.follow(seeds[guide], _WORK * (turn + 2) // (_GUIDES + 1) if len(guides) > 1 else _WORK)
    return sorted((found for found in search.judged.values() if found), key=lambda found: found.cost)


_Proposer: TypeAlias = Callable[[Reader, Cursor], list[Node]]


class _State(NamedTuple):
    cost: float
    ticket: int
    nodes: Grammar
    cursor: Cursor
    propose: _Proposer | None
    """None once the grammar covers the guide."""


class _Search:
    def __init__(self, seeds: list[Reader]) -> None:
        self.seeds = seeds
        self.judged: dict[Grammar, Layout | None] = {}
        self.best = float("inf")

    def follow(self, guide: Reader, allowance: int) -> None:
        """Extends the cheapest beginnings of grammars over one seed, and judges them on all."""
        allowance += 3 * len(guide.lines)
        ticket = count()
        queue: list[_State] = [_State(0, next(ticket), (), (0, ()), _simple_nodes)]
        visits: Counter[int] = Counter()
        options: dict[tuple[Cursor, _Proposer], list[tuple[Node, Cursor]]] = {}
        panel = self.seeds[:: len(self.seeds) // 5 + 1]
        while queue and queue[0].cost <= self.best + _SLACK:
            _, _, nodes, cursor, propose = heappop(queue)
            spent = sum(seed.work for seed in self.seeds)
            if propose is None:
                if spent < allowance + _WORK // 6 or not any(self.judged.values()):
                    self._judge(nodes)
                if spent > allowance + _WORK and self.judged:
                    return
                continue
            if spent > allowance or len(nodes) == _TOP_NODES:
                continue
            if propose is _simple_nodes:
                misfits = sum(seed.sequence(nodes, (0, ()), ()) is None for seed in panel)
                if visits[cursor[0]] == _BEAM or 3 * misfits > 2 * len(panel) - 2:
                    continue
                visits[cursor[0]] += 1
                # Proposing cases is most of the work, so it waits until they could win.
                later = costs.grammar_cost(nodes) + _CHEAPEST_CASES
                heappush(queue, _State(later, next(ticket), nodes, cursor, _case_nodes))
            if (cursor, propose) not in options:
                options[cursor, propose] = _matching(guide, propose(guide, cursor), cursor)
            for node, after in options[cursor, propose]:
                guide.work += 3
                done = after[0] >= len(guide.lines)
                cost = costs.grammar_cost((*nodes, node)) + (0 if done else _CHEAPEST_NODE)
                heappush(
                    queue, _State(cost, next(ticket), (*nodes, node), after, None if done else _simple_nodes)
                )

    def _judge(self, grammar: Grammar) -> None:
        if grammar in self.judged:
            return
        self.judged[grammar] = None
        seen = gather(grammar, self.seeds)
        self.seeds[0].work += sum(10 + len(reader.lines) // 10 for reader in seen.readers)
        misfits = len(self.seeds) - len(seen.readers)
        extra = costs.evidence_cost(grammar, seen) if misfits < len(seen.readers) else None
        if extra is not None:
            cost = costs.grammar_cost(grammar) + extra + costs.MISFIT * misfits
            self.judged[grammar] = Layout(cost, grammar, seen)
            self.best = min(self.best, cost)


def _matching(guide: Reader, nodes: list[Node], cursor: Cursor) -> list[tuple[Node, Cursor]]:
    found = []
    limit = guide.work + _WORK + 2 * len(guide.lines)
    for node in nodes:
        if guide.work < limit and (after := guide.step(node, cursor)):
            found.append((node, after))
    return found


def _sizes(
    guide: Reader, scope: Scope, forms: dict[tuple[int, int], float], first: int
) -> Iterator[tuple[Size, int]]:
    """Counts come from the first line in scope from slot `first` on, the last one, or a line of their own."""
    for slot, place in enumerate(scope[first:], first):
        likely = place[0] in (scope[first][0], scope[-1][0]) or guide.widths[place[0]] == 1
        if likely and place[1] < 6 and (value := guide.count(place)) is not None:
            yield from ((Size(slot, *form), value * form[0] + form[1]) for form in forms)


def _lines(guide: Reader, cursor: Cursor) -> Iterator[Line]:
    at, scope = cursor
    if at >= len(guide.lines):
        return
    words = guide.lines[at]
    guide.work += 3
    if len(words) <= 30:
        yield Line(len(words))
    if len(words) > 1 and words[-1] in ("0", "-1"):
        yield Line(0, FREE, until=words[-1])
    for fields in range(min(len(words), 3) + 1):
        own = scope + tuple((at, position) for position in range(fields))
        forms = {(1, 0): 0.0} if fields else costs.ROW_FORMS
        for size, length in _sizes(guide, own, forms, len(scope) if fields > 1 else 0):
            plain = (size.scale, size.offset) == (1, 0)
            if (
                length == len(words) - fields
                and (plain or length > 0)
                and (fields < 3 or size.slot == len(scope))
            ):
                yield Line(fields, size)
            if len(words) == fields + 1 and length == len(words[-1]) and (plain or length > 3):
                yield Line(fields, size, glued=True)


def _records(guide: Reader, cursor: Cursor, case: Cursor | None) -> Iterator[Repeat]:
    """Counted repeats of one line. Within a case, the count is the case's own."""
    at, scope = cursor
    bodies = [line for line in _lines(guide, cursor) if line != Line(0)]
    for size, length in _sizes(guide, scope, costs.REPEAT_FORMS, len(case[1]) if case else 0):
        if 0 < length <= len(guide.lines) - at and not (case and size.offset > 0):
            ragged = len(set(guide.widths[at : at + length])) > 1
            loose = [KEYED, Line(0, FREE)] if ragged or not (case or size.offset) else []
            yield from (Repeat(size, (body,)) for body in bodies + loose)
        elif length == 0 and case:
            # The first case is empty here, so only later ones show the records.
            yield from (Repeat(size, (Line(width),)) for width in (1, 2, 3))


def _cases(guide: Reader, start: Cursor) -> list[Grammar]:
    """Bodies of several lines that could begin here."""
    bodies: list[Grammar] = []
    level: list[tuple[float, Grammar, Cursor]] = [(0, (), start)]
    options: dict[Cursor, list[tuple[Node, Cursor]]] = {}
    for _ in range(_CASE_NODES):
        longer = []
        for cost, nodes, cursor in level:
            if cursor not in options:
                choices: list[Node] = [*_lines(guide, cursor), *_records(guide, cursor, start)]
                options[cursor] = _matching(guide, choices, cursor)
            for node, after in options[cursor]:
                size = node.size if isinstance(node, Repeat) else node.tail
                foreign = size is not None and size.slot is not None and size.slot < len(start[1])
                longer.append((cost + costs.node_cost(node) + 2 * foreign, (*nodes, node), after))
        level = sorted(longer, key=lambda state: state[0])[:_BEAM]
        bodies += [nodes for _, nodes, _ in level if len(nodes) > 1]
    return bodies


def _uncounted(guide: Reader, at: int, bodies: list[Grammar]) -> list[Node]:
    ends = [None, tuple(guide.lines[-1])] if guide.widths[-1] <= 4 else [None]
    return [Repeat(FREE, body, until) for body in bodies for until in ends] if at <= 2 else []


def _simple_nodes(guide: Reader, cursor: Cursor) -> list[Node]:
    lines = [*_lines(guide, cursor), Line(0, FREE)]
    bodies: list[Grammar] = [(line,) for line in (*lines, KEYED)]
    return [*lines, *_records(guide, cursor, None), *_uncounted(guide, cursor[0], bodies)]


def _case_nodes(guide: Reader, cursor: Cursor) -> list[Node]:
    at, scope = cursor
    if at > 2 and guide.widths[at - 1] != 1:
        return []
    room = (len(guide.lines) - at + 1) // 2
    slots = [
        s for s, p in enumerate(scope) if p[0] >= at - 2 and p[1] < 3 and 0 < (guide.count(p) or 0) <= room
    ]
    uniform = len(set(guide.widths[at:])) == 1 and len(guide.lines) > _LONG
    cases = _cases(guide, cursor) if slots or (at <= 1 and not uniform) else []
    counted: list[Node] = [Repeat(Size(slot), body) for slot in slots for body in cases]
    # Cases without a count or anything to tell their lines apart are just records.
    marked = [body for body in cases if len(set(body)) > 1]
    return counted + (_uncounted(guide, at, marked) if at <= 1 else [])

"""Finds the cheapest grammars that explain the seeds, within a fixed amount of work."""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count

from halubox.fuzz.layout import costs
from halubox.fuzz.layout.grammar import FREE, Grammar, Line, Node, Repeat, Size
from halubox.fuzz.layout.reading import Cursor, Evidence, Reader, Scope, gather

_WORK = 60_000
"""Steps for all guides together. Counting steps, not time, gives every machine the same answer."""
_GUIDES = 3
_TOP_NODES = 10
_CASE_NODES = 5
_BEAM = 12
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


class _Search:
    def __init__(self, seeds: list[Reader]) -> None:
        self.seeds = seeds
        self.judged: dict[Grammar, Layout | None] = {}
        self.best = float("inf")

    def follow(self, guide: Reader, allowance: int) -> None:
        """Extends the cheapest beginnings of grammars over one seed, and judges them on all."""
        ticket = count()
        queue: list[tuple[float, int, Grammar, Cursor]] = [(0, next(ticket), (), (0, ()))]
        visits: dict[int, int] = {}
        options: dict[Cursor, list[tuple[Node, Cursor]]] = {}
        panel = self.seeds[:: len(self.seeds) // 5 + 1]
        while queue and sum(seed.work for seed in self.seeds) < allowance:
            cost, _, nodes, cursor = heappop(queue)
            if cost > self.best + _SLACK:
                return
            if cursor[0] >= len(guide.lines):
                self._judge(nodes)
                continue
            if len(nodes) == _TOP_NODES or visits.get(cursor[0], 0) == _BEAM:
                continue
            if 2 * sum(seed.sequence(nodes, (0, ()), ()) is None for seed in panel) >= len(panel):
                continue
            visits[cursor[0]] = visits.get(cursor[0], 0) + 1
            if cursor not in options:
                options[cursor] = list(_top_nodes(guide, cursor, allowance))
            for node, after in options[cursor]:
                guide.work += 3
                heappush(queue, (costs.grammar_cost((*nodes, node)), next(ticket), (*nodes, node), after))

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


def _sizes(guide: Reader, scope: Scope, forms: dict[tuple[int, int], float]) -> Iterator[tuple[Size, int]]:
    for slot, place in enumerate(scope):
        value = guide.count(place) if slot < 6 or slot >= len(scope) - 4 else None
        if value is not None:
            yield from ((Size(slot, *form), value * form[0] + form[1]) for form in forms)


def _lines(guide: Reader, cursor: Cursor) -> Iterator[Line]:
    at, scope = cursor
    if at >= len(guide.lines):
        return
    words = guide.lines[at]
    if len(words) <= 30:
        yield Line(len(words))
    for fields in range(min(len(words), 3) + 1):
        own = scope + tuple((at, position) for position in range(fields))
        for size, length in _sizes(guide, own, costs.ROW_FORMS):
            plain = (size.scale, size.offset) == (1, 0)
            if fields and (not plain or (size.slot or 0) < len(scope) and fields > 1):
                continue
            if length == len(words) - fields and (plain or length > 0):
                yield Line(fields, size)
            if len(words) == fields + 1 and length == len(words[-1]) and (plain or length > 3):
                yield Line(fields, size, glued=True)


def _records(guide: Reader, cursor: Cursor, *, inner: bool) -> Iterator[Repeat]:
    """Counted repeats of one line."""
    bodies = [*_lines(guide, cursor), Line(0, FREE, keyed=True), *([] if inner else [Line(0, FREE)])]
    for size, length in _sizes(guide, cursor[1], costs.REPEAT_FORMS):
        if 0 < length <= len(guide.lines) - cursor[0] and not (inner and size.offset > 0):
            yield from (Repeat(size, (body,)) for body in bodies if body != Line(0))
        elif length == 0 and inner:
            # The first case is empty here, so only later ones show the records.
            yield from (Repeat(size, (Line(width),)) for width in (1, 2, 3))


def _cases(guide: Reader, start: Cursor) -> list[Grammar]:
    """Bodies of several lines that could begin here."""
    bodies: list[Grammar] = []
    level: list[tuple[float, Grammar, Cursor]] = [(0, (), start)]
    for _ in range(_CASE_NODES):
        longer = []
        for cost, nodes, cursor in level:
            choices: list[Node] = [*_lines(guide, cursor)]
            choices += _records(guide, cursor, inner=True) if nodes else ()
            for node in choices:
                if after := guide.step(node, cursor):
                    size = node.size if isinstance(node, Repeat) else node.tail
                    # A case's sizes mostly come from its own first lines.
                    foreign = size is not None and size.slot is not None and size.slot < len(start[1])
                    longer.append((cost + costs.node_cost(node) + 2 * foreign, (*nodes, node), after))
        level = sorted(longer, key=lambda state: state[0])[:_BEAM]
        bodies += [nodes for _, nodes, _ in level if len(nodes) > 1]
    return bodies


def _top_nodes(guide: Reader, cursor: Cursor, allowance: int) -> Iterator[tuple[Node, Cursor]]:
    at, scope = cursor
    lines = [*_lines(guide, cursor), Line(0, FREE)]
    nodes: list[Node] = [*lines, *_records(guide, cursor, inner=False)]
    cases = _cases(guide, cursor) if at <= 2 or guide.widths[at - 1] == 1 else []
    for slot, place in enumerate(scope):
        if place[0] >= at - 2 and place[1] < 3 and guide.count(place):
            nodes += [Repeat(Size(slot), body) for body in cases]
    if at <= 2:
        ends = [None, tuple(guide.lines[-1])] if guide.widths[-1] <= 4 else [None]
        bodies = [*((line,) for line in [*lines, Line(0, FREE, keyed=True)]), *cases]
        nodes += [Repeat(FREE, body, until) for body in bodies for until in ends]
    for node in nodes:
        if guide.work > allowance and isinstance(node, Repeat):
            return
        if after := guide.step(node, cursor):
            yield node, after

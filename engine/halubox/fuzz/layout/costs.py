"""How far-fetched a layout is, in rough bits: for its grammar, and for what it leaves unexplained."""

from itertools import islice

from halubox.fuzz.layout.grammar import TAIL, Grammar, Line, Node, Repeat, Site, Size, counts, sites
from halubox.fuzz.layout.numbers import integer, is_number
from halubox.fuzz.layout.reading import Block, Evidence

TIE = 1.0
"""Layouts this close are equally good."""
MISFIT = 5.0
"""For each seed that a layout takes to be malformed."""
ROW_FORMS = {(1, 0): 0.0, (1, -1): 2.25, (2, 0): 2.25, (1, 1): 3.0, (1, -2): 4.5, (3, 0): 4.5}
REPEAT_FORMS = {(1, 0): 0.0, (1, -1): 1.5, (2, 0): 3.0, (1, 1): 3.5}
_NEW_COUNT = 0.75
_SAMPLE = 40


def grammar_cost(grammar: Grammar) -> float:
    return sum(map(node_cost, grammar)) - _NEW_COUNT * len(counts(grammar))


def node_cost(node: Node) -> float:
    if isinstance(node, Repeat):
        return _repeat_cost(node) + sum(map(node_cost, node.body))
    width = (0, 0.5, 1, 2)[node.fields] if node.fields < 4 else min(1.5 * node.fields - 2.5, 12)
    if node.tail is None:
        return 2 + width
    if node.tail.slot is None:
        return 2 + width + (4.5 if node.keyed else 4 if node.until else 5.5)
    return 2 + width + ROW_FORMS[node.tail.scale, node.tail.offset] + (3 if node.fields else 0)


def _repeat_cost(repeat: Repeat) -> float:
    if repeat.size.slot is not None:
        return 1 + REPEAT_FORMS[repeat.size.scale, repeat.size.offset]
    if repeat.until is None:
        return 3.5
    usual = ("0", "-1", "0.0", "end", "stop", "quit", "exit", "#", "*", ".")
    return 2 if all(word.lower() in usual for word in repeat.until) else 6


def evidence_cost(grammar: Grammar, seen: Evidence) -> float | None:
    """None if a part of the grammar was never seen at work."""
    total = 0.0
    for site in sites(grammar):
        lengths = seen.lengths.get(site.path, [])
        if isinstance(site.node, Line) and site.node.keyed:
            cost = _keyed_cost(site, seen)
        elif site.size and not any(lengths):
            cost = None
        elif isinstance(site.node, Line):
            blocks = seen.blocks.get(site.path, [])
            cost = _fields_cost(site, site.node, blocks) + _tail_cost(site, site.node, blocks, lengths)
        elif site.count:
            cost = 0
        else:
            cost = 1.5 * len(lengths) - (1.5 * min(len(lengths) - 1, 3) if site.node.until else 0)
        if cost is None:
            return None
        total += cost
    return total


def _sample(blocks: list[Block], position: int) -> list[str]:
    return [word for block in blocks[:_SAMPLE] for _, _, word in islice(block.cells(position), _SAMPLE)]


def _mixed(words: list[str]) -> bool:
    """A few words among numbers are more likely a malformed seed than the layout."""
    return 0 < sum(is_number(word) or word.isdigit() for word in words) < 0.95 * len(words)


def _fields_cost(site: Site, line: Line, blocks: list[Block]) -> float:
    cost = 0.0
    for position in range(line.fields):
        words = _sample(blocks, position)
        cost += 4 if _mixed(words) else not all(map(is_number, words))
    if site.is_record and line.fields in (2, 3) and not line.tail and _like_edges(blocks):
        cost -= 2.5 if line.fields == 3 else 0.5
    return cost


def _like_edges(blocks: list[Block]) -> bool:
    for block in blocks[:_SAMPLE]:
        vertices = integer(block.slot(0, len(block.scopes[0]) - min(len(block.scopes[0]), 2))) or 0
        for at in block.at[:_SAMPLE]:
            start, end = (integer(word) or 0 for word in block.lines[at][:2])
            if not block.scopes[0] or start == end or min(start, end) < 1 or max(start, end) > vertices:
                return False
    return sum(len(block.at) for block in blocks) > 1


def _tail_cost(site: Site, line: Line, blocks: list[Block], lengths: list[int]) -> float:
    if line.tail is None:
        return 0
    words = _sample(blocks, TAIL)
    variety = len(set(lengths))
    if line.tail.slot is None:
        prose = 2 * sum(map(is_number, words)) < len(words) and max(lengths) > 3
        steady = lengths[0] if variety == 1 and len(lengths) > 1 else 0
        return (1.5 if variety > 1 else 1) * min(len(lengths), 200) + steady - 3 * prose + 2 * _mixed(words)
    cost = _coincidence(site, line, line.tail, lengths[0] if variety == 1 else None)
    if not line.glued:
        return cost + 8 * _mixed(words) + 1.5 * (line.fields > 1 and variety == 1)
    if variety == 1 and all(map(is_number, words)):
        # A number's count of digits easily equals another number by chance.
        binary = lengths[0] > 2 and not "".join(words).strip("01")
        return cost + (0 if lengths[0] > 4 else 0.5 if binary else 3)
    return cost + (1.5 if max(lengths) == 1 else 0) - 1.5 * min(variety - 1, 3)


def _coincidence(site: Site, line: Line, tail: Size, only: int | None) -> float:
    """Pairs and triples are common records, so their width matching a number shows little."""
    if site.parent is None or not site.is_record or line.fields:
        return 0
    outer = site.parent.size
    cost = float(outer.slot == tail.slot) + float((outer.scale, outer.offset) != (1, 0))
    return cost + ({1: 2.0, 2: 2.0, 3: 0.5} if not line.glued else {}).get(only or 0, 0)


def _keyed_cost(site: Site, seen: Evidence) -> float | None:
    forms = [path for path in seen.blocks if path[:-2] == site.path]
    keys = [str(path[-2]) for path in forms]
    if len(keys) != len(set(keys)) or not 2 <= len(keys) <= 8 or len({path[-1] for path in forms}) < 2:
        return None
    if any(is_number(key) and len(key) > 1 for key in keys) or any(int(path[-1]) > 6 for path in forms):
        return None
    return 0.5 * len(keys) + 4 * _mixed(keys)

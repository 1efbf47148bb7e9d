"""Simpler inputs of the same layout: fewer cases, rows and elements first, then plainer values."""

from collections.abc import Iterator
from functools import partial

from halubox.fuzz.layout.grammar import TAIL, Line, Path, counts
from halubox.fuzz.layout.graphs import edges_of
from halubox.fuzz.layout.model import Model, positions
from halubox.fuzz.layout.numbers import Numbers, integer
from halubox.fuzz.layout.reading import Block, Extent, Lines, Place, Reader, join, split
from halubox.fuzz.layout.rules import Rule
from halubox.fuzz.layout.words import Words, plainer

_PATIENCE = 500_000
"""How many words of candidates that break a rule are checked in a row before giving up."""


def weight(lines: Lines) -> tuple[int, int, int, str]:
    """Every step lowers this, and only finitely many texts lie below one, so shrinking ends."""
    text = join(lines).rstrip()
    return text.count("\n"), sum(map(len, lines)), len(text), text


def smaller(model: Model, given: str) -> Iterator[str]:
    text = Reader(split(given))
    read, excused = text.read(model.grammar), model.faults(text)
    if read is None or excused is None:
        return
    limit = weight(text.lines)
    tried: set[str] = set()
    patience = allowance = _PATIENCE + 8 * limit[1]
    for candidates in (_cuts(read), _plainer_values(model, read)):
        for lines in candidates:
            patience -= len(lines) + limit[1]
            if patience < 0:
                return
            faults = model.faults(Reader(lines))
            if faults and not faults <= excused:
                _repair(model, lines)
                faults = model.faults(Reader(lines))
            # A text from elsewhere may break rules already; it must only break no more.
            if faults is not None and faults <= excused and (new := weight(lines)) < limit:
                if new[-1] and new[-1] not in tried:
                    patience = allowance
                    yield join(lines)
                tried.add(new[-1])


def _cuts(read: Reader) -> Iterator[Lines]:
    by_count: dict[Place, list[Extent]] = {}
    bundles: list[tuple[list[Place], list[Extent]]] = []
    for extent in read.extents:
        if extent.count is None:
            bundles.append(([], [extent]))
        else:
            by_count.setdefault(extent.count, []).append(extent)
    for place, extents in sorted(by_count.items(), key=lambda item: item[0]):
        bundles.append(([place], extents))
        words = read.lines[place[0]]
        twins = [(place[0], at) for at, word in enumerate(words[:6]) if word == words[place[1]]]
        if len(twins) > 1 and place in twins:
            bundles.append((twins, [extent for twin in twins for extent in by_count.get(twin, [])]))
    units = [min(extent.length // _scale(extent) for extent in extents) for _, extents in bundles]
    for halvings in range(max(units, default=0).bit_length() + 1):
        for (places, extents), length in zip(bundles, units, strict=True):
            span = length >> halvings
            if halvings == 0 and length > 2:
                for keep in (1, 2):
                    yield _cut(read.lines, places, extents, keep, length - keep)
                    yield _cut(read.lines, places, extents, 0, length - keep)
            # A count that must stay even can only lose two at a time.
            for width in (span, 2) if span == 1 and length > 2 else (span,) if span else ():
                for start in range(length - width, -1, -span):
                    yield _cut(read.lines, places, extents, start, width)


def _scale(extent: Extent) -> int:
    size = extent.node.tail if isinstance(extent.node, Line) else extent.node.size
    return size.scale if size else 1


def _cut(source: Lines, places: list[Place], extents: list[Extent], start: int, width: int) -> Lines:
    """Removes the same items from everything that the counts at `places` govern."""
    lines = [list(line) for line in source]
    for at, position in places:
        lines[at][position] = str(int(lines[at][position]) - width)
    dropped: set[int] = set()
    for extent in extents:
        first, last = start * _scale(extent), (start + width) * _scale(extent)
        if not isinstance(extent.node, Line):
            dropped.update(range(extent.starts[first], extent.starts[last]))
            continue
        words = lines[extent.starts[0]]
        if extent.node.glued:
            rest = words.pop()
            words += (rest[:first] + rest[last:]).split()
        else:
            del words[extent.node.fields + first : extent.node.fields + last]
    return [line for at, line in enumerate(lines) if at not in dropped]


def _plainer_values(model: Model, read: Reader) -> Iterator[Lines]:
    counted = counts(model.grammar)
    columns = [
        (rule, block, position)
        for path, blocks in read.blocks.items()
        for block in blocks
        for position in positions(block.line)
        if (path, position) not in counted and (rule := model.rules.get((path, position)))
    ]
    for rule, block, position in columns:
        cells = list(block.cells(position))
        if isinstance(rule.values, Numbers) and len(cells) > 1:
            values = rule.values
            ranked = sorted({word for _, _, word in cells}, key=lambda word: values.value(word) or 0)
            least = min(max(0, values.low), values.high)
            for stride in (0, 1):
                names = {word: values.word(least + stride * rank) for rank, word in enumerate(ranked)}
                yield _with(read.lines, [(block.at[row], at, names[word]) for row, at, word in cells])
    for rule, block, position in columns:
        cells = list(block.cells(position))
        glued = position == TAIL and block.line.glued
        for row, at, word in cells:
            values_ = rule.values
            others = plainer(word, values_.alphabet) if glued and isinstance(values_, Words) else None
            equal = [(block.at[r], a) for r, a, other in cells if other == word]
            for other in others or values_.simpler(word):
                if len(equal) > 1 and equal[0] == (block.at[row], at):
                    yield _with(read.lines, [(*place, other) for place in equal])
                yield _with(read.lines, [(block.at[row], at, other)])


def _with(source: Lines, changes: list[tuple[int, int, str]]) -> Lines:
    lines = [list(line) for line in source]
    for at, position, word in changes:
        lines[at][position] = word
    return lines


def _repair(model: Model, lines: Lines) -> None:
    """Brings indices, permutations and graphs back in line with counts that fell."""
    read = Reader(lines).read(model.grammar)
    counted = counts(model.grammar)
    for path, blocks in read.blocks.items() if read else ():
        for block in blocks:
            _repair_graph(model, path, block)
            for position in positions(block.line):
                if (path, position) not in counted and (rule := model.rules.get((path, position))):
                    _repair_column(rule, block, position)


def _repair_graph(model: Model, path: Path, block: Block) -> None:
    graph = model.graphs.get(path)
    if graph is None or graph.allows(block) or (edges := edges_of(block)) == [(-1, -1)]:
        return
    names = graph.renumbering(edges)
    for at, edge in zip(block.at, edges, strict=True):
        ends = [names[vertex] for vertex in edge]
        block.lines[at][:2] = map(str, sorted(ends) if graph.ascending else ends)
    at, position = block.place(0, graph.slot)
    block.lines[at][position] = str(len(set(names.values())))


def _repair_column(rule: Rule, block: Block, position: int) -> None:
    values = rule.values
    if not isinstance(values, Numbers) or values.places:
        return
    groups: dict[int, list[tuple[int, int, int]]] = {}
    for row, at, word in block.cells(position):
        if (value := integer(word)) is not None:
            groups.setdefault(row if position == TAIL else 0, []).append((value, row, at))
    for cells in groups.values():
        for index, (value, row, at) in enumerate(cells if rule.permutation_from is None else sorted(cells)):
            if rule.permutation_from is not None:
                value = rule.permutation_from + index
            elif rule.parents_from is not None:
                value = min(value, rule.parents_from + index)
            elif rule.at_least or rule.at_most:
                low, high = rule.limits(values, partial(block.slot, row))
                value = min(max(value, low), high)
            block.lines[block.at[row]][at] = str(value)

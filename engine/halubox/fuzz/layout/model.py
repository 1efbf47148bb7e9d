"""A layout with all that the seeds show about its values, and the check of a text against it."""

from dataclasses import dataclass, field, replace
from functools import partial

from halubox.fuzz.layout.grammar import FREE, TAIL, Column, Grammar, Line, Path, Site, counts, depth, sites
from halubox.fuzz.layout.graphs import Graph, learn_graph
from halubox.fuzz.layout.grids import Grid, learn_grid
from halubox.fuzz.layout.numbers import Numbers, integer, learn_numbers, learn_sizes
from halubox.fuzz.layout.reading import Block, Evidence, Reader
from halubox.fuzz.layout.relations import relate, relate_set
from halubox.fuzz.layout.rules import Rule
from halubox.fuzz.layout.words import Words, alphabet_of, learn_words

_CAPS = (2000, 2000, 100, 25)
"""The largest count, by how many sizes multiply."""
_SAMPLE = 5000


@dataclass
class Model:
    grammar: Grammar
    rules: dict[Column, Rule] = field(default_factory=dict)
    lengths: dict[Path, Numbers] = field(default_factory=dict)
    """Of the rows and repeats that have no count."""
    forms: dict[Path, list[Path]] = field(default_factory=dict)
    """Of each keyed line."""
    graphs: dict[Path, Graph] = field(default_factory=dict)
    edge_counts: dict[Column, Graph] = field(default_factory=dict)
    grids: dict[Path, Grid] = field(default_factory=dict)
    rivals: list[Grammar] = field(default_factory=list)
    """Layouts that explain the seeds as well. Every input must fit them too."""

    def faults(self, text: Reader) -> set[tuple[object, str]] | None:
        """The rules that a text breaks, or None if it does not have the layout."""
        read = text.read(self.grammar)
        if read is None:
            return None
        found: set[tuple[object, str]] = {(rival, "rival") for rival in self.rivals if not text.fits(rival)}
        for extent in read.extents:
            if extent.path in self.lengths and not self.lengths[extent.path].allows(str(extent.length)):
                found.add((extent.path, "length"))
        for path, blocks in read.blocks.items():
            for block in blocks:
                if path in self.graphs and not self.graphs[path].allows(block):
                    found.add((path, "graph"))
                if path in self.grids and not self.grids[path].allows(block.groups(TAIL)):
                    found.add((path, "grid"))
                for position in positions(block.line):
                    rule = self.rules.get((path, position))
                    broken = _broken(rule, block, position) if rule else ["unknown"]
                    found.update(((path, position), name) for name in broken)
        return found


def positions(line: Line) -> list[int]:
    return [*range(line.fields), *([TAIL] if line.tail else [])]


def _broken(rule: Rule, block: Block, position: int) -> list[str]:
    values, groups = rule.values, block.groups(position)
    broken = [] if all(map(values.allows, {word for group in groups for word in group})) else ["values"]
    if isinstance(values, Numbers):
        for group in groups:
            broken += rule.broken_in([values.value(word) or 0 for word in group])
        if rule.at_least or rule.at_most:
            unbounded = replace(values, low=-(10**40), high=10**40)
            limits = [rule.limits(unbounded, partial(block.slot, row)) for row in range(len(block.at))]
            if any(
                not limits[r][0] <= (integer(w) or 0) <= limits[r][1] for r, _, w in block.cells(position)
            ):
                broken.append("bounds")
    for slot in rule.unlike:
        if any(word == block.slot(row, slot) for row, _, word in block.cells(position)):
            broken.append("unlike")
    return broken


def hold(rule: Rule) -> None:
    if isinstance(rule.values, Numbers):
        seen = rule.values.seen
        rule.values = Numbers(seen[0], seen[-1], seen, rule.values.places, closed=True)


def learn(grammar: Grammar, seen: Evidence, *, wide: bool) -> Model:
    model = Model(grammar)
    counted = counts(grammar)
    cap = _CAPS[min(depth(grammar), 3)]
    for site in sites(grammar):
        if isinstance(site.node, Line) and site.node.keyed:
            model.forms[site.path] = [path for path in seen.blocks if path[:-2] == site.path]
            for path in model.forms[site.path]:
                line = seen.blocks[path][0].line
                slots = (*site.slots, *((path, position) for position in range(line.fields)))
                _learn_line(model, Site(path, line, slots, site.parent), line, seen, counted, wide)
                key = str(path[-2])
                model.rules[path, 0] = Rule(Words((key,), key, closed=True))
            continue
        if site.size == FREE:
            model.lengths[site.path] = _free_length(site, seen, cap)
        if isinstance(site.node, Line) and site.path in seen.blocks:
            _learn_line(model, site, site.node, seen, counted, wide)
    _learn_sizes(model, seen, counted, cap)
    return model


def _free_length(site: Site, seen: Evidence, cap: int) -> Numbers:
    lengths = seen.lengths[site.path]
    if len(set(lengths)) == 1 and site.node.until is None:
        first = seen.readers[0].lines
        board = lengths[0] == len(first) and all(len(first) in (len(w), len("".join(w))) for w in first)
        if len(lengths) > 1 or lengths[0] <= 3 or board:
            return Numbers(lengths[0], lengths[0], (lengths[0],), closed=True)
    return learn_sizes(lengths, least=1, cap=cap)


def _learn_line(
    model: Model, site: Site, line: Line, seen: Evidence, counted: list[Column], wide: bool
) -> None:
    blocks = seen.blocks[site.path]
    keyed = any(isinstance(step, str) for step in site.path)
    if site.is_record and line.fields >= 2 and not line.tail and not keyed:
        slots = [slot for slot, column in enumerate(site.slots) if column in counted]
        if graph := learn_graph(site, blocks, slots):
            _adopt_graph(model, site, graph)
    if line.tail and not line.fields and line.tail != FREE and site.is_record:
        square = site.parent is not None and site.parent.size == line.tail
        grids = [block.groups(TAIL) for block in blocks[:50]]
        if grid := learn_grid(grids, glued=line.glued, square=square):
            model.grids[site.path] = grid
    for position in positions(line):
        column = (site.path, position)
        if column in model.rules:
            continue
        words = seen.words(*column)
        if position == TAIL and line.glued:
            letters = alphabet_of("".join(words))
            model.rules[column] = Rule(Words(tuple(letters), letters, closed=True))
            continue
        if len(words) > _SAMPLE:
            # The extremes of a column are among its longest and shortest words.
            by_length = sorted(words, key=len)
            words = words[:: len(words) // _SAMPLE + 1] + by_length[:50] + by_length[-50:]
        leads = position == 0 and site.is_record and line.fields > 1
        numbers = learn_numbers(words, in_rows=position == TAIL, wide=False)
        if column in counted:  # Even 1011, which elsewhere would be a string of bits.
            numbers = learn_sizes([integer(word) or 0 for word in words], least=1, cap=_CAPS[0])
        rule = model.rules[column] = Rule(numbers or learn_words(words, leads_record=leads))
        if numbers is None:
            continue
        if column not in counted and (position == TAIL or site.is_record):
            _learn_order(rule, numbers, site, position, blocks)
        if rule.permutation_from is not None or rule.parents_from is not None:
            rule.values = Numbers(numbers.seen[0], 10**19, numbers.seen)
            continue
        relate(site, position, blocks, model.rules, counted)
        if position == TAIL:
            relate_set(site, blocks, model.rules)
        indexes = any(
            site.slots[slot][0] != site.path or site.slots[slot] in counted for slot, _ in rule.at_most
        )
        if wide and column not in counted and not indexes and not (leads and numbers.closed):
            rule.values = learn_numbers(words, in_rows=False, wide=True) or numbers


def _learn_order(rule: Rule, numbers: Numbers, site: Site, position: int, blocks: list[Block]) -> None:
    groups = [group for block in blocks[:100] for group in block.groups(position)[:100]]
    size = site.size if position == TAIL else site.parent.size if site.parent else None
    whole = [[numbers.value(word) or 0 for word in group] for group in groups if len(group) <= 4 * _SAMPLE]
    whole = whole or [[integer(word) or 0 for word in group] for group in groups[:1]]
    rule.learn_order(whole, one_short=size is not None and size.offset == -1, in_rows=position == TAIL)


def _adopt_graph(model: Model, site: Site, graph: Graph) -> None:
    model.graphs[site.path] = graph
    model.rules[site.slots[graph.slot]].is_size = True
    for position in (0, 1):
        model.rules[site.path, position] = Rule(Numbers(graph.base, 10**19, (graph.base,)))
    own = site.parent.size.slot if site.parent else None
    if own is not None and own != graph.slot:
        column = site.slots[own]
        model.edge_counts[column] = graph
        model.rules[column].at_least, model.rules[column].at_most = [], []


def _learn_sizes(model: Model, seen: Evidence, counted: list[Column], cap: int) -> None:
    everywhere = list(sites(model.grammar))
    orders = [site.slots[model.graphs[site.path].slot] for site in everywhere if site.path in model.graphs]
    for column, rule in model.rules.items():
        if not (rule.is_size or column in counted):
            continue
        governed = [site for site in everywhere if site.count == column]
        values = [value for word in seen.words(*column) if (value := integer(word)) is not None] or [1]
        least = max([1 + (column in orders), *(1 - site.size.offset for site in governed if site.size)])
        rule.is_size = True
        rule.values = learn_sizes(values, least=least, cap=cap if governed or column in orders else 10**18)
        if column in model.edge_counts:
            rule.values = replace(rule.values, high=max(rule.values.high, min(60, cap)), step=1)
        unproven = governed and all(max(seen.lengths[site.path]) <= 1 for site in governed)
        if unproven or (len(values) >= 4 and len(set(values)) == 1):
            hold(rule)

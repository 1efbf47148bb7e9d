"""Says what a model is, in one line."""

from halubox.fuzz.layout.grammar import TAIL, Column, Grammar, Line, Path, Size, sites
from halubox.fuzz.layout.model import Model
from halubox.fuzz.layout.numbers import Numbers

_NAMES = "nmkpqrstuvwxyz"


def describe(model: Model) -> str:
    return _Describer(model).sequence(model.grammar, ())


class _Describer:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.sites = {site.path: site for site in sites(model.grammar)}
        sizes = [column for column, rule in model.rules.items() if rule.is_size]
        self.names = {column: _NAMES[at % len(_NAMES)] for at, column in enumerate(sizes)}

    def sequence(self, nodes: Grammar, path: Path) -> str:
        parts = []
        for index, node in enumerate(nodes):
            here = (*path, index)
            if isinstance(node, Line):
                parts.append(self._line(node, here))
                continue
            unit = "lines" if len(node.body) == 1 else "cases"
            until = f" until {' '.join(node.until)[:20]!r}" if node.until else ""
            graph, grid = self.model.graphs.get((*here, 0)), self.model.grids.get((*here, 0))
            note = (" forming a tree" if graph.tree else " forming a graph") if graph else ""
            note += f" with one each of {''.join(grid.markers)!r}" if grid and grid.markers else ""
            parts.append(
                f"{self._size(node.size, here)} {unit} of ({self.sequence(node.body, here)}){until}{note}"
            )
        return "; ".join(parts)

    def _size(self, size: Size, path: Path) -> str:
        if (count := self.sites[path].count) is None:
            lengths = self.model.lengths[path]
            return str(lengths.low) if lengths.closed else "some"
        scale = str(size.scale) if size.scale > 1 else ""
        return scale + self.names.get(count, "n") + (f"{size.offset:+}" if size.offset else "")

    def _line(self, line: Line, path: Path) -> str:
        if line.keyed:
            return "a command: " + ", ".join(repr(str(form[-2])[:20]) for form in self.model.forms[path])
        parts = [self._field((path, position)) for position in range(line.fields)]
        if line.tail:
            kind = "character" if line.glued else self._kind((path, TAIL))
            parts.append(f"{self._size(line.tail, path)} {kind}s{self._note((path, TAIL))}")
        parts += [f"until {line.until}"] * bool(line.until)
        return " ".join(parts) or "a blank line"

    def _field(self, column: Column) -> str:
        values = self.model.rules[column].values
        held = isinstance(values, Numbers) and values.closed and len(values.seen) == 1
        name = self.names.get(column) or self._kind(column)
        return f"{name}={values.seen[0]}" if held else name + self._note(column)

    def _kind(self, column: Column) -> str:
        values = self.model.rules[column].values
        if isinstance(values, Numbers):
            return "decimal" if values.places else "int"
        return "keyword" if values.closed else "word"

    def _note(self, column: Column) -> str:
        rule, slots = self.model.rules[column], self.sites[column[0]].slots
        if equal := [slots[slot] for slot, offset in rule.at_most if (slot, offset) in rule.at_least]:
            return f" [={self.names.get(equal[0], 'an earlier field')}]"
        notes = [f"<={self.names[slots[slot]]}" for slot, _ in rule.at_most if slots[slot] in self.names]
        notes += [">=an earlier field"] * bool(rule.at_least)
        notes += ["sorted"] * bool(rule.order) + ["distinct"] * rule.distinct
        notes += ["a permutation"] * (rule.permutation_from is not None)
        notes += ["parents in a tree"] * (rule.parents_from is not None)
        return f" [{', '.join(notes)}]" if notes else ""

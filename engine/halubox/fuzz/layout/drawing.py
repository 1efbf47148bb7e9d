"""Writes a new input from a model."""

from random import Random

from halubox.fuzz.layout.grammar import TAIL, Column, Grammar, Line, Path, Repeat, Size
from halubox.fuzz.layout.model import Model
from halubox.fuzz.layout.numbers import Numbers, integer
from halubox.fuzz.layout.reading import Lines
from halubox.fuzz.layout.rules import Rule
from halubox.fuzz.layout.words import Words, spell

Plan = dict[Column, list[str]]
"""Values chosen for a whole column of records at once, last first."""


_MOST = 100_000


class _DeadEnd(Exception):
    """Earlier choices leave no value for a field."""


def attempt(model: Model, chance: Random) -> Lines | None:
    """The result has the layout, but may yet break a rule."""
    writer = _Writer(model, chance)
    try:
        writer.sequence(model.grammar, (), [], {})
    except _DeadEnd:
        return None
    return writer.lines


class _Writer:
    def __init__(self, model: Model, chance: Random) -> None:
        self.model = model
        self.chance = chance
        self.lines: Lines = []

    def sequence(self, nodes: Grammar, path: Path, scope: list[str], plan: Plan) -> None:
        for index, node in enumerate(nodes):
            here = (*path, index)
            if isinstance(node, Repeat):
                self._repeat(node, here, scope)
            elif node.keyed:
                form = self.chance.choice(self.model.forms[here])
                self.lines.append(self._fields(int(form[-1]), form, scope, {}))
            else:
                fields = self._fields(node.fields, here, scope, plan)
                scope = scope + fields
                self.lines.append(fields + self._tail(node, here, scope, plan))

    def _length(self, size: Size, path: Path, scope: list[str]) -> int:
        if size.slot is None:
            lengths = self.model.lengths[path]
            return lengths.size(self.chance, lengths.low, lengths.high)
        count = integer(scope[size.slot])
        if count is None or not 0 <= size.of(count) <= _MOST:
            raise _DeadEnd
        return size.of(count)

    def _repeat(self, repeat: Repeat, path: Path, scope: list[str]) -> None:
        length = self._length(repeat.size, path, scope)
        first, inside = repeat.body[0], (*path, 0)
        plan: Plan = {}
        if len(repeat.body) == 1 and isinstance(first, Line) and length:
            plan = self._plan(first, inside, scope, length)
        for _ in range(length):
            self.sequence(repeat.body, path, scope, plan)
        if repeat.until is not None:
            self.lines.append(list(repeat.until))

    def _plan(self, line: Line, path: Path, scope: list[str], length: int) -> Plan:
        plan: Plan = {}
        if graph := self.model.graphs.get(path):
            edges = graph.draw(self.chance, int(scope[graph.slot]), length)
            if len(edges) < length:
                raise _DeadEnd
            plan = {(path, end): [str(edge[end]) for edge in edges] for end in (0, 1)}
        for position in range(line.fields):
            rule = self.model.rules[path, position]
            if (path, position) not in plan and not rule.is_size:
                plan[path, position] = self._group(rule, scope, length)
        if line.tail and not line.fields and line.tail.slot is not None:
            plan[path, TAIL] = self._table(path, scope, length, self._length(line.tail, path, scope))
        return {column: words[::-1] for column, words in plan.items() if words}

    def _table(self, path: Path, scope: list[str], height: int, width: int) -> list[str]:
        rule, grid = self.model.rules[path, TAIL], self.model.grids.get(path)
        if grid and isinstance(rule.values, Words) and grid.markers:
            plain = "".join(letter for letter in rule.values.alphabet if letter not in grid.markers)
            rule = Rule(Words(tuple(plain), plain, closed=True))
        if rule.order or rule.distinct or rule.permutation_from is not None or rule.parents_from is not None:
            cells = [self._group(rule, scope, width) for _ in range(height)]
        else:
            flat = self._group(rule, scope, height * width)
            cells = [flat[row * width : (row + 1) * width] for row in range(height)]
        if grid:
            grid.impose(self.chance, cells)
        return [cell for row in cells for cell in row]

    def _fields(self, count: int, path: Path, scope: list[str], plan: Plan) -> list[str]:
        planned = [plan[path, at].pop() if (path, at) in plan else None for at in range(count)]
        for _ in range(8):
            words: list[str] = []
            for position in range(count):
                word = self._field((path, position), scope + words, planned[position])
                if word is None or any(
                    word == (scope + words)[s] for s in self.model.rules[path, position].unlike
                ):
                    break
                words.append(word)
            else:
                return words
            if path not in self.model.graphs:
                planned = [None] * count
        raise _DeadEnd

    def _field(self, column: Column, scope: list[str], planned: str | None) -> str | None:
        rule = self.model.rules[column]
        values = rule.values
        if isinstance(values, Words):
            return planned or values.pick(self.chance)
        low, high = rule.limits(values, scope.__getitem__)
        if graph := self.model.edge_counts.get(column):
            least, most = graph.edge_range(int(scope[graph.slot]))
            low, high = max(low, least), min(high, most)
        if low > high:
            return None
        if planned is not None:
            value = values.value(planned) or 0
            if low <= value <= high or value == values.marker:
                return planned
        if rule.is_size:
            return str(values.size(self.chance, low, high))
        return values.word(values.pick(self.chance, *self._window(rule, values, low, high)))

    def _window(self, rule: Rule, values: Numbers, low: int, high: int) -> tuple[int, int]:
        if values.closed or (rule.at_most and self.chance.random() < 0.7):
            return low, high
        return values.window(self.chance, low, high)

    def _tail(self, line: Line, path: Path, scope: list[str], plan: Plan) -> list[str]:
        if line.tail is None:
            return []
        length = self._length(line.tail, path, scope)
        if (path, TAIL) in plan:
            words = [plan[path, TAIL].pop() for _ in range(length)]
        else:
            words = self._group(self.model.rules[path, TAIL], scope, length)
        if line.until:
            words.append(line.until)
        return ["".join(words)] if line.glued and words else words

    def _group(self, rule: Rule, scope: list[str], length: int) -> list[str]:
        values, chance = rule.values, self.chance
        if length > _MOST:
            raise _DeadEnd
        if not length:
            return []
        if isinstance(values, Numbers):
            return [values.word(value) for value in self._numbers(rule, values, scope, length)]
        if values.closed and all(len(word) == 1 for word in values.seen):
            return spell(chance, "".join(values.seen), length)
        words = [values.pick(chance) for _ in range(length)]
        return words if chance.random() < 0.6 else chance.choices(words[: length // 2 + 1], k=length)

    def _numbers(self, rule: Rule, values: Numbers, scope: list[str], length: int) -> list[int]:
        chance = self.chance
        if rule.parents_from is not None:
            reach = chance.choice((0, 2, length, length))
            return [rule.parents_from + chance.randint(max(0, at - reach), at) for at in range(length)]
        # Bounds by a record's own fields are met when its line is written.
        at_least = [bound for bound in rule.at_least if bound[0] < len(scope)]
        outer = Rule(values, at_least, [bound for bound in rule.at_most if bound[0] < len(scope)])
        low, high = outer.limits(values, scope.__getitem__)
        if low > high or (rule.distinct and high - low < length - 1):
            raise _DeadEnd
        start, end = self._window(rule, values, low, high)
        if rule.permutation_from is not None:
            items = chance.sample(range(rule.permutation_from, rule.permutation_from + length), length)
        elif rule.distinct:
            start = max(low, min(start, high - 2 * length))
            end = min(high, max(end, start + 2 * length), start + 2**62)
            items = chance.sample(range(start, end + 1), length)
        else:
            items = [values.pick(chance, start, end) for _ in range(length)]
            if (kind := chance.random()) < 0.25:
                items = chance.choices(items[: 1 if kind < 0.08 else chance.randint(2, 3)], k=length)
        order = rule.order or chance.choice((1, -1, 0, 0, 0, 0, 0, 0, 0, 0))
        return sorted(items, reverse=order < 0) if order else items

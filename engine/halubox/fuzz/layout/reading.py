"""Reads a text by a grammar, noting which lines each node took."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from halubox.fuzz.layout.grammar import FREE, KEYED, TAIL, Grammar, Line, Node, Path, Repeat, Size

Place: TypeAlias = tuple[int, int]
Scope: TypeAlias = tuple[Place, ...]
Cursor: TypeAlias = tuple[int, Scope]
Lines: TypeAlias = list[list[str]]
_ANY_LINE = ((KEYED,), (Line(0, FREE),))


def split(text: str) -> Lines:
    text = text.removeprefix("\ufeff").rstrip()
    return [line.split() for line in text.split("\n")] if text else []


def join(lines: Lines) -> str:
    return "".join(" ".join(line) + "\n" for line in lines)


@dataclass
class Block:
    """The lines that one node took in one run of the repeat around it."""

    line: Line
    lines: Lines
    at: list[int] = field(default_factory=list)
    scopes: list[Scope] = field(default_factory=list)

    def place(self, row: int, slot: int) -> Place:
        scope = self.scopes[row]
        return scope[slot] if slot < len(scope) else (self.at[row], slot - len(scope))

    def slot(self, row: int, slot: int) -> str:
        line, position = self.place(row, slot)
        return self.lines[line][position]

    def tail(self, row: int) -> list[str]:
        rest = self.lines[self.at[row]][self.line.fields : -1 if self.line.until else None]
        return list("".join(rest)) if self.line.glued else rest

    def groups(self, position: int) -> list[list[str]]:
        """The lists in which order and distinctness mean something: each tail, or the column."""
        if position == TAIL:
            return [self.tail(row) for row in range(len(self.at))]
        return [[self.lines[at][position] for at in self.at]]

    def cells(self, position: int) -> Iterator[tuple[int, int, str]]:
        """The row, the position in its line and the text of each word of a column."""
        for row, at in enumerate(self.at):
            words = self.lines[at]
            end = len(words) - bool(self.line.until)
            for index in range(self.line.fields, end) if position == TAIL else (position,):
                yield row, index, words[index]


@dataclass
class Extent:
    """One run of a repeat, or one tail."""

    path: Path
    node: Node
    count: Place | None
    length: int
    starts: list[int]
    """A tail's line; for a repeat, each item's first line and then the end."""


class Reader:
    """Matches nodes against one text. `work` counts the steps, for the search's budget."""

    def __init__(self, lines: Lines, widths: list[int] | None = None, *, noting: bool = False) -> None:
        self.lines = lines
        self.widths = widths or list(map(len, lines))
        self.noting = noting
        self.work = 0
        self.blocks: dict[Path, list[Block]] = {}
        self.extents: list[Extent] = []
        self._open: dict[Path, Block] = {}

    def fits(self, grammar: Grammar) -> bool:
        end = self.sequence(grammar, (0, ()), ())
        return end is not None and end[0] >= len(self.lines)

    def read(self, grammar: Grammar) -> "Reader | None":
        reader = Reader(self.lines, self.widths, noting=True)
        fits = reader.fits(grammar)
        self.work += reader.work
        return reader if fits else None

    def count(self, place: Place) -> int | None:
        word = self.lines[place[0]][place[1]]
        plain = word.isascii() and word.isdigit() and len(word) < 9 and (word == "0" or word[0] != "0")
        return int(word) if plain else None

    def sequence(self, nodes: Grammar, cursor: Cursor, path: Path) -> Cursor | None:
        for index, node in enumerate(nodes):
            after = self.step(node, cursor, (*path, index))
            if after is None:
                return None
            cursor = after
        return cursor

    def step(self, node: Node, cursor: Cursor, path: Path = ()) -> Cursor | None:
        self.work += 1
        return self._line(node, cursor, path) if isinstance(node, Line) else self._repeat(node, cursor, path)

    def _length(self, size: Size, scope: Scope) -> int:
        count = None if size.slot is None else self.count(scope[size.slot])
        return -1 if count is None else size.of(count)

    def _line(self, line: Line, cursor: Cursor, path: Path) -> Cursor | None:
        at, outer = cursor
        if at >= len(self.lines):
            # Blank lines at the end were dropped, and one of them may have been an empty row.
            empty = not line.fields and (line.tail is None or self._length(line.tail, outer) == 0)
            return (at + 1, outer) if empty else None
        words = self.lines[at]
        length = len(words) - line.fields - bool(line.until)
        if line.until and (words[-1:] != [line.until] or line.until in words[:-1]):
            return None
        if length < 0 or (line.tail is None and length) or (line.keyed and not length):
            return None
        scope = outer + tuple([(at, position) for position in range(line.fields)])
        if line.glued and length:
            if length > 1:
                return None
            length = len(words[-1])
        if line.tail and line.tail.slot is not None and self._length(line.tail, scope) != length:
            return None
        if self.noting and line.keyed:
            self._note(Line(length), (*path, words[0], length), [at], outer)
        elif self.noting:
            self._note(line, path, [at], outer)
            if line.tail:
                count = None if line.tail.slot is None else scope[line.tail.slot]
                self.extents.append(Extent(path, line, count, length, [at]))
        return at + 1, scope

    def _note(self, line: Line, path: Path, at: list[int], scope: Scope) -> None:
        if path not in self._open:
            self._open[path] = Block(line, self.lines)
            self.blocks.setdefault(path, []).append(self._open[path])
        self._open[path].at += at
        self._open[path].scopes += [scope] * len(at)

    def _fixed_width(self, node: Node, scope: Scope) -> int:
        """Positive if all lines of the node are equally wide, and there is no more to note of them."""
        if isinstance(node, Repeat):
            return 0
        if node.tail is None:
            return node.fields
        outer = node.tail.slot is not None and node.tail.slot < len(scope)
        plain = outer and not (node.glued or node.fields or self.noting)
        return self._length(node.tail, scope) if plain else 0

    def _repeat(self, repeat: Repeat, cursor: Cursor, path: Path) -> Cursor | None:
        at, scope = cursor
        slot = repeat.size.slot
        end = len(self.lines) - (repeat.until is not None)
        wanted = None if slot is None else self._length(repeat.size, scope)
        if wanted is not None and not 0 <= wanted <= max(end - at, 0) + 1:
            return None
        stop = repeat.until
        if stop is not None and (at > end or self.lines[-1] != list(stop) or list(stop) in self.lines[at:-1]):
            return None
        if self._open:
            self._open = {key: block for key, block in self._open.items() if key[: len(path)] != path}
        first = repeat.body[0]
        width = self._fixed_width(first, scope) if len(repeat.body) == 1 else 0
        if isinstance(first, Line) and width > 0:
            # Plain records are the bulk of most large inputs, so they are matched all at once.
            wanted = max(end - at, 0) if wanted is None else wanted
            self.work += wanted // 100
            if self.widths[at : at + wanted].count(width) != wanted:
                return None
            starts = list(range(at, at + wanted + 1)) if self.noting else [at + wanted]
            if self.noting and wanted:
                self._note(first, (*path, 0), starts[:-1], scope)
        elif repeat.body in _ANY_LINE and not self.noting:
            starts = [max(end, at) if wanted is None else at + wanted]
            if starts[0] > len(self.lines) or (repeat.body[0] == KEYED and 0 in self.widths[at : starts[0]]):
                return None
        else:
            starts = [at]
            while starts[-1] < end if wanted is None else len(starts) <= wanted:
                after = self.sequence(repeat.body, (starts[-1], scope), path)
                if after is None or after[0] == starts[-1]:
                    return None
                starts.append(after[0])
        if stop is not None and starts[-1] != end:
            return None
        if self.noting:
            count = None if slot is None else scope[slot]
            self.extents.append(Extent(path, repeat, count, len(starts) - 1, starts))
        return starts[-1] + (stop is not None), scope


@dataclass
class Evidence:
    """All that one grammar read in the seeds that fit it."""

    readers: list[Reader]
    blocks: dict[Path, list[Block]]
    lengths: dict[Path, list[int]]

    def words(self, path: Path, position: int) -> list[str]:
        return [w for block in self.blocks.get(path, ()) for group in block.groups(position) for w in group]


def gather(grammar: Grammar, seeds: list[Reader]) -> Evidence:
    found = Evidence([reader for seed in seeds if (reader := seed.read(grammar))], {}, {})
    for reader in found.readers:
        for path, blocks in reader.blocks.items():
            found.blocks.setdefault(path, []).extend(blocks)
        for extent in reader.extents:
            found.lengths.setdefault(extent.path, []).append(extent.length)
    return found

"""The grammar of a stdin layout: lines, rows and repeats, whose sizes refer to earlier fields."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

Path: TypeAlias = tuple[int | str, ...]
"""A node's indices from the top. The forms of a keyed line add their key."""
Column: TypeAlias = tuple[Path, int]
"""A field of a line by its position, or the line's TAIL."""
TAIL = -1


@dataclass(frozen=True)
class Size:
    """`slot` numbers the fields in scope: those of earlier lines, except inside finished repeats."""

    slot: int | None
    scale: int = 1
    offset: int = 0

    def of(self, count: int) -> int:
        return count * self.scale + self.offset


FREE = Size(None)


@dataclass(frozen=True)
class Line:
    fields: int
    tail: Size | None = None
    glued: bool = False
    """The tail is the characters of one word."""
    keyed: bool = False
    """The first word decides how many follow, as in a list of commands."""
    until: str | None = None
    """The word after a tail that has no count."""


KEYED = Line(0, FREE, keyed=True)


@dataclass(frozen=True)
class Repeat:
    size: Size
    body: "Grammar"
    until: tuple[str, ...] | None = None


Node: TypeAlias = Line | Repeat
Grammar: TypeAlias = tuple[Node, ...]


@dataclass(frozen=True)
class Site:
    """A node in its surroundings."""

    path: Path
    node: Node
    slots: tuple[Column, ...]
    """The fields in scope, a line's own included."""
    parent: Repeat | None

    @property
    def size(self) -> Size | None:
        return self.node.size if isinstance(self.node, Repeat) else self.node.tail

    @property
    def count(self) -> Column | None:
        return None if self.size is None or self.size.slot is None else self.slots[self.size.slot]

    @property
    def is_record(self) -> bool:
        return self.parent is not None and len(self.parent.body) == 1


def sites(
    nodes: Grammar, path: Path = (), slots: tuple[Column, ...] = (), parent: Repeat | None = None
) -> Iterator[Site]:
    for index, node in enumerate(nodes):
        here = (*path, index)
        if isinstance(node, Line):
            slots += tuple((here, field) for field in range(node.fields))
        yield Site(here, node, slots, parent)
        if isinstance(node, Repeat):
            yield from sites(node.body, here, slots, node)


def counts(grammar: Grammar) -> list[Column]:
    return list(dict.fromkeys(site.count for site in sites(grammar) if site.count))


def depth(nodes: Grammar) -> int:
    """How many sizes multiply at most."""
    return max(1 + depth(n.body) if isinstance(n, Repeat) else int(n.tail is not None) for n in nodes)

"""Lists of edges: which properties the seeds' graphs share, and new graphs that have them."""

from dataclasses import dataclass
from random import Random
from typing import TypeAlias

from halubox.fuzz.layout.grammar import Site
from halubox.fuzz.layout.numbers import integer
from halubox.fuzz.layout.reading import Block

Edges: TypeAlias = list[tuple[int, int]]


@dataclass(frozen=True)
class Graph:
    """A graph without loops, in the first two fields of a record."""

    slot: int
    """The number of vertices."""
    base: int
    tree: bool
    connected: bool
    simple: bool
    ascending: bool

    def edge_range(self, vertices: int) -> tuple[int, int]:
        most = vertices - 1 if self.tree else vertices * (vertices - 1) // 2
        return vertices - 1 if self.connected else 0, most

    def allows(self, block: Block) -> bool:
        vertices, edges = integer(block.slot(0, self.slot)) or 0, edges_of(block)
        return (
            _within(edges, self.base, vertices)
            and (not self.tree or len(edges) == vertices - 1)
            and (not self.connected or _connected(edges, vertices))
            and (not self.simple or _simple(edges))
            and (not self.ascending or all(start < end for start, end in edges))
        )

    def draw(self, chance: Random, vertices: int, count: int) -> Edges:
        """Fewer than `count` edges if there is no room for them."""
        edges: Edges = []
        if self.connected:
            reach = chance.choice((1, 2, vertices, vertices, vertices, 0))  # From a path to a star.
            edges = [
                (chance.randint(max(0, v - reach), v - 1) if reach else 0, v) for v in range(1, vertices)
            ]
        taken = set(edges)
        for _ in range(20 * count if vertices > 1 else 0):
            if len(edges) >= count:
                break
            start, end = sorted(chance.sample(range(vertices), 2))
            if not self.simple or (start, end) not in taken:
                taken.add((start, end))
                edges.append((start, end))
        if not self.ascending:
            if self.connected:
                names = chance.sample(range(vertices), vertices)
                edges = [(names[start], names[end]) for start, end in edges]
            edges = [edge if chance.random() < 0.5 else (edge[1], edge[0]) for edge in edges]
        if chance.random() < 0.6:
            chance.shuffle(edges)
        return [(start + self.base, end + self.base) for start, end in edges[:count]]

    def renumbering(self, edges: Edges) -> dict[int, int]:
        """Closes the gaps that removed edges left, joining the pieces at one vertex if it must."""
        roots = _roots(edges)
        first = min(roots)
        merged = {v: first if self.connected and root == v else v for v, root in roots.items()}
        ranks = {vertex: rank for rank, vertex in enumerate(sorted(set(merged.values())), self.base)}
        return {vertex: ranks[name] for vertex, name in merged.items()}


def edges_of(block: Block) -> Edges:
    try:
        return [(int(block.lines[at][0]), int(block.lines[at][1])) for at in block.at]
    except ValueError:
        return [(-1, -1)]


def _within(edges: Edges, base: int, vertices: int) -> bool:
    return all(a != b and base <= a < base + vertices and base <= b < base + vertices for a, b in edges)


def _simple(edges: Edges) -> bool:
    return len({(a, b) if a < b else (b, a) for a, b in edges}) == len(edges)


def _roots(edges: Edges) -> dict[int, int]:
    """The least vertex of each vertex's component."""
    parent = {vertex: vertex for edge in edges for vertex in edge}

    def root(vertex: int) -> int:
        while parent[vertex] != vertex:
            parent[vertex] = parent[parent[vertex]]
            vertex = parent[vertex]
        return vertex

    for start, end in edges:
        start, end = root(start), root(end)
        parent[max(start, end)] = min(start, end)
    return {vertex: root(vertex) for vertex in parent}


def _connected(edges: Edges, vertices: int) -> bool:
    if len(edges) < vertices - 1:
        return False
    roots = _roots(edges)
    return len(roots) == vertices and len(set(roots.values())) == 1


def learn_graph(site: Site, blocks: list[Block], counted: list[int]) -> Graph | None:
    """`counted` are the slots that are counts."""
    if site.parent is None or site.parent.size.slot is None:
        return None
    size = site.parent.size
    own = size.slot or 0
    lists = [edges_of(block) for block in blocks]
    total = sum(map(len, lists))
    base = min(1, *(min(map(min, edges)) for edges in lists))
    kinds = total >= 4 and all(start <= 2 for edges in lists for start, _ in edges)
    if base < 0 or total < 2:
        return None
    # The vertices are counted before the edges, on the same line, or one less than them is.
    beside = [slot for slot in range(own) if site.slots[slot][0] == site.slots[own][0]]
    for slot in [own] if size.offset == -1 else beside:
        orders = [integer(block.slot(0, slot)) or 0 for block in blocks]
        if not all(_within(edges, base, n) for edges, n in zip(lists, orders, strict=True)):
            continue
        connected = all(_connected(edges, n) for edges, n in zip(lists, orders, strict=True))
        ascending = all(start < end for edges in lists for start, end in edges)
        # Ranges over an array look like edges too; they must be free to have equal ends.
        if not connected and (kinds or slot == own or (slot in counted and total < 8)):
            continue
        sparse = all(len(edges) == n - 1 for edges, n in zip(lists, orders, strict=True))
        tree = connected and sparse and (slot == own or len(lists) >= 3)
        return Graph(slot, base, tree, connected, all(map(_simple, lists)), ascending)
    return None

"""What holds for a grid or matrix as a whole: unique markers, a wall, symmetry, the diagonal."""

from collections import Counter
from dataclasses import dataclass
from random import Random

from halubox.fuzz.layout.reading import Lines


@dataclass(frozen=True)
class Grid:
    markers: tuple[str, ...] = ()
    """Each occurs exactly once."""
    wall: str | None = None
    symmetric: bool = False
    diagonal: str | None = None

    def allows(self, cells: Lines) -> bool:
        return (
            all(sum(row.count(marker) for row in cells) == 1 for marker in self.markers)
            and (self.wall is None or _border(cells) == {self.wall})
            and (not self.symmetric or _symmetric(cells))
            and (self.diagonal is None or _diagonal(cells) == {self.diagonal})
        )

    def impose(self, chance: Random, cells: Lines) -> None:
        """On cells that hold no marker yet."""
        inner = []
        for y, row in enumerate(cells):
            for x in range(len(row)):
                if self.wall and (y in (0, len(cells) - 1) or x in (0, len(row) - 1)):
                    row[x] = self.wall
                elif self.diagonal and x == y:
                    row[x] = self.diagonal
                elif self.symmetric and x < y < len(row):
                    row[x] = cells[x][y]
                else:
                    inner.append((y, x))
        spots = chance.sample(inner, min(len(inner), len(self.markers)))
        for marker, (y, x) in zip(self.markers, spots, strict=False):
            cells[y][x] = marker


def _border(cells: Lines) -> set[str]:
    return {*cells[0], *cells[-1], *(cell for row in cells for cell in row[:1] + row[-1:])}


def _symmetric(cells: Lines) -> bool:
    return cells == [list(column) for column in zip(*cells, strict=False)]


def _diagonal(cells: Lines) -> set[str]:
    return {row[y] if len(row) == len(cells) else "" for y, row in enumerate(cells)}


def _only(sets: list[set[str]]) -> str | None:
    union = set().union(*sets)
    return (union.pop() or None) if len(union) == 1 else None


def learn_grid(grids: list[Lines], *, glued: bool, square: bool) -> Grid | None:
    tallies = [Counter(cell for row in cells for cell in row) for cells in grids]
    overall = sum(tallies, Counter[str]())
    markers: list[str] = []
    wall = diagonal = None
    if glued and len(overall) <= 8:
        once = [cell for cell in sorted(overall) if all(tally[cell] == 1 for tally in tallies)]
        drawing = not "".join(overall).isalpha()
        markers = [cell for cell in once if len(grids) >= 4 or (drawing and cell not in ".#0123456789")]
        if len(markers) == len(overall):
            markers = []
        if len(overall) > 1 and all(len(cells) > 2 and len(cells[0]) > 2 for cells in grids):
            wall = _only([_border(cells) for cells in grids])
    pairs = sum(len(cells) * (len(cells) - 1) // 2 for cells in grids)
    telling = square and pairs >= 3 and len(overall) > 1 and not markers and not wall
    if telling and (cell := _only([_diagonal(cells) for cells in grids])) in ("0", "-1", "-"):
        diagonal = cell
    grid = Grid(tuple(markers), wall, telling and all(map(_symmetric, grids)), diagonal)
    return None if grid == Grid() else grid

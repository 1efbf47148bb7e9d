"""Finds the layout that explains stdin seeds at the least cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from halubox.fuzz.domains.base import Domain, Fields, thinned
from halubox.fuzz.domains.learning import Place, learn
from halubox.fuzz.space import Form, Space
from halubox.fuzz.stdin.lines import MISFIT, Line, Seen, cheapest_line
from halubox.fuzz.stdin.outline import ONE_LINE, Heads, Outline, Repeat, Words, grouped, outlines
from halubox.fuzz.stdin.template import Template

Path = tuple[int, ...]
_MOST_SEEDS, _LONG_SEED, _GUIDES, _MOST_SEEN = 12, 10_000, 3, 60
_CLOSE = 0.7
"""Layouts whose costs differ by less are rivals: the seeds do not tell them apart."""


def _lines(text: str) -> list[Words]:
    """A line in which spacing matters is one word."""
    rows = [row.rstrip("\r") for row in text.lstrip("\ufeff").rstrip().split("\n")]
    spaced = any("  " in row.rstrip() and not any(map(str.isdigit, row)) for row in rows)
    return [(row,) if spaced and row and not row[0].isdigit() else tuple(row.split()) for row in rows]


def _walk(
    outline: Outline, parts: list[Any], path: Path = (), outer: Heads | None = None
) -> Iterator[tuple[Path, Words, Heads]]:
    """Each line, with the earlier ones that may hold its length. A case has only its own."""
    heads = outer or {}
    for place, (node, part) in enumerate(zip(outline, parts, strict=True)):
        if node is None:
            yield (*path, place), part, heads
            heads = {**heads, place: part}
        else:
            for block in part:
                yield from _walk(node.body, block, (*path, place), heads if node.body == ONE_LINE else None)


@dataclass
class Layout(Form):
    outline: Outline
    lines: dict[Path, Line] = field(default_factory=dict)
    cost: float = 0
    rivals: Sequence["Layout"] = ()

    def domain(self, seeds: Sequence[Fields]) -> Domain:
        return learn(seeds, Place(eager=True))

    def _parts(self, text: str) -> list[Any] | None:
        parts = grouped(self.outline, _lines(text))
        found = _walk(self.outline, parts) if parts is not None else ()
        return parts if all(p in self.lines and self.lines[p].fits(w, h) for p, w, h in found) else None

    def read(self, given: str) -> Fields | None:
        parts = self._parts(given)
        return None if parts is None else Fields(self._values(self.outline, parts, ()))

    def _values(self, outline: Outline, parts: list[Any], path: Path) -> list[Any]:
        values: list[Any] = []
        for place, (node, part) in enumerate(zip(outline, parts, strict=True)):
            if node is None:
                values += self.lines[*path, place].read(part)
            else:
                blocks = [self._values(node.body, block, (*path, place)) for block in part]
                values.append([block[0] if len(block) == 1 else Fields(block) for block in blocks])
        return values

    def write(self, fields: Fields) -> str | None:
        text = "".join(f"{line}\n" for line in self._written(self.outline, list(fields), ()))
        return text if all(layout._parts(text) is not None for layout in (self, *self.rivals)) else None

    def _written(self, outline: Outline, values: list[Any], path: Path) -> Iterator[str]:
        for place, node in enumerate(outline):
            if node is None:
                line = self.lines[*path, place]
                yield line.write([values.pop(0) for _ in range(line.size)])
                continue
            for block in values.pop(0):
                alone = node.body == ONE_LINE and self.lines[*path, place, 0].size == 1
                yield from self._written(node.body, [block] if alone else list(block), (*path, place))
            if node.until:
                yield " ".join(node.until)

    @property
    def is_guess(self) -> bool:
        """A size is unexplained although numbers stand before it, so one of them may give it."""
        free = [p for p, line in self.lines.items() if line.row == (0,) and not (line.length or line.until)]
        free += [(n,) for n, node in enumerate(self.outline) if node and not (node.times or node.until)]
        return any(map(any, free))


def _repeats(outline: Outline, path: Path = ()) -> Iterator[tuple[Path, Repeat]]:
    for place, node in enumerate(outline):
        if node:
            yield path, node
            yield from _repeats(node.body, (*path, place))


def _fields(heads: Heads, layout: Layout, block: Path) -> Heads:
    """An item of a row is no count."""
    return {place: words[: len(layout.lines[*block, place].fields)] for place, words in heads.items()}


def _priced(outline: Outline, seeds: Sequence[list[Words]]) -> Layout:
    layout, seen, needed = Layout(outline), dict[Path, list[Seen]](), dict[Path, int]()
    for number, lines in enumerate(seeds):
        parts = grouped(outline, lines)
        layout.cost += MISFIT * (parts is None) * (1 if len(seeds) > 3 else 4)
        for path, words, heads in _walk(outline, parts) if parts is not None else ():
            seen.setdefault(path, []).append(Seen(number, words, heads))
    for path, node in _repeats(outline):
        if count := node.times:
            needed[*path, count.line] = max(needed.get((*path, count.line), 0), count.word + 1)
            layout.cost += 0.5 + 1.7 * (count[2:] != (1, 0))
        else:
            shown = len(set(map(len, seeds))) > 1 or len(seeds[0]) > 4
            layout.cost += 2.5 if node.until else 5.5 if shown else 8
    for path, some in seen.items():
        block = path[:-1] if path[-1] else path[:-2]
        sample = [one._replace(heads=_fields(one.heads, layout, block)) for one in thinned(some, _MOST_SEEN)]
        cost, layout.lines[path] = cheapest_line(sample, needed.get(path, 0))
        layout.cost += 0.5 + cost
    return layout


def stdin_spaces(texts: Sequence[str]) -> list[Space]:
    """The readings of the seeds, likeliest first. The last keeps each seed's own shape."""
    by_size = sorted(set(filter(str.strip, texts)), key=lambda text: (len(text), text)) or [""]
    short = [text for text in by_size if len(text) <= _LONG_SEED] or by_size[:1]
    sample = thinned(short, _MOST_SEEDS)
    seeds = list(map(_lines, sample))
    # Tiny seeds fit too many outlines, and any seed may be malformed, so several propose them.
    guides = thinned(seeds[::-1], _GUIDES)
    proposed = dict.fromkeys(one for guide in guides for one in outlines(guide))
    priced = sorted((_priced(outline, seeds) for outline in proposed), key=lambda layout: layout.cost)
    found = [
        one for one in priced[:8] if 2 * sum(one.read(text) is not None for text in sample) > len(sample)
    ]
    cautious = Space(Template(), sample)
    if not found:
        return [cautious]
    best = found[0]
    best.rivals = [other for other in found[1:] if other.cost < best.cost + _CLOSE]
    inferred = Space(best, [text for text in thinned(short, 200) if best.read(text) is not None])
    return [cautious, inferred] if best.is_guess else [inferred, cautious]

"""Turns seeds into spaces of inputs."""

import re
from collections.abc import Iterator, Sequence
from random import Random

from halubox.fuzz.layout import costs, shrinking, wording
from halubox.fuzz.layout.drawing import attempt
from halubox.fuzz.layout.grammar import FREE, Line, Repeat, sites
from halubox.fuzz.layout.model import Model, learn
from halubox.fuzz.layout.reading import Lines, Reader, join, split
from halubox.fuzz.layout.rivals import reconcile
from halubox.fuzz.layout.search import Layout, layouts
from halubox.fuzz.layout.shape import ShapeSpace
from halubox.fuzz.space import Space

_SEEDS = 24
_CHARACTERS = 30_000
_ALTERNATIVES = 3
_RIVALS = 12
_ATTEMPTS = 40
_SPACED_TEXT = re.compile(r"^ +[^\s\d-]|[^\s\d]  +[^\s\d]", re.MULTILINE)


class LayoutSpace:
    def __init__(self, model: Model, seeds: list[Lines]) -> None:
        self._model = model
        self._seeds = seeds

    def try_draw(self, chance: Random) -> str | None:
        for _ in range(_ATTEMPTS):
            lines = attempt(self._model, chance)
            if lines and any(lines) and self._model.faults(Reader(lines)) == set():
                return join(lines)
        return None

    def draw(self, chance: Random) -> str:
        return self.try_draw(chance) or join(chance.choice(self._seeds))

    def smaller(self, given: str) -> Iterator[str]:
        return shrinking.smaller(self._model, given)

    def describe(self) -> str:
        return wording.describe(self._model)


def stdin_spaces(seeds: Sequence[str], *, wide: bool = False) -> list[Space[str]]:
    """Spaces of inputs laid out like the seeds: the likeliest first, and last one that keeps their shapes.

    `wide` also leaves the seeds' signs and ranges, but never their layout.
    """
    texts = _sample(seeds)
    readers = [Reader(split(text)) for text in texts]
    # Where spaces draw a picture or belong to the text, words are the wrong unit.
    spaced = sum(_SPACED_TEXT.search(text) is not None for text in texts)
    found = layouts(readers) if 2 * spaced < len(texts) else []
    usable = [layout for layout in found if layout.cost <= found[0].cost + 4 and not _hides_a_count(layout)]
    if usable and usable[0].cost > found[0].cost + costs.TIE:
        usable = []
    spaces: list[Space[str]] = []
    large = sum(map(len, texts)) > _CHARACTERS
    for layout in usable[: 1 if large else _ALTERNATIVES]:
        model = learn(layout.grammar, layout.evidence, wide=wide)
        if layout is usable[0]:
            close = [other for other in usable[1:] if other.cost <= layout.cost + costs.TIE]
            rivals = [other for other in close if _fitting(other) >= _fitting(layout)]
            reconcile(model, layout.evidence, rivals[:_RIVALS])
        space = LayoutSpace(model, [reader.lines for reader in layout.evidence.readers])
        if space.try_draw(Random(0)) and all(space.describe() != other.describe() for other in spaces):
            spaces.append(space)
    kept = [
        (text, reader.lines)
        for text, reader in zip(texts, readers, strict=True)
        if not usable or id(reader.lines) in _fitting(usable[0])
    ]
    return [*spaces, ShapeSpace(kept, wide=wide)]


def _fitting(layout: Layout) -> set[int]:
    return {id(reader.lines) for reader in layout.evidence.readers}


def _sample(seeds: Sequence[str]) -> list[str]:
    """Distinct seeds across the range of sizes, smallest first, as many as the budget allows."""
    tidy = (seed.removeprefix("\ufeff").replace("\r\n", "\n").rstrip() for seed in seeds)
    texts = sorted({text + "\n" for text in tidy if text}, key=lambda text: (len(text), text))
    texts = [text for text in texts if len(text) <= _CHARACTERS // 3] or texts[:1]
    for count in range(min(len(texts), _SEEDS), 1, -1):
        chosen = [texts[index * (len(texts) - 1) // (count - 1)] for index in range(count)]
        while sum(map(len, chosen)) > _CHARACTERS:
            chosen.pop()
        if 2 * len(chosen) >= count:
            return chosen
    return texts[:1]


def _hides_a_count(layout: Layout) -> bool:
    """Whether a length without a count grows with a field before it, by a rule we do not know."""
    if layout.grammar == (Repeat(FREE, (Line(0, FREE),)),):
        # This fits any text, so it only stands if the seeds do not begin alike, with a few numbers.
        firsts = [reader.lines[0] for reader in layout.evidence.readers]
        return all(0 < len(first) == len(firsts[0]) <= 6 and first[0].isdigit() for first in firsts)
    for site in sites(layout.grammar):
        lengths = layout.evidence.lengths.get(site.path, [])
        if site.size != FREE or site.node.until or not lengths:
            continue
        if len(lengths) > 1 and len(set(lengths)) == 1:
            continue
        for column in site.slots:
            words = layout.evidence.words(*column)
            if len(words) != len(lengths) or not all(w.isdecimal() and len(w) < 9 for w in words):
                continue
            pairs = sorted(set(zip(map(int, words), lengths, strict=True)))
            rising = [length for _, length in pairs] == sorted(length for _, length in pairs)
            one_each = len({value for value, _ in pairs}) == len(pairs)
            if rising and one_each and all(value <= 2 * length + 2 for value, length in pairs):
                return True
    return False

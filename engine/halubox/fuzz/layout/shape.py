"""The cautious space: a seed with some values changed, its shape and possible counts untouched."""

import re
from collections.abc import Iterator
from random import Random

from halubox.fuzz.layout.numbers import Numbers, integer, is_number
from halubox.fuzz.layout.reading import Lines, split
from halubox.fuzz.layout.shrinking import weight

_WORD = re.compile(r"\S+")
_NEARBY = 20
_CHANGES = 40


class _Template:
    def __init__(self, text: str, lines: Lines) -> None:
        self.text = text
        self.lines = lines

    def _run(self, at: int) -> range:
        """The lines around this one that are as wide."""
        width = len(self.lines[at])
        start = end = at
        while start > max(1, at - _NEARBY) and len(self.lines[start - 1]) == width:
            start -= 1
        while at and end < min(len(self.lines) - 1, at + _NEARBY) and len(self.lines[end + 1]) == width:
            end += 1
        return range(start, end + 1)

    def is_kept(self, at: int, position: int) -> bool:
        words, later = self.lines[at], len(self.lines) - at - 1
        value = integer(words[position])
        if not later and at and all(word in ("0", "-1") or word.isupper() for word in words):
            return True  # A terminator, perhaps.
        if value is None or value < 0:
            return False
        if position == 0 and value < 10 and len(words) <= 4 < len(self.lines) + 1 and len(self._run(at)) < 3:
            return True  # It may select the line's form.
        rest = words[position + 1 : position + 2]
        if position < 3 and rest and (value == len(words) - position - 1 or value == len(rest[0]) > 1):
            return value > 1 or len(self.lines) > 1 or not is_number(rest[0])
        if len(words) > 6 or not later:
            return False
        if at == 0:
            return True
        following = self.lines[at + 1]
        sizes = (len(following), len(following[0]) if len(following) == 1 else 0)
        if len(self._run(at)) == 1 and (value <= later + 1 or any(value <= size + 2 for size in sizes)):
            return True
        heads = len(following) != len(words) or len(words) == 1
        return (heads and value <= later + 1) or value in sizes

    def peers(self, at: int, position: int) -> list[str]:
        run = self._run(at)
        if len(run) > 1:
            return [self.lines[other][position] for other in run]
        words = self.lines[at]
        return (
            words[max(0, position - _NEARBY) : position + _NEARBY]
            if at or len(words) > 6
            else [words[position]]
        )

    def numbers(self, at: int, position: int, *, wide: bool) -> Numbers | None:
        word = self.lines[at][position]
        if not is_number(word) or (len(word) > 3 and not word.strip("01") and "1" in word[1:]):
            return None
        scale = Numbers(0, 0, (), len(word.partition(".")[2]))
        seen = sorted({v for peer in self.peers(at, position) if (v := scale.value(peer)) is not None})
        low, high = seen[0], seen[-1]
        if wide:
            high = max(-low, high, 10 ** (9 + scale.places))
            low = -high
        elif len(self.lines) == 1 and low == high:
            low, high = min(low, 1), max(high, 9 if high >= 0 else -1)
        return Numbers(low, high, tuple(seen), scale.places)

    def render(self, lines: Lines) -> str:
        """With the seed's own spacing."""
        rows = self.text.split("\n")
        for at, words in enumerate(lines):
            if words != self.lines[at]:
                gaps = _WORD.split(rows[at])
                rows[at] = "".join(gap + word for gap, word in zip(gaps, [*words, ""], strict=True))
        return "\n".join(rows)


class ShapeSpace:
    def __init__(self, seeds: list[tuple[str, Lines]], *, wide: bool) -> None:
        self._templates = [_Template(text, lines) for text, lines in seeds or [("", [])]]
        self._wide = wide

    def draw(self, chance: Random) -> str:
        template = chance.choice(self._templates)
        lines = list(template.lines)
        filled = [at for at, words in enumerate(lines) if words]
        words = sum(map(len, lines))
        for _ in range(chance.randint(1, min(2 * words, _CHANGES)) if filled else 0):
            at = chance.choice(filled)
            position = chance.randrange(len(lines[at]))
            if not template.is_kept(at, position):
                lines[at] = list(lines[at])
                lines[at][position] = self._change(chance, template, at, position)
        return template.render(lines)

    def _change(self, chance: Random, template: _Template, at: int, position: int) -> str:
        if numbers := template.numbers(at, position, wide=self._wide):
            window = numbers.window(chance, numbers.low, numbers.high)
            return numbers.word(numbers.pick(chance, *window))
        word = template.lines[at][position]
        if len(template.lines[at]) > 1:
            # Probably a keyword, which only means something whole.
            kin = [peer for peer in template.peers(at, position) if len(peer) == len(word)]
            return chance.choice([peer for peer in kin if not is_number(peer)] or [word])
        letters = list(word)
        for _ in range(chance.randint(1, min(len(word), _CHANGES))):
            # Swapping keeps the alphabet and any unique marker.
            one, other = chance.randrange(len(word)), chance.randrange(len(word))
            if _kind(letters[one]) == _kind(letters[other]) and (
                letters[one].isalnum() or not _has_digit(word)
            ):
                letters[one], letters[other] = letters[other], letters[one]
        return "".join(letters)

    def smaller(self, given: str) -> Iterator[str]:
        lines = split(given)
        widths = list(map(len, lines))
        for template in self._templates:
            if widths == list(map(len, template.lines)) and self._matches(template, lines):
                yield from self._plainer(template, lines)
                return

    def _matches(self, template: _Template, lines: Lines) -> bool:
        return not any(
            word != template.lines[at][position] and template.is_kept(at, position)
            for at, words in enumerate(lines)
            for position, word in enumerate(words)
        )

    def _plainer(self, template: _Template, lines: Lines) -> Iterator[str]:
        limit = weight(lines)
        for at, words in enumerate(lines):
            for position, word in enumerate(words):
                numbers = template.numbers(at, position, wide=self._wide)
                for other in numbers.simpler(word) if numbers and not template.is_kept(at, position) else ():
                    changed = [
                        *lines[:at],
                        [*words[:position], other, *words[position + 1 :]],
                        *lines[at + 1 :],
                    ]
                    if weight(changed) < limit:
                        yield template.render(changed)

    def describe(self) -> str:
        return "each seed's own shape, with values changed and anything that may be a count kept"


def _kind(letter: str) -> tuple[bool, bool]:
    return letter.isdigit(), letter.isalpha()


def _has_digit(word: str) -> bool:
    return re.search("[0-9]", word) is not None

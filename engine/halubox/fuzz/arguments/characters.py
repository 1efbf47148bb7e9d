"""Strings over an alphabet, and strings of brackets."""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .hints import Slot
from .shape import WRONG_TYPE, Draw, Lengths, Shape, learn_lengths

PAIRS = ("()", "[]", "{}", "<>")
_CLASSES = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
# Each alphabet, and how many of its letters must be seen before it is believed.
_ALPHABETS = (("01", 1), ("ACGT", 3), ("UDLR", 2), ("NSEW", 3))


@dataclass
class Characters(Shape):
    alphabet: str
    favoured: str
    lengths: Lengths
    seen: Sequence[str] = ()
    fragments: Sequence[str] = ()
    leading_zero: bool = True

    def fresh(self, draw: Draw) -> str:
        text = None
        if draw.texts and draw.maybe(draw.echo + 0.1):
            text = self._akin(draw.chance.choice(draw.texts), draw)
        elif self.seen and draw.maybe(0.15):
            text = draw.chance.choice(self.seen)
        if text is None or self.faults(text) or len(text) > self.lengths.most:
            text = self.tidy(self._new(draw), draw)
        draw.texts.append(text)
        return text

    def vary(self, value: Any, draw: Draw) -> str:
        place, roll = draw.chance.randint(0, len(value)), draw.chance.random()
        if roll < 0.3:
            return self._akin(value, draw)
        put = self._letter(draw) if draw.maybe(0.6) or not value else draw.chance.choice(value)
        if roll < 0.6 or self.lengths.fixed:
            return str(value[:place] + put + value[place + 1 :])[: len(value) or 1]
        return str(value[:place] + (put + value[place:] if roll < 0.85 else value[place + 1 :]))

    def tidy(self, value: Any, draw: Draw) -> str:
        return str(value if self.leading_zero or value[:1] != "0" or len(value) == 1 else "1" + value[1:])

    def faults(self, value: Any) -> set[str]:
        if type(value) is not str:
            return {WRONG_TYPE}
        faults = self.lengths.faults(len(value))
        if value.strip(self.alphabet):
            faults.add("alphabet")
        if not self.leading_zero and value[:1] == "0" and len(value) > 1:
            faults.add("leading zero")
        return faults

    def describe(self) -> str:
        shown = self.alphabet
        for letters in _CLASSES:
            shown = shown.replace(letters, f"{letters[0]}-{letters[-1]}")
        return f"text of {self.lengths.describe()} from {shown[:30]!a}"

    def _letter(self, draw: Draw) -> str:
        return draw.chance.choice(self.favoured if self.favoured and draw.maybe(0.5) else self.alphabet)

    def _new(self, draw: Draw) -> str:
        length, chance = self.lengths.fresh(draw), draw.chance
        if draw.narrow or draw.maybe(0.2):
            few = [self._letter(draw) for _ in range(chance.randint(2, 3))]
            if few[0].swapcase() in self.alphabet and len(few[0].swapcase()) == 1:
                few.append(few[0].swapcase())
            text = "".join(chance.choices(few, k=length))
        else:
            text = "".join(self._letter(draw) for _ in range(length))
        roll = chance.random()
        if roll > 0.8 and self.fragments:
            fragment, place = chance.choice(self.fragments), chance.choice((0, length // 2, length))
            return (text[:place] + fragment + text[place:]) if not self.lengths.fixed else text
        if roll < 0.1:
            return text[: (length + 1) // 2] + text[: length // 2][::-1]
        return (text[: chance.randint(1, 3)] * length)[:length] if roll < 0.2 else text

    def _akin(self, text: str, draw: Draw) -> str:
        """A string that shares something with `text`."""
        chance = draw.chance
        cut, end = sorted((chance.randint(0, len(text)), chance.randint(0, len(text))))
        more = "".join(self._letter(draw) for _ in range(chance.randint(1, 3)))
        piece = text[cut : end + 1]
        pieces = (piece, piece, text[: cut + 1], text[cut:], text + more, more + text, more + text + more)
        turns = (text[::-1], text[cut:] + text[:cut], "".join(chance.sample(text, len(text))))
        recased = text[:cut] + piece.swapcase() + text[end + 1 :]
        return chance.choice((text, text, text + piece, text + text[-2::-1], recased, *pieces, *turns))


@dataclass
class Brackets(Shape):
    """Balanced groups. If they are `apart`, one space stands between groups and none inside."""

    pairs: Sequence[str]
    lengths: Lengths
    spaced: bool = False
    apart: bool = False

    def fresh(self, draw: Draw) -> str:
        groups, left = [], (self.lengths.fresh(draw) + 1) // 2
        left += draw.chance.randint(0, 3) if left and not self.lengths.fixed else 0
        while left:
            count = draw.chance.randint(1, left)
            groups.append(self._group(count, draw))
            left -= count
        if self.apart:
            return " ".join(groups)
        gaps = 0.2 if self.spaced and draw.maybe(0.5) else 0
        joined = (" " if self.spaced and draw.maybe(0.6) else "").join(groups)
        return "".join(bracket + " " * draw.maybe(gaps) for bracket in joined).strip()

    def vary(self, value: Any, draw: Draw) -> str:
        place = draw.chance.randint(0, len(value))
        return str(value[:place] + self._group(draw.chance.randint(1, 2), draw) + value[place:])

    def faults(self, value: Any) -> set[str]:
        if type(value) is not str:
            return {WRONG_TYPE}
        faults = self.lengths.faults(len(value))
        if value.strip("".join(self.pairs) + " " * self.spaced) or (value and not value.strip()):
            faults.add("alphabet")
        if not is_balanced(value, self.pairs):
            faults.add("balance")
        if self.apart and value and not are_apart(value, self.pairs):
            faults.add("groups")
        return faults

    def describe(self) -> str:
        return f"balanced {''.join(self.pairs)}" + " in groups" * self.apart

    def _group(self, count: int, draw: Draw) -> str:
        inside, count = "", count - 1
        while count:
            taken = draw.chance.randint(1, count)
            inside += self._group(taken, draw)
            count -= taken
        pair = draw.chance.choice(self.pairs)
        return pair[0] + inside + pair[1]


def is_balanced(text: str, pairs: Sequence[str]) -> bool:
    closers = {pair[0]: pair[1] for pair in pairs}
    awaited = []
    for character in text:
        if character in closers:
            awaited.append(closers[character])
        elif character in closers.values() and (not awaited or awaited.pop() != character):
            return False
    return not awaited


def are_apart(text: str, pairs: Sequence[str]) -> bool:
    groups = text.split(" ")
    return all(group and is_balanced(group, pairs) and is_balanced(group[1:-1], pairs) for group in groups)


def text_lengths(texts: Sequence[str], slot: Slot) -> Lengths:
    different = list(dict.fromkeys(texts))
    seen = [len(text) for text in different]
    if set(seen) != {1}:
        fixed = len(set(seen)) == 1 and len(seen) >= (8 if slot.depth else 5)
    elif slot.depth:
        fixed = len(texts) >= 6
    else:
        fixed = slot.named(r"^(c|ch|char\w*|letter)\d?$") or len(texts) >= (3 if slot.alone else 2)
    usual, cap = (6, 24) if slot.depth else (12, 60)
    lengths = learn_lengths(seen, usual=usual, cap=cap, fixed=fixed, wide=slot.wide)
    if not lengths.fixed:
        lengths.least = min(lengths.least, 1)
    return lengths


def learn_characters(texts: Sequence[str], slot: Slot) -> Characters:
    joined = "".join(dict.fromkeys(texts))
    alphabet = _alphabet(texts, joined, slot)
    tested = [letter for letter in "".join(slot.source.literals) if letter in alphabet]
    sample = joined[:200]
    favoured = sample + "".join(tested) * max(1, len(sample) // (2 * len(tested) or 1))
    numerals = alphabet == string.digits and not any(text[0] == "0" for text in texts if len(text) > 1)
    short = [text for text in dict.fromkeys(texts) if len(text) <= 60]
    # A few letters, favoured half of the time, would crowd out the rest.
    favoured += alphabet if len(set(favoured)) < 4 else ""
    fragments = [word for word in slot.source.words if 1 < len(word) <= 6 and not word.strip(alphabet)]
    return Characters(alphabet, favoured, text_lengths(texts, slot), short, fragments, not numerals)


def _alphabet(texts: Sequence[str], joined: str, slot: Slot) -> str:
    used, source = set(joined), slot.source
    telling = len(joined) > 2 or not slot.alone or source.says(r"bin|\bbits?\b")
    for alphabet, needed in _ALPHABETS:
        if telling and len(used) >= needed and used <= set(alphabet):
            return alphabet
    if len(set(texts)) >= 3 and 1 < len(used) <= 4 and len(joined) >= 6 * len(used):
        return "".join(sorted(used))
    for digits in ("0123456789ABCDEF", "0123456789abcdef"):
        if used <= set(digits) and not joined.isdigit() and (source.says("hex") or len(used) > 12):
            return digits
    lower, upper, digit = (bool(used & set(letters)) for letters in _CLASSES)
    lower = lower or not used
    if (lower or upper) and (slot.wide or source.folds_case or (source.minds_case and slot.seeds <= 2)):
        lower = upper = True
    if slot.seeds <= 2 and (lower or upper):
        digit = digit or source.has(r"(?i)isdigit|isalpha|isletter|\\d|0-9")
        used |= {text for text in source.literals if len(text) == 1 and not text.isalnum()} - {" "}
    classes = "".join(letters for letters, kept in zip(_CLASSES, (lower, upper, digit), strict=True) if kept)
    return classes + "".join(sorted(used - set(classes)))

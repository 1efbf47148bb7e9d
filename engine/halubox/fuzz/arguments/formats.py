"""Strings with a syntax: numerals, templates such as dates, and chains of tokens such as sums."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from .characters import PAIRS, is_balanced, learn_characters
from .hints import Slot
from .numbers import Integers, learn_floats, learn_integers
from .records import Record
from .shape import WRONG_TYPE, Choice, Converted, Draw, Either, Shape

_TOKEN = re.compile(r"[0-9]+|[A-Za-z]+|.", re.DOTALL)
_NUMERAL = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,6})?")
_ROMAN_DIGITS = ("", "a", "aa", "aaa", "ab", "b", "ba", "baa", "baaa", "ac")
_EDGE = ""


def learn_format(texts: Sequence[str], slot: Slot) -> Shape | None:
    """`texts` are not empty."""
    if all(map(_NUMERAL.fullmatch, texts)) and not all(text.isdigit() for text in texts):
        return _numerals(texts, slot)
    if len(set("".join(texts))) > 1 and not "".join(texts).strip("IVXLCDM"):
        numerals = [_roman(number) for number in (*range(1, 120), *range(120, 4000, 7))]
        return Choice(list(dict.fromkeys([*numerals, *texts])))
    tokens = [_TOKEN.findall(text) for text in dict.fromkeys(texts) if len(text) <= 200]
    skeletons = Counter(tuple(map(_kind, some)) for some in tokens)
    for usual, count in skeletons.most_common(1):
        # A validator's seeds are mostly of one form, with a few that break it.
        if count >= 3 and len(tokens) < 2 * count < 2 * len(tokens) and "0" in usual and len(usual) > 2:
            regular = _template([some for some in tokens if tuple(map(_kind, some)) == usual], slot)
            return Either([regular, Chain(tokens, slot)], [1, 1])
    if not tokens or any(len(skeleton) < 2 for skeleton in skeletons):
        return None
    numeric = all("0" in skeleton for skeleton in skeletons)
    marked = all(set(skeleton) - {"0", "a", " "} for skeleton in skeletons)
    sums = all(set(skeleton) & set("+*^=(|&") for skeleton in skeletons) and (numeric or len(tokens) > 1)
    if len(skeletons) == 1 and not sums:
        listed = all(set(skeleton) <= {"0", " ", ","} for skeleton in skeletons) and len(tokens) < 3
        if not listed and ((numeric and (marked or len(tokens) > 1)) or (marked and len(tokens) > 2)):
            return _template(tokens, slot)
    return Chain(tokens, slot) if sums or (numeric and marked and len(tokens) > 2) else None


class Chain(Shape):
    """A token may follow another only if their kinds were seen in that order."""

    def __init__(self, tokens: Sequence[list[str]], slot: Slot) -> None:
        self.following: dict[str, list[str]] = {}
        kinds: dict[str, list[str]] = {}
        for some in tokens:
            for before, after in pairwise([_EDGE, *map(_kind, some), _EDGE]):
                self.following.setdefault(before, []).append(after)
            for token in some:
                kinds.setdefault(_kind(token), []).append(token)
        self.shapes = {kind: _field(found, slot) for kind, found in kinds.items()}
        self.seen = tokens
        self.pairs = [pair for pair in PAIRS if all(is_balanced("".join(some), [pair]) for some in tokens)]

    def fresh(self, draw: Draw) -> str:
        for _ in range(10):
            kinds = [draw.chance.choice(self.following[_EDGE])]
            while kinds[-1] != _EDGE and len(kinds) < 30:
                kinds.append(draw.chance.choice(self.following[kinds[-1]]))
            if kinds[-1] == _EDGE and is_balanced("".join(kinds), self.pairs):
                break
        else:
            kinds = [*map(_kind, draw.chance.choice(self.seen)), _EDGE]
        return "".join(self.shapes[kind].fresh(draw) for kind in kinds[:-1])

    def vary(self, value: Any, draw: Draw) -> str:
        tokens = _TOKEN.findall(value)
        if self.faults(value):
            return self.fresh(draw)
        return "".join(self.shapes[_kind(one)].fresh(draw) if draw.maybe(0.4) else one for one in tokens)

    def faults(self, value: Any) -> set[str]:
        if type(value) is not str:
            return {WRONG_TYPE}
        tokens = _TOKEN.findall(value)
        steps = pairwise([_EDGE, *map(_kind, tokens), _EDGE])
        if any(after not in self.following.get(before, ()) for before, after in steps):
            return {"syntax"}
        faults = {"token" for token in tokens if self.shapes[_kind(token)].faults(token)}
        return faults if is_balanced(value, self.pairs) else faults | {"balance"}

    def describe(self) -> str:
        return f"text with the syntax of {''.join(self.seen[0])[:30]!a}"


def _kind(token: str) -> str:
    if not token.isascii():
        return token
    return "0" if token.isdigit() else "a" if token.isalpha() else token


def _numerals(texts: Sequence[str], slot: Slot) -> Shape:
    def opened(text: str) -> int | float:
        if not _NUMERAL.fullmatch(text):
            raise ValueError(text)
        return float(text) if "." in text else int(text)

    numbers = [opened(text) for text in texts]
    options: list[Shape] = [learn_integers([int(number) for number in numbers], slot)]
    if any("." in text for text in texts):
        whole = any("." not in text for text in texts)
        options = [learn_floats([float(number) for number in numbers], slot), *options[:whole]]
    return Converted(Either(options, [1] * len(options)), str, opened, str, "text of")


def _template(tokens: Sequence[list[str]], slot: Slot) -> Shape:
    columns = list(zip(*tokens, strict=True))
    fields = [
        Choice(column[:1]) if len(set(column)) == 1 and _kind(column[0]) != "0" else _field(column, slot)
        for column in columns
    ]
    return Converted(Record(fields), str, _TOKEN.findall, "".join, "text of")


def _field(tokens: Sequence[str], slot: Slot) -> Shape:
    kind = _kind(tokens[0])
    if kind == "a":
        letters = learn_characters(tokens, replace(slot, depth=1, wide=False, seeds=max(slot.seeds, 3)))
        letters.lengths.most = min(letters.lengths.most, max(map(len, tokens)))
        return letters
    if kind != "0":
        return Choice(tokens[:1])
    # Months, hours and the parts of addresses end where nothing shows, so these do not pass the seeds.
    seen = sorted({int(token) for token in tokens})
    years = seen[0] >= 1900 and seen[-1] <= 2100
    numbers = Integers(seen[0] - 30 if years else min(seen[0], 1), max(seen[-1], 12), seen)
    padded = [len(token) for token in tokens if token[0] == "0" and len(token) > 1]
    width = min(map(len, tokens)) if padded or {len(token) for token in tokens} == {2} else 1

    def opened(text: str) -> int:
        if len(text) < width or (text.startswith("0") and len(text) > max([width, *padded])):
            raise ValueError(text)
        return int(text)

    return Converted(numbers, str, opened, lambda number: str(number).zfill(width), "written")


def _roman(number: int) -> str:
    places = zip(f"{number:04}", ("M??", "CDM", "XLC", "IVX"), strict=True)
    return "".join(
        _ROMAN_DIGITS[int(digit)].translate(str.maketrans("abc", signs)) for digit, signs in places
    )

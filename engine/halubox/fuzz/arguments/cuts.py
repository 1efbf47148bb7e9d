"""Simpler versions of a value, whatever its shape. The caller drops those that break an invariant."""

import math
import re
from collections.abc import Iterator
from typing import Any

from .values import CONTAINERS, SEQUENCES, children, decimals


def argument_cuts(arguments: list[Any]) -> Iterator[list[Any]]:
    lengths = [len(value) if isinstance(value, SEQUENCES) else 0 for value in arguments]
    for length in dict.fromkeys(lengths):
        if length and lengths.count(length) > 1:
            for start, end in _spans(length):
                yield [
                    value[:start] + value[end:] if own == length else value
                    for value, own in zip(arguments, lengths, strict=True)
                ]
    for cuts in (_removals, _simplifications):
        for place, value in enumerate(arguments):
            for cut in cuts(value):
                yield [*arguments[:place], cut, *arguments[place + 1 :]]


def _spans(length: int) -> Iterator[tuple[int, int]]:
    step = length
    while step:
        for start in range(0, length, step if step > 2 else 1):
            yield start, start + step
        step //= 2


def _removals(value: Any) -> Iterator[Any]:
    if isinstance(value, str):
        for separator in (" ", ",", "\n"):
            if separator in value:
                yield from map(separator.join, _removals(value.split(separator)))
    if isinstance(value, str | bytes):
        yield from (value[:start] + value[end:] for start, end in _spans(len(value)))  # type: ignore[operator]
    if isinstance(value, str):
        yield from _unwrapped(value)
    elif isinstance(value, CONTAINERS):
        items = children(value)
        yield from (type(value)(items[:start] + items[end:]) for start, end in _spans(len(items)))
        if isinstance(value, list | tuple) and items and all(isinstance(row, SEQUENCES) for row in items):
            for place in range(len(items[0])):
                narrower = [row[:place] + row[place + 1 :] for row in items]
                yield type(value)(narrower[:place] + narrower[place + 1 :])
                yield type(value)(narrower)


def _unwrapped(text: str) -> Iterator[str]:
    opened = []
    for place, character in enumerate(text):
        if character in "([{<":
            opened.append(place)
        elif character in ")]}>" and opened:
            start = opened.pop()
            yield text[:start] + text[place + 1 :]
            yield text[:start] + text[start + 1 : place] + text[place + 1 :]


def _simplifications(value: Any) -> Iterator[Any]:
    if isinstance(value, bool):
        yield False
    elif isinstance(value, int):
        yield from _towards_zero(value)
    elif isinstance(value, float) and math.isfinite(value):
        yield from map(float, _towards_zero(int(value)))
        yield from (round(value, places) + 0.0 for places in range(min(decimals(value), 17)))
    elif isinstance(value, str):
        for character in dict.fromkeys(re.findall("[b-zB-Z1-9]", value)):
            for plain in "01" if character.isdigit() else "ab" if character.islower() else "AB":
                yield value.replace(character, plain)
    elif isinstance(value, dict):
        for key, item in value.items():
            for cuts in (_removals, _simplifications):
                yield from ({**value, key: cut} for cut in cuts(item))
    elif isinstance(value, CONTAINERS):
        items = children(value)
        for cuts in (_removals, _simplifications):
            for place, item in enumerate(items):
                yield from (type(value)([*items[:place], cut, *items[place + 1 :]]) for cut in cuts(item))


def _towards_zero(number: int) -> Iterator[int]:
    """Steps that halve, so that a greedy search for a threshold is a binary one."""
    sign, magnitude = -1 if number < 0 else 1, abs(number)
    yield from (0, sign, 2 * sign, magnitude)
    if magnitude.bit_length() > 64:
        yield sign * math.isqrt(magnitude)
    for shift in range(1, min(magnitude.bit_length(), 64)):
        yield sign * (magnitude - (magnitude >> shift))

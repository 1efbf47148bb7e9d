"""The range of a numeric column, and values within it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,18}|-?(?:0|[1-9][0-9]{0,17})\.[0-9]{1,18}")
_WIDE = 10**9


def is_number(word: str) -> bool:
    return _NUMBER.fullmatch(word) is not None


def integer(word: str) -> int | None:
    return int(word) if _INTEGER.fullmatch(word) else None


@dataclass(frozen=True)
class Numbers:
    """Values are whole multiples of 10^-places."""

    low: int
    high: int
    seen: tuple[int, ...]
    places: int = 0
    closed: bool = False
    """Only the values seen occur."""
    step: int = 1
    marker: int | None = None
    """A value outside the range that stands for "none"."""

    def value(self, word: str) -> int | None:
        if not self.places:
            return integer(word)
        whole, _, fraction = word.partition(".")
        fits = is_number(word) and len(fraction) <= self.places
        return int(whole + fraction.ljust(self.places, "0")) if fits else None

    def word(self, value: int) -> str:
        if not self.places:
            return str(value)
        whole, fraction = divmod(abs(value), 10**self.places)
        return f"{'-' if value < 0 else ''}{whole}.{fraction:0{self.places}}"

    def allows(self, word: str) -> bool:
        value = self.value(word)
        if value is None or self.closed:
            return value in self.seen
        return value == self.marker or (self.low <= value <= self.high and value % self.step == 0)

    def window(self, chance: Random, low: int, high: int) -> tuple[int, int]:
        """A part of low..high: narrow ones give duplicates and near misses, wide ones large values."""
        kind = chance.random()
        if kind < 0.3:
            reach = max(abs(self.seen[0]), abs(self.seen[-1]), 9 * 10**self.places)
        elif kind < 0.8:
            digits = len(str(max(abs(low), abs(high)) // 10**self.places))
            reach = chance.choice((3, 10 ** chance.randint(1, digits))) * 10**self.places
        else:
            return low, high
        centre = min(max(0, low), high)
        return max(low, centre - reach), min(high, centre + reach)

    def pick(self, chance: Random, low: int, high: int) -> int:
        if self.closed:
            return chance.choice([value for value in self.seen if low <= value <= high] or self.seen)
        kind = chance.random()
        if self.marker is not None and kind > 0.8:
            return self.marker
        if kind < 0.12:
            value = chance.choice((low, high, min(max(0, low), high)))
        elif kind < 0.2:
            value = min(max(chance.choice(self.seen) + chance.randint(-1, 1), low), high)
        else:
            value = chance.randint(low, high)
        return self._stepped(value, low)

    def size(self, chance: Random, low: int, high: int) -> int:
        """Mostly small or like a seed's, since most faults show there."""
        if self.closed:
            return self.pick(chance, low, high)
        kind = chance.random()
        if kind < 0.35:
            value = low + chance.randint(0, 4)
        elif kind < 0.7:
            near = chance.choice(self.seen)
            value = chance.randint(near // 2 + 1, near + near // 2 + 2)
        else:
            value = chance.randint(low, high)
        return self._stepped(min(max(value, low), high), low)

    def _stepped(self, value: int, low: int) -> int:
        value -= value % self.step
        return value if value >= low else value + self.step

    def simpler(self, word: str) -> Iterator[str]:
        value = self.value(word)
        if value is None:
            return
        if self.closed:
            yield from (self.word(other) for other in self.seen[:8] if abs(other) < abs(value))
            return
        target = min(max(0, self.low), self.high)
        sign = 1 if value > target else -1
        gap = abs(value - target)
        gaps = [0, 1, 2, 10**self.places, gap // 1000, gap // 10]
        gaps += [gap - (gap >> shift) for shift in range(1, gap.bit_length(), 1 + gap.bit_length() // 16)]
        for other in dict.fromkeys([*gaps, gap - 2, gap - 1]):
            if 0 <= other < gap:
                yield self.word(target + sign * other)
        if value < 0:
            yield self.word(-value)


def learn_numbers(words: list[str], *, in_rows: bool, wide: bool) -> Numbers | None:
    tally = Counter(words)
    numeric = [word for word in tally if is_number(word)]
    total = sum(tally[word] for word in numeric)
    if not total or total < 0.9 * len(words) or _digit_strings(list(tally)):
        return None
    places = max(len(word.partition(".")[2]) for word in numeric)
    scale = Numbers(0, 0, (), places)
    times = {scale.value(word) or 0: tally[word] for word in numeric}
    seen = tuple(sorted(times))
    unit = 10**places
    if wide:
        reach = max(_WIDE * unit, -seen[0], seen[-1])
        return Numbers(-reach, reach, seen, places)
    if not places and _is_choice(seen, total, in_rows):
        return Numbers(seen[0], seen[-1], seen, closed=True)
    marked = not places and seen[0] == -1 and times[-1] > 1 and len(seen) > 3 and seen[1] > 0
    low, high = _range(seen[marked:], times, total, unit)
    return Numbers(low, high, seen[marked:], places, marker=-1 if marked else None)


def _digit_strings(words: list[str]) -> bool:
    if 20 * sum(word[0] == "0" and word.isdigit() and len(word) > 1 for word in words) > len(words):
        return True
    return all(not w.strip("01") for w in words) and any(len(w) > 3 and "1" in w[1:] for w in words)


def _is_choice(seen: tuple[int, ...], total: int, in_rows: bool) -> bool:
    if len(seen) == 1:
        return total >= (8 if in_rows else 2 if seen == (0,) else 4)
    if seen in ((0, 1), (-1, 1)):
        return total >= 4
    if seen == (1, 2):
        return total >= (8 if in_rows else 4)
    return len(seen) <= 4 and total >= 6 * len(seen)


def _range(seen: tuple[int, ...], times: dict[int, int], total: int, unit: int) -> tuple[int, int]:
    least, most = seen[0], seen[-1]
    if len(seen) >= 3 and least >= 20 * unit and least > 4 * (most - least):
        return least, most  # Years, temperatures and the like.
    peak = max(-least, most, 1)
    high = 10 ** len(str(peak - 1))
    if unit > 1 and peak <= unit and total >= 3:
        high = unit  # Probabilities.
    elif total < 20:
        high = max(high, 999 * unit)
    elif peak < 10 or (peak > high // 10 and times.get(peak, 0) > 1 and peak % 10 == 0):
        high = peak
    if least < 0:
        return -high, high if most > 0 or total < 4 else min(most, 0) if most == 0 else -1
    if least >= 2 and total >= 12 and (times[least] >= 3 or least >= 100 * unit):
        return least if times[least] >= 3 else 10 ** (len(str(least)) - 1), high
    return min(least, 1), high


def learn_sizes(values: list[int], *, least: int, cap: int) -> Numbers:
    """The range of a count. `least` keeps what it governs from being empty, unless a seed's is."""
    seen = tuple(sorted(set(values)))
    low = min(seen[0], least)
    if 1 < seen[0] <= 4 and len(values) >= 6 and len(seen) > 2:
        low = seen[0]
    known = len(values) >= 10 and seen[-1] >= 10
    high = min(seen[-1] if known else max(2 * seen[-1], 20 if cap > 100 else 10), cap)
    step = 2 if len(seen) >= 4 and not any(value % 2 for value in seen) else 1
    return Numbers(low, max(high, low), seen, step=step)

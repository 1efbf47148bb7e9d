"""Integers and floats, in about the range that the seeds show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from .hints import Slot
from .shape import WRONG_TYPE, Draw, Shape
from .values import decimals

_LIMITS = (2**31 - 1, 2**53 - 1, 2**63 - 1)


@dataclass
class Integers(Shape):
    low: int
    high: int
    seen: Sequence[int]
    landmarks: Sequence[int] = ()

    def fresh(self, draw: Draw) -> int:
        number = self.pick(draw, [known for known in draw.numbers[-12:] if isinstance(known, int)])
        draw.numbers.append(number)
        return number

    def pick(self, draw: Draw, earlier: Sequence[int]) -> int:
        for _ in range(6):
            number = self._echo(draw, earlier) if earlier and draw.maybe(draw.echo) else self._new(draw)
            if self.low <= number <= self.high:
                return number
        return draw.chance.randint(self.low, self.high)

    def vary(self, value: Any, draw: Draw) -> int:
        near: int = value + draw.chance.choice((-2, -1, -1, 1, 1, 2))
        return near if draw.maybe(0.5) and self.low <= near <= self.high else self.fresh(draw)

    def faults(self, value: Any) -> set[str]:
        if type(value) is not int:
            return {WRONG_TYPE}
        return _range_faults(value, self.low, self.high)

    def describe(self) -> str:
        return f"int {_short(self.low)}..{_short(self.high)}"

    def _echo(self, draw: Draw, earlier: Sequence[int]) -> int:
        one, other = draw.chance.choice(earlier), draw.chance.choice(earlier)
        return draw.chance.choice((one, one, one, one, one + 1, one - 1, -one, one + other, one * other))

    def _new(self, draw: Draw) -> int:
        chance, roll = draw.chance, draw.chance.random()
        if draw.narrow and roll < 0.8:
            return max(self.low, min(self.high, 0)) + chance.randint(-3 if self.low < 0 else 0, 4)
        roll = chance.random()
        if roll < 0.06:
            return chance.choice((self.low, self.high, 0, 1, -1))
        if roll < 0.16 and self.landmarks:
            return chance.choice(self.landmarks) + chance.choice((-1, 0, 0, 1))
        if roll < 0.22:
            return int(chance.randint(2, 10) ** chance.randint(1, 4)) + chance.choice((-1, 0, 0, 0, 1))
        if roll < 0.34:
            return chance.choice(self.seen) + chance.randint(-2, 2)
        # The scale is usually that of some seed, so that one huge seed does not make every draw huge.
        reach = max(12, 2 * abs(chance.choice(self.seen))) if roll < 0.88 else max(self.high, -self.low)
        low, high = max(self.low, -reach), min(self.high, reach)
        return chance.randint(low, high) if low <= high else chance.randint(self.low, self.high)


@dataclass
class Floats(Shape):
    """Whole numbers of a decimal unit, which keeps them short and lets them tie."""

    units: Integers
    places: int
    low: float
    high: float

    def fresh(self, draw: Draw) -> float:
        earlier = [_units(known, self.places) for known in draw.numbers[-12:] if abs(known) < 1e15]
        number = self._float(self.units.pick(draw, earlier))
        rounder = round(number, draw.chance.randint(0, self.places))
        if draw.maybe(0.4) and self.low <= rounder <= self.high:
            number = rounder + 0.0
        draw.numbers.append(number)
        return number

    def vary(self, value: Any, draw: Draw) -> float:
        if not math.isfinite(value) or draw.maybe(0.6):
            return self.fresh(draw)
        return self._float(_units(value, self.places) + draw.chance.choice((-2, -1, 1, 2)))

    def faults(self, value: Any) -> set[str]:
        if type(value) is not float:
            return {WRONG_TYPE}
        return _range_faults(value, self.low, self.high) if math.isfinite(value) else {"not finite"}

    def describe(self) -> str:
        return f"float {self.low:g}..{self.high:g}"

    def _float(self, units: int) -> float:
        return float(f"{units / 10**self.places:.9g}")


def learn_integers(values: Sequence[int], slot: Slot) -> Integers:
    seen = sorted(set(values))
    low, high = _bounds_of_items(seen, len(values), slot) if slot.depth else _bounds_of_argument(seen, slot)
    if slot.wide:
        high = max(high, -low, 5) * (2 if slot.source.recurses else 10)
        low = -high
    for limit in _LIMITS:
        if -limit - 1 <= seen[0] and seen[-1] <= limit:
            low, high = max(low, min(seen[0], -limit)), min(high, limit)
            break
    return Integers(low, high, seen, [int(number) for number in slot.source.numbers if 2 < number <= high])


def open_integers(slot: Slot) -> Integers:
    """For the items of lists that were always empty, which say nothing of signs."""
    return Integers(-100 if slot.wide else -20, 100, [1, 5, 10])


def learn_floats(values: Sequence[float], slot: Slot) -> Floats:
    seen = sorted({value for value in values if math.isfinite(value)}) or [0.0, 1.0]
    largest = min(max(-seen[0], seen[-1]), 1e300)
    finest = 4 - min(0, math.floor(math.log10(largest))) if largest else 1
    places = max(1, min(max(map(decimals, seen)), finest, 300))
    if largest <= 1:
        places = max(places, 2)
        top = 1.0 if len(seen) >= 3 or largest < 0.01 else 2.0
        top = max(min(top, 100 * largest) or top, 10.0 ** (1 - places))
    else:
        top = largest if len(seen) >= 5 and slot.seeds >= 3 else max(2 * largest, 10.0)
    high = 10 * top if slot.wide else top if seen[-1] >= 0 or len(seen) < 4 else -(10.0**-places)
    low = -high if slot.wide else -top if seen[0] < 0 else 10.0**-places if seen[0] else 0.0
    landmarks = [_units(number, places) for number in slot.source.numbers]
    near = [_units(max(-top, min(top, value)), places) for value in seen]
    units = Integers(_units(low, places), _units(high, places), near, landmarks)
    return Floats(units, places, min(units.low / 10**places, seen[0]), max(high, seen[-1]))


def _bounds_of_argument(seen: Sequence[int], slot: Slot) -> tuple[int, int]:
    """A lone integer often sets the running time or the answer's size, so it grows with care."""
    source, least, largest = slot.source, seen[0], max(seen[-1], -seen[0])
    explosive = source.recurses or source.largest_answer > max(largest, 3) ** 2
    if len(seen) >= 5 or slot.seeds >= 7 or largest == 255:
        reach = max(largest, 9)
    elif explosive:
        reach = max(largest + 2, 9)
    elif len(seen) >= 3:
        reach = max(largest + largest // 2, 12)
    else:
        marks = [2 * int(number) for number in source.numbers if number <= 1000]
        reach = max(2 * largest, 100 if source.decides else 20, *marks)
    if least < 0:
        return -reach, reach if seen[-1] >= 0 or len(seen) < 3 else -1
    spread = seen[-1] - least
    if len(seen) >= 3 and least > max(100, 4 * spread):
        return least - spread, seen[-1] + spread
    return min(least, 2 if slot.seeds >= 3 else 1), reach


def _bounds_of_items(seen: Sequence[int], count: int, slot: Slot) -> tuple[int, int]:
    least, largest = seen[0], max(seen[-1], -seen[0])
    if (list(seen) == [0, 1] and count >= 4) or (largest == 1 and len(seen) > 1 and count >= 8):
        return least, seen[-1]
    settled = count >= 15 and slot.seeds >= 3
    reach = max(largest, 9) if settled or largest == 255 else max(2 * largest, 20)
    if not settled and slot.seeds <= 2:
        reach = max(reach, *[2 * int(number) for number in slot.source.numbers if number <= 100], 0)
    if least < 0:
        return -reach, reach if seen[-1] >= 0 or slot.seeds < 3 else -1
    if slot.seeds == 1 and slot.source.has(r"\w\]?\s*<\s*0(?![.\d])"):
        return -reach, reach
    return min(least, 1), reach


def _range_faults(value: float, low: float, high: float) -> set[str]:
    if value < low:
        return {"low", "negative"} if value < 0 <= low else {"low"}
    return {"high"} if value > high else set()


def _units(number: float, places: int) -> int:
    return round(Fraction(number) * int(10**places))


def _short(number: int) -> str:
    return str(number) if abs(number) < 10**12 else f"{'-' * (number < 0)}2^{number.bit_length()}"

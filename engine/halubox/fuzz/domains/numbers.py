"""Integers and floats."""

import math
from collections.abc import Sequence
from typing import Any

from halubox.fuzz.domains.base import LARGER, NEGATIVE, SHAPE, SMALLER, ZERO, Domain, Draw

_WIDTHS = (2**31 - 1, 2**53 - 1, 2**63 - 1)
"""A parameter's type may hold no more than the first of these that holds the seeds."""


class Integers(Domain):
    """The seeds' signs and sizes. A lone number is more often bounded than a `listed` one, even from 1."""

    def __init__(self, seen: Sequence[int], *, listed: bool = False) -> None:
        self.seen = sorted(set(seen))
        largest = max(number if number >= 0 else ~number for number in seen)
        self.widest = next((width for width in _WIDTHS if largest <= width), largest * 1000)
        self.high = min(max(2 * largest, 20), self.widest) if listed else max(largest, 9)
        self.low = -self.high if min(seen) < 0 else min(*seen, 1 if listed else 2)

    def draw(self, draw: Draw) -> int:
        chance = draw.chance
        if draw.goes(ZERO, 0.3):
            return 0
        if self.low > 1 and draw.goes(SMALLER):
            number = draw.spread(1, self.low - 1)
        elif draw.goes(LARGER):
            number = draw.spread(self.high, min(self.high * int(draw.growth), self.widest))
            number *= chance.choice((1, -1)) if self.low < 0 else 1
        else:
            number = self._usual(draw)
        draw.used.append(-number if draw.goes(NEGATIVE) else number)
        return int(draw.used[-1])

    def _usual(self, draw: Draw) -> int:
        chance = draw.chance
        if draw.maybe(0.35):
            near = chance.choice(draw.known(int) or self.seen) + chance.choice((0, 0, 0, 1, -1))
            if self.low <= near <= self.high:
                return int(near)
        least = max(self.low, 0)
        size = draw.spread(least, self.high) if draw.maybe(0.7) else chance.randint(least, self.high)
        return -size if self.low < 0 and draw.maybe(0.4) else size

    def vary(self, value: Any, draw: Draw) -> int:
        if type(value) is not int or draw.ways or draw.maybe(0.5):
            return self.draw(draw)
        return value + draw.chance.choice((1, -1, 2, -2))

    def faults(self, value: Any) -> set[str]:
        if type(value) is not int:
            return {SHAPE}
        found = {LARGER} if abs(value) > self.high else set()
        if value < self.low and self.low >= 0:
            found.add(NEGATIVE if value < 0 else SMALLER if value else ZERO)
        return found

    def describe(self) -> str:
        return f"int {self.low}..{self.high}" if self.high < 10**30 else "huge int"


class Floats(Domain):
    """Short decimals, so that ties and halves are common."""

    def __init__(self, seen: Sequence[float]) -> None:
        self.seen = [number for number in seen if math.isfinite(number)] or [1.0]
        self.high = min(max(2 * max(map(abs, self.seen)), 1), 1e300)
        self.least = min(self.seen)
        self.places = max(next((n for n in range(1, 6) if round(x, n) == x), 6) for x in self.seen)

    def draw(self, draw: Draw) -> float:
        chance = draw.chance
        if draw.goes(ZERO, 0.3):
            return 0.0
        if draw.maybe(0.3):
            number = chance.choice(draw.known(float) or self.seen)
        else:
            size = self.high * (draw.growth if draw.goes(LARGER) else chance.choice((1, 0.5, 0.1)))
            number = round(chance.uniform(0, size), chance.randint(0, self.places))
            number += 0.5 * (number.is_integer() and draw.maybe(0.4))
        if draw.maybe(0.4) if self.least < 0 else draw.goes(NEGATIVE):
            number = -number
        draw.used.append(number + 0.0)  # never -0.0
        return float(draw.used[-1])

    def faults(self, value: Any) -> set[str]:
        if type(value) is not float or not math.isfinite(value):
            return {SHAPE}
        found = {LARGER} if abs(value) > self.high else set()
        if value < 0 <= self.least or value == 0 < self.least:
            found.add(NEGATIVE if value else ZERO)
        return found

    def describe(self) -> str:
        return f"float {-self.high if self.least < 0 else 0:g}..{self.high:g}"

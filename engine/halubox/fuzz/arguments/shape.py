"""What every inferred type can do, and the types that are made of any others."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from .values import fingerprint

WRONG_TYPE = "type"


class Draw:
    """The state of one draw. Its moods make a whole input small or repetitive, as ties need."""

    def __init__(self, chance: Random) -> None:
        self.chance = chance
        self.narrow = chance.random() < 0.3
        self.echo = chance.choice((0.0, 0.15, 0.3, 0.6))
        self.numbers: list[int | float] = []
        self.texts: list[str] = []
        self.room = 400

    def maybe(self, probability: float) -> bool:
        return self.chance.random() < probability


class Shape(ABC):
    @abstractmethod
    def fresh(self, draw: Draw) -> Any: ...

    @abstractmethod
    def faults(self, value: Any) -> set[str]:
        """The names of the invariants that any value breaks: none if it has this shape."""

    @abstractmethod
    def describe(self) -> str: ...

    def vary(self, value: Any, draw: Draw) -> Any:
        """A neighbour. Like a fresh value it may have faults, and then the draw starts again."""
        return self.fresh(draw)

    def tidy(self, value: Any, draw: Draw) -> Any:
        """Restores the invariants that an edit may have broken, in a value of the right type."""
        return value

    def resized(self, value: Any, length: int, draw: Draw) -> Any:
        for _ in range(4 * length):
            if len(value) >= length:
                break
            more = self.fresh(draw)
            if type(more) is type(value):
                value = value + more
        return value[:length]


def ill_typed(faults: set[str]) -> bool:
    return any(fault.endswith(WRONG_TYPE) for fault in faults)


class Choice(Shape):
    def __init__(self, options: Sequence[Any]) -> None:
        self.options = options
        self.known = {fingerprint(option) for option in options}

    def fresh(self, draw: Draw) -> Any:
        return draw.chance.choice(self.options)

    def faults(self, value: Any) -> set[str]:
        if fingerprint(value) in self.known:
            return set()
        return {"unknown" if type(value) is type(self.options[0]) else WRONG_TYPE}

    def describe(self) -> str:
        shown = "|".join(ascii(option)[:20] for option in self.options[:4])
        return shown + ("|..." if len(self.options) > 4 else "")


@dataclass
class Either(Shape):
    options: Sequence[Shape]
    weights: Sequence[int]

    def fresh(self, draw: Draw) -> Any:
        return draw.chance.choices(self.options, self.weights)[0].fresh(draw)

    def vary(self, value: Any, draw: Draw) -> Any:
        return self.fresh(draw) if draw.maybe(0.2) else self._nearest(value)[0].vary(value, draw)

    def tidy(self, value: Any, draw: Draw) -> Any:
        return self._nearest(value)[0].tidy(value, draw)

    def faults(self, value: Any) -> set[str]:
        return self._nearest(value)[1]

    def describe(self) -> str:
        return "(" + " or ".join(option.describe() for option in self.options) + ")"

    def _nearest(self, value: Any) -> tuple[Shape, set[str]]:
        judged = [(option, option.faults(value)) for option in self.options]
        return min(judged, key=lambda pair: (ill_typed(pair[1]), len(pair[1])))


@dataclass
class Converted(Shape):
    """Another shape in disguise: a dictionary is a list of pairs, a sentence a list of words."""

    inner: Shape
    kind: type
    opened: Callable[[Any], Any]
    closed: Callable[[Any], Any]
    label: str

    def fresh(self, draw: Draw) -> Any:
        return self.closed(self.inner.fresh(draw))

    def vary(self, value: Any, draw: Draw) -> Any:
        if ill_typed(self.faults(value)):
            return self.fresh(draw)
        return self.closed(self.inner.vary(self.opened(value), draw))

    def tidy(self, value: Any, draw: Draw) -> Any:
        if ill_typed(self.faults(value)):
            return value
        return self.closed(self.inner.tidy(self.opened(value), draw))

    def faults(self, value: Any) -> set[str]:
        if type(value) is not self.kind:
            return {WRONG_TYPE}
        try:
            return self.inner.faults(self.opened(value))
        except ValueError:
            return {WRONG_TYPE}

    def describe(self) -> str:
        return f"{self.label} {self.inner.describe()}"


@dataclass
class Lengths:
    seen: Sequence[int]
    least: int
    most: int
    fixed: bool = False

    def fresh(self, draw: Draw) -> int:
        roll = draw.chance.random()
        if draw.room <= 0:
            length = self.least
        elif roll < 0.2:
            length = self.least + draw.chance.choice((0, 1, 1, 2, 2))
        elif roll < 0.5:
            length = draw.chance.choice(self.seen) + draw.chance.randint(-1, 1)
            if not 0 < length <= self.most:
                length = draw.chance.randint(self.least, self.most)
        else:
            length = draw.chance.randint(self.least, max(self.least, min(self.most, 10))) or 3
        length = max(self.least, min(self.most, length))
        draw.room -= length
        return length

    def faults(self, length: int) -> set[str]:
        if length < self.least:
            return {"short" if length else "empty"}
        return {"long"} if self.fixed and length > self.most else set()

    def describe(self) -> str:
        return str(self.least) if self.fixed else f"{self.least}..{self.most}"


def learn_lengths(seen: Sequence[int], *, usual: int, cap: int, fixed: bool, wide: bool) -> Lengths:
    """Lengths reach `usual` even if the seeds are shorter, and stop at `cap` even if they are longer."""
    if fixed and seen[0] <= 64:
        return Lengths(seen, seen[0], seen[0], fixed=True)
    least = 0 if wide else min(*seen, 2 if len(seen) >= 5 else 1)
    return Lengths(seen, least, min(cap, max(usual, max(seen) + 2) * (2 if wide else 1)))

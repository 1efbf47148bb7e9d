"""What ties the arguments of a call, or the fields of a record, to each other."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .shape import Draw, Shape
from .values import CONTAINERS, SEQUENCES, children, is_number, leaves


@dataclass(frozen=True)
class Measure:
    """An integer field's "value", a sequence's "length", or the "width" of a matrix."""

    field: int
    axis: str

    def of(self, fields: Sequence[Any]) -> int | None:
        value = fields[self.field]
        if self.axis == "value":
            return value if type(value) is int else None
        if not isinstance(value, SEQUENCES):
            return None
        if self.axis == "length":
            return len(value)
        if isinstance(value, str) or not all(isinstance(row, list | tuple) for row in value):
            return None
        widths = {len(row) for row in value} or {0}
        return min(widths) if len(widths) == 1 else None

    def __str__(self) -> str:
        return f"#{self.field + 1}" if self.axis == "value" else f"{self.axis} of #{self.field + 1}"


class Relation(ABC):
    @abstractmethod
    def holds(self, fields: Sequence[Any]) -> bool: ...

    @abstractmethod
    def mend(self, fields: list[Any], shapes: Sequence[Shape], draw: Draw) -> None:
        """Tries to make it hold."""


@dataclass
class Equal(Relation):
    follower: Measure
    leader: Measure
    offset: int = 0

    def holds(self, fields: Sequence[Any]) -> bool:
        leading = self.leader.of(fields)
        return leading is not None and self.follower.of(fields) == leading + self.offset

    def mend(self, fields: list[Any], shapes: Sequence[Shape], draw: Draw) -> None:
        leading, place = self.leader.of(fields), self.follower.field
        if leading is None or self.follower.of(fields) is None:
            return
        wanted = leading + self.offset
        if self.follower.axis == "value":
            fields[place] = wanted
        elif self.follower.axis == "length":
            fields[place] = shapes[place].tidy(shapes[place].resized(fields[place], wanted, draw), draw)
        else:
            fields[place] = type(fields[place])((row * wanted)[:wanted] for row in fields[place])

    def __str__(self) -> str:
        return f"{self.follower} = {self.leader}" + (f" {self.offset:+}" if self.offset else "")


@dataclass
class Within(Relation):
    """An index, or every integer of a list of them, is from `first` to a measure plus `offset`."""

    field: int
    limit: Measure
    first: int
    offset: int

    def holds(self, fields: Sequence[Any]) -> bool:
        limit = self.limit.of(fields)
        return limit is not None and all(
            type(leaf) is int and self.first <= leaf <= limit + self.offset
            for leaf in leaves(fields[self.field])
        )

    def mend(self, fields: list[Any], shapes: Sequence[Shape], draw: Draw) -> None:
        limit = self.limit.of(fields)
        if limit is not None and limit + self.offset >= self.first:
            wrapped = self._wrapped(fields[self.field], limit + self.offset - self.first + 1)
            fields[self.field] = shapes[self.field].tidy(wrapped, draw)

    def _wrapped(self, value: Any, count: int) -> Any:
        if isinstance(value, CONTAINERS):
            return type(value)(self._wrapped(child, count) for child in children(value))
        return self.first + (value - self.first) % count if type(value) is int else value

    def __str__(self) -> str:
        return f"{self.first} <= #{self.field + 1} {'<' if self.offset else '<='} {self.limit}"


@dataclass
class Ordered(Relation):
    low: int
    high: int
    strict: bool

    def holds(self, fields: Sequence[Any]) -> bool:
        low, high = fields[self.low], fields[self.high]
        return is_number(low) and is_number(high) and bool(low < high if self.strict else low <= high)

    def mend(self, fields: list[Any], shapes: Sequence[Shape], draw: Draw) -> None:
        if type(fields[self.low]) is type(fields[self.high]):
            fields[self.low], fields[self.high] = fields[self.high], fields[self.low]

    def __str__(self) -> str:
        return f"#{self.low + 1} {'<' if self.strict else '<='} #{self.high + 1}"


@dataclass
class Occurs(Relation):
    """An item of a list, a key of a dictionary, or a piece of a string."""

    part: int
    whole: int

    def holds(self, fields: Sequence[Any]) -> bool:
        part, whole = fields[self.part], fields[self.whole]
        if isinstance(whole, str):
            return isinstance(part, str) and part in whole
        return isinstance(whole, CONTAINERS) and part in list(whole)

    def mend(self, fields: list[Any], shapes: Sequence[Shape], draw: Draw) -> None:
        part, whole = fields[self.part], fields[self.whole]
        if isinstance(whole, str) and isinstance(part, str) and whole:
            length = min(len(part), draw.chance.randint(1, len(whole)))
            start = draw.chance.randint(0, len(whole) - length)
            fields[self.part] = whole[start : start + length]
        elif isinstance(whole, CONTAINERS) and whole:
            fields[self.part] = draw.chance.choice(
                list(whole) if isinstance(whole, dict) else children(whole)
            )

    def __str__(self) -> str:
        return f"#{self.part + 1} occurs in #{self.whole + 1}"

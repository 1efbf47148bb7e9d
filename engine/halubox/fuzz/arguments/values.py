"""Walks over literals, in an order that never depends on hashing."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")

CONTAINERS = (list, tuple, set, frozenset, dict)
SEQUENCES = (list, tuple, str)


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def children(value: Any) -> list[Any]:
    """A dictionary's children are its pairs."""
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, set | frozenset):
        return sorted(value, key=fingerprint)
    return list(value) if isinstance(value, list | tuple) else []


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, CONTAINERS):
        for child in children(value):
            yield from leaves(child)
    else:
        yield value


def fingerprint(value: Any) -> str:
    """Equal for values that are the same in content and type. `repr` refuses huge integers."""
    if isinstance(value, CONTAINERS):
        return f"{type(value).__name__}({','.join(map(fingerprint, children(value)))})"
    return hex(value) if type(value) is int else repr(value)


def distinct(values: Iterable[T]) -> list[T]:
    return list({fingerprint(value): value for value in values}.values())


def copied(value: Any) -> Any:
    """Unlike `deepcopy`, this parts two rows that are one object."""
    if isinstance(value, CONTAINERS):
        return type(value)(copied(child) for child in children(value))
    return value


def thinned(values: Sequence[T], most: int) -> Sequence[T]:
    return values[:: len(values) // most + 1]


def size(value: Any) -> int:
    if isinstance(value, CONTAINERS):
        return 1 + sum(map(size, children(value)))
    return 1 + len(value) if isinstance(value, str | bytes) else 1


def weight(value: Any) -> tuple[int, int]:
    """What shrinking lowers. Both parts are natural numbers, so it cannot fall for ever."""
    return size(value), sum(map(_magnitude, leaves(value)))


def decimals(number: float) -> int:
    digits, _, exponent = repr(number).partition("e")
    return max(0, len(digits.partition(".")[2].rstrip("0")) - int(exponent or 0))


def _magnitude(leaf: Any) -> int:
    if isinstance(leaf, str):
        return sum(map(ord, leaf))
    if isinstance(leaf, int):
        return 2 * abs(leaf) + (leaf < 0)
    if isinstance(leaf, float) and math.isfinite(leaf):
        return _magnitude(int(leaf)) + 3 * decimals(leaf)
    return 0

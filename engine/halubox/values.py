"""The JSON values of call tests: written, read and compared, with integers of any length."""

import json
import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from halubox.cases import Compare

TOLERANCE = 1e-6
PLAIN_DIGITS = 600
"""Python refuses longer conversions between int and str, by a setting that belongs to the embedder."""
MOST_DIGITS = 200_000
SHOWN = 80


def parse_integer(digits: str) -> int:
    if len(digits) > MOST_DIGITS:  # the conversion is quadratic
        raise ValueError(f"an integer has more than {MOST_DIGITS:,} digits")
    return int(digits) if len(digits) < PLAIN_DIGITS else int(Decimal(digits))


def loads(text: str | bytes) -> Any:
    """Raises ValueError or RecursionError."""
    return json.loads(text, parse_int=parse_integer)


def dumps(value: object) -> str:
    """ASCII, on one line. Raises TypeError, ValueError or RecursionError if it is no JSON value."""
    try:
        return json.dumps(value)
    except ValueError:
        if isinstance(value, int):
            return format(Decimal(value), "f")
        if isinstance(value, dict):
            return "{" + ", ".join(f"{json.dumps(_key(k))}: {dumps(v)}" for k, v in value.items()) + "}"
        if isinstance(value, list | tuple):
            return "[" + ", ".join(map(dumps, value)) + "]"
        raise


def _key(key: object) -> str:
    return key if isinstance(key, str) else dumps(key)


def _show(value: object) -> str:
    text = dumps(value)
    return text if len(text) <= SHOWN else text[:SHOWN] + "..."


def _numbers_match(want: float, got: float, tolerance: float) -> bool:
    if want == got:
        return True
    if any(isinstance(number, float) and not math.isfinite(number) for number in (want, got)):
        return want != want and got != got
    if isinstance(want, int):  # relative error would let a large integer be off by one
        return isinstance(got, float) and abs(Fraction(got) - want) <= tolerance
    return abs(Fraction(got) - Fraction(want)) <= tolerance * max(1, abs(want)) * (1 + 1e-9)


def _retyped(want: object, got: object) -> object:
    """A scalar of a language that has one kind of them, read as the kind that is expected."""
    if isinstance(want, bool):
        return {0: False, "0": False, "": False, None: False, 1: True, "1": True}.get(got, got)
    if isinstance(want, str):
        return dumps(got) if type(got) in (int, float) else got
    if isinstance(want, int | float) and isinstance(got, bool | str):
        try:
            return int(got) if isinstance(got, bool) else loads(got)
        except (ValueError, RecursionError):
            return got
    return got


def typed_like(examples: Sequence[Any], value: Any) -> Any:
    """A value from such a language, with the kinds of scalar that the examples have in the same places."""
    if isinstance(value, list):
        lists = [example for example in examples if isinstance(example, list)]
        if lists and all(len(example) == len(value) for example in lists):
            return [typed_like(column, item) for *column, item in zip(*lists, value, strict=True)]
        items = [item for example in lists for item in example]
        return [typed_like(items, item) for item in value]
    if isinstance(value, dict):
        maps = [example for example in examples if isinstance(example, dict)]
        items = [item for example in maps for item in example.values()]
        return {key: typed_like([m[key] for m in maps if key in m] or items, v) for key, v in value.items()}
    scalars = [example for example in examples if isinstance(example, bool | int | float | str)]
    kinds = {float if type(scalar) is int else type(scalar) for scalar in scalars}
    return _retyped(scalars[0], value) if len(kinds) == 1 else value


def _first_difference(want: Any, got: Any, tolerance: float, untyped: bool) -> tuple[str, Any, Any] | None:
    """Where, and the two values there."""
    if untyped and not isinstance(got, list | dict):
        got = _retyped(want, got)
    if type(want) in (int, float) and type(got) in (int, float):
        return None if _numbers_match(want, got, tolerance) else ("", want, got)
    if isinstance(want, list) and isinstance(got, list) and len(want) == len(got):
        pairs: Any = enumerate(zip(want, got, strict=True))
    elif isinstance(want, dict) and isinstance(got, dict) and want.keys() == got.keys():
        pairs = ((key, (item, got[key])) for key, item in want.items())
    else:
        return None if type(want) is type(got) and want == got else ("", want, got)
    for key, (wanted, gotten) in pairs:
        if found := _first_difference(wanted, gotten, tolerance, untyped):
            return f"[{_show(key)}]{found[0]}", found[1], found[2]
    return None


def value_difference(
    expected: object, returned: str, compare: Compare, *, untyped: bool = False
) -> str | None:
    """None if the JSON text `returned` is the expected value, or else a short sentence."""
    if dumps(expected) == returned:
        return None
    default = 0.0 if compare.rule in ("exact", "livecodebench") else TOLERANCE
    tolerance = default if compare.tolerance is None else compare.tolerance
    try:
        got = loads(returned)
        found = _first_difference(expected, got, tolerance, untyped)
        # APPS wraps some of its answers in a list of one, and does not say which.
        if found and compare.rule == "apps" and isinstance(expected, list) and len(expected) == 1:
            found = found if _first_difference(expected[0], got, tolerance, untyped) else None
        if found is None:
            return None
        return f"{f'at {found[0]}: ' if found[0] else ''}expected {_show(found[1])}, got {_show(found[2])}"
    except (ValueError, RecursionError):
        return f"expected {_show(expected)}, got something that is no JSON value"

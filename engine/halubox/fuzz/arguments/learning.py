"""From the values seen in one place to their shape."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .evidence import record_orders
from .hints import Slot
from .lists import GRID_NAMES, Items, is_square, learn_layout, learn_order, learn_unique
from .numbers import Floats, Integers, learn_floats, learn_integers, open_integers
from .records import Record
from .shape import Choice, Converted, Either, Lengths, Shape, learn_lengths
from .texts import learn_text
from .values import CONTAINERS, children, distinct, is_number, thinned

_MOST_VALUES = 1500
_DEEPEST = 12


def learn(values: Sequence[Any], slot: Slot, *, rows_vary: bool = False) -> Shape:
    if not values:
        return _guessed(slot.pick(slot.guesses), slot)
    groups: dict[type, list[Any]] = {}
    for value in values:
        groups.setdefault(type(value), []).append(value)
    shapes = {kind: _learn_kind(kind, _sample(some), slot, rows_vary) for kind, some in groups.items()}
    if len(shapes) == 1:
        return shapes.popitem()[1]
    if int in groups and float in groups and all(abs(number) < 1e9 for number in groups[int]):
        # Whole numbers among floats share their range.
        floats = learn_floats(_sample([*groups[float], *map(float, groups[int])]), slot)
        low, high = math.ceil(max(floats.low, -2e9)), math.floor(min(floats.high, 2e9))
        shapes[float], shapes[int] = floats, Integers(low, high, groups[int])
    for kind, some in groups.items():
        if kind in CONTAINERS and not any(some):
            shapes[kind] = Choice(some[:1])
    return Either(list(shapes.values()), [len(some) for some in groups.values()])


def _sample(values: Sequence[Any]) -> Sequence[Any]:
    if len(values) < _MOST_VALUES:
        return values
    extremes = [min(values), max(values)] if is_number(values[0]) else []
    return [*thinned(values, _MOST_VALUES), *extremes]


def _learn_kind(kind: type, values: Sequence[Any], slot: Slot, rows_vary: bool) -> Shape:
    if kind is bool:
        return Choice([False, True])
    if kind is int:
        return learn_integers(values, slot)
    if kind is float:
        return learn_floats(values, slot)
    if kind is str:
        return learn_text(values, slot)
    if kind is bytes:
        text = learn_text([value.decode("latin-1") for value in values], slot)
        return Converted(text, bytes, lambda raw: raw.decode("latin-1"), _encoded, "bytes of")
    if kind is complex:
        parts = Record([learn_floats([getattr(z, part) for z in values], slot) for part in ("real", "imag")])
        return Converted(parts, complex, lambda z: [z.real, z.imag], lambda pair: complex(*pair), "complex")
    if slot.depth > _DEEPEST or kind not in CONTAINERS:
        return Choice(distinct(values))
    if kind is dict:
        return _dictionary(distinct(values), slot)
    lists = [children(value) for value in distinct(values)]
    if kind is list:
        return _sequence(lists, slot, tuples=False, rows_vary=rows_vary)
    if kind is tuple:
        inner = _sequence(lists, slot, tuples=True, rows_vary=rows_vary)
    else:
        items = [item for some in lists for item in some]
        inner = Items(learn(items, _hashable(slot)), _lengths(lists, slot))
    return Converted(inner, kind, children, kind, kind.__name__)


def _hashable(slot: Slot) -> Slot:
    return replace(slot.inside(), guesses=(0, ""))


def _encoded(text: str) -> bytes:
    return text.encode("latin-1", "replace")


def _guessed(example: Any, slot: Slot) -> Shape:
    if isinstance(example, list):
        return Items(_guessed(example[0], slot.inside()), Lengths([2], 1, 4))
    if isinstance(example, bool):
        return Choice([False, True])
    if isinstance(example, str):
        text = learn_text([""], replace(slot, attempt=0))
        return text
    whole = open_integers(slot)
    return Floats(whole, 1, whole.low / 10, whole.high / 10) if isinstance(example, float) else whole


def _lengths(lists: Sequence[Sequence[Any]], slot: Slot, *, fixed: bool = False) -> Lengths:
    usual, cap = (4, 10) if slot.depth else (9, 40)
    seen = [len(some) for some in lists]
    lengths = learn_lengths(seen, usual=usual, cap=cap, fixed=fixed, wide=slot.wide)
    if slot.depth and not lengths.fixed:
        lengths.least = min(lengths.least, 1)
    return lengths


def _sequence(lists: Sequence[list[Any]], slot: Slot, *, tuples: bool, rows_vary: bool) -> Shape:
    width = len(lists[0])
    same = width > 0 and not rows_vary and all(len(some) == width for some in lists)
    if same and width <= 12 and _are_records(lists, slot, tuples=tuples):
        columns = [learn(column, slot.inside()) for column in zip(*lists, strict=True)]
        if _share_a_range(lists):
            columns = [learn([item for some in lists for item in some], slot.inside())] * width
        return Record(columns, record_orders(lists))
    layout = learn_layout(lists, slot)
    items = [item for some in lists for item in some]
    if layout and not isinstance(items[0], str) and _rows_are_records(lists, items, slot):
        layout = ""
    item = learn(items, slot.inside(), rows_vary=bool(layout))
    if layout and isinstance(item, Items):
        item.order = ""
    if not items and isinstance(item, Items):
        layout = "rectangular"
    order, first = learn_order(lists, slot, layout)
    fixed = same and len(lists) >= (3 if slot.depth else 5)
    lengths = _lengths(lists, slot, fixed=fixed)
    if layout and items and not fixed:
        lengths.most = min(lengths.most, 10, max(lengths.seen) + 2)
    return Items(item, lengths, order, first, order != "permutation" and learn_unique(lists, slot), layout)


def _share_a_range(lists: Sequence[list[Any]]) -> bool:
    """As coordinates and the ends of intervals do, unlike an index and a weight."""
    if any(type(item) is not int for some in lists for item in some):
        return False
    columns = list(zip(*lists, strict=True))
    reaches = [max(5, *map(abs, column)) for column in columns]
    return len({min(column) < 0 for column in columns}) == 1 and max(reaches) <= 4 * min(reaches)


def _are_records(lists: Sequence[list[Any]], slot: Slot, *, tuples: bool) -> bool:
    width = len(lists[0])
    kinds = {tuple(float if is_number(item) else type(item) for item in some) for some in lists}
    if len(kinds) == 1 and len(set(next(iter(kinds)))) > 1:
        return tuples or len(lists) > 1 or (slot.depth > 0 and width <= 3)
    if any(isinstance(item, list | tuple) for item in lists[0]):
        return False
    if slot.depth:
        return width <= 4 and (tuples or len(lists) > 1)
    return (width == 2 and (tuples or len(lists) >= 3)) or (width == 3 and tuples and len(lists) >= 2)


def _rows_are_records(lists: Sequence[list[Any]], rows: Sequence[Any], slot: Slot) -> bool:
    """Whether a width that never changes belongs to the problem, as with points, and not to a matrix."""
    widths = {len(row) for row in rows}
    if len(widths) > 1 or slot.named(GRID_NAMES):
        return False
    if len({float if is_number(cell) else type(cell) for cell in rows[0]}) > 1:
        return True
    if widths == {2} or isinstance(rows[0], tuple):
        return True
    return len(lists) >= 3 and not all(map(is_square, lists))


def _dictionary(values: Sequence[dict[Any, Any]], slot: Slot) -> Shape:
    keys = list(values[0])
    mixed = len({type(item) for item in values[0].values()}) > 1
    named = 0 < len(keys) <= 20 and all(type(key) is str for key in keys)
    telling = mixed or (len(values) > 1 and any(len(key) > 1 for key in keys if named))
    if named and telling and all(value.keys() == values[0].keys() for value in values):

        def opened(value: dict[Any, Any]) -> list[Any]:
            return [value[key] for key in keys] if value.keys() == values[0].keys() else []

        fields = Record([learn([value[key] for value in values], slot.inside()) for key in keys])
        return Converted(fields, dict, opened, lambda row: dict(zip(keys, row, strict=True)), "object")
    every_key = [key for value in values for key in value]
    key = learn(every_key or ["a", "key"], _hashable(slot))
    pair = Record([key, learn([item for value in values for item in value.values()], slot.inside())])
    pairs = Items(pair, _lengths([list(value) for value in values], slot))
    return Converted(pairs, dict, lambda value: [[*item] for item in value.items()], dict, "dict")

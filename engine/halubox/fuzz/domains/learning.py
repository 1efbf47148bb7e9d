"""From the values seen in one place to their domain."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from halubox.fuzz.domains.base import Choice, Domain, Either, Fields, Packed, distinct, thinned
from halubox.fuzz.domains.numbers import Floats, Integers
from halubox.fuzz.domains.records import Record, learn_ties
from halubox.fuzz.domains.sequences import Items, Lengths
from halubox.fuzz.domains.texts import learn_text
from halubox.fuzz.domains.traits import shared_traits

_MOST_VALUES, _DEEPEST = 1000, 8


class Place(NamedTuple):
    depth: int = 0
    """How many lists lie around the values."""
    eager: bool = False
    """Believe what few seeds show. A stdin text that breaks a rule is seldom refused, only misread."""
    guess: Sequence[Any] = (1, 9)
    """Stand-ins for the items of a list that every seed leaves empty."""

    def inside(self) -> "Place":
        return self._replace(depth=self.depth + 1)


def _family(value: Any) -> Hashable:
    """Values of different families are not blended. A line's first word may say what follows it."""
    if isinstance(value, Fields):
        return len(value), *(part for part in value[:1] if isinstance(part, Keyword))
    return type(value).__name__


class Keyword(str):
    """A word that only means something as it stands."""


def learn(values: Sequence[Any], place: Place) -> Domain:
    groups: dict[Hashable, list[Any]] = {}
    for value in values or place.guess:
        groups.setdefault(_family(value), []).append(value)
    domains = [
        # Beside other kinds, an empty list says nothing about items.
        Choice(group[:1]) if len(groups) > 1 and not any(group) else _of_one_kind(group, place)
        for group in groups.values()
    ]
    return domains[0] if len(domains) == 1 else Either(domains, list(map(len, groups.values())))


def _of_one_kind(values: Sequence[Any], place: Place) -> Domain:
    kind = type(values[0])
    if kind is bool:
        return Choice([False, True])
    if kind is int:
        few = len(set(values)) <= 2 and len(values) >= (4 if set(values) == {0, 1} and place.depth else 8)
        return Choice(sorted(set(values))) if few else Integers(values, listed=place.depth > 0 or place.eager)
    if kind is float:
        return Floats(values)
    values = thinned(values, _MOST_VALUES)
    if kind is str:
        return learn_text(values, nested=place.depth > 0)
    if kind is Fields:
        return _record(values, place)
    if kind not in (list, tuple, set, dict) or place.depth > _DEEPEST:
        return Choice(distinct(values))
    values = distinct(values)
    hashable = place._replace(guess=Place().guess)
    if kind is dict:
        pairs = [_pairs(value) for value in values if value] or [[Fields(("a", 1))], []]
        return Packed(_items(pairs + [[]] * ({} in values), hashable), dict, _pairs, dict, "map")
    if kind is set:
        return Packed(_items(list(map(_members, values)), hashable), set, _members, set, "set")
    return _record(values, place) if _are_records(values, place) else _sequence(values, place)


def _pairs(mapping: dict[Any, Any]) -> list[Fields]:
    return list(map(Fields, mapping.items()))


def _members(members: set[Any]) -> list[Any]:
    return sorted(members, key=repr)


def _are_records(rows: Sequence[Any], place: Place) -> bool:
    """Short rows of one width, such as points, whose places each have a meaning."""
    width = len(rows[0])
    if place.eager or not 2 <= width <= 4 or any(len(row) != width for row in rows):
        return False
    if any(isinstance(item, list) for item in rows[0]):
        return False
    mixed = len({isinstance(item, str) for item in rows[0]}) > 1
    return len(rows) >= (2 if mixed or (place.depth and width == 2) else 4)


def _record(rows: Sequence[Any], place: Place) -> Record:
    fields = [learn(column, place) for column in zip(*rows, strict=True)]
    return Record(fields, type(rows[0]), learn_ties(list(map(list, rows)), fields, eager=place.eager))


def _sequence(lists: Sequence[Any], place: Place) -> Domain:
    """Seeds with a list of numbers and a list of words do not allow a list of both."""
    kinds = [frozenset(isinstance(item, str) for item in items) for items in lists]
    if {frozenset([True]), frozenset([False])} <= set(kinds) and max(map(len, kinds)) == 1:
        groups = [[v for v, k in zip(lists, kinds, strict=True) if text not in k] for text in (False, True)]
        return Either([_items(group, place) for group in groups], list(map(len, groups)))
    return _items(lists, place)


def _items(lists: Sequence[Any], place: Place) -> Items:
    sizes = list(map(len, lists))
    fixed = len(set(sizes)) == 1 and len(lists) >= 5 and not place.eager
    traits = shared_traits(list(map(list, lists)), 0.1 if place.eager else 0.02) if any(lists) else []
    item = learn([item for items in lists for item in items], place.inside())
    return Items(item, Lengths.of(sizes, nested=place.depth > 0, fixed=fixed), traits, type(lists[0]))

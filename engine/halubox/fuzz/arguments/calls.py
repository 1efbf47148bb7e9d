"""The space of one function's argument lists."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from random import Random
from typing import Any

from halubox.fuzz.space import Space

from .cuts import argument_cuts
from .evidence import learn_relations
from .hints import Slot, Source, item_guesses
from .learning import learn
from .numbers import Integers
from .records import Record
from .relations import Equal, Within
from .shape import Choice, Draw, Either, Shape, ill_typed
from .values import CONTAINERS, copied, distinct, fingerprint, is_number, leaves, size, thinned, weight

_LARGEST_VARIED = 300
_MOST_SEEDS = 200
_MOST_CUTS = 3000
_MOST_GUESSES = 4


class CallSpace:
    def __init__(self, shape: Shape, seeds: Sequence[list[Any]]) -> None:
        self._shape = shape
        self._smallest = min(seeds, key=size)
        self._starts = [seed for seed in seeds if size(seed) <= _LARGEST_VARIED and not shape.faults(seed)]

    def draw(self, chance: Random) -> list[Any]:
        # Few seeds have few neighbours, so they are the start of fewer draws.
        varying = chance.random() < min(0.35, 0.15 * len(self._starts))
        for attempt in range(60):
            draw = Draw(chance)
            arguments = self._varied(draw) if varying and attempt < 10 else self._shape.fresh(draw)
            if not self._shape.faults(arguments):
                return list(copied(arguments))
        return list(copied(chance.choice(self._starts) if self._starts else self._smallest))

    def smaller(self, given: list[Any]) -> Iterator[list[Any]]:
        """An input from outside the space keeps every invariant that it has."""
        excused, heavy, offered = self._shape.faults(given), weight(given), set()
        for cut in islice(argument_cuts(given), _MOST_CUTS):
            faults = self._shape.faults(cut)
            if not faults <= excused and not ill_typed(faults):
                cut = self._shape.tidy(cut, Draw(Random(0)))
                faults = self._shape.faults(cut)
            if faults <= excused and weight(cut) < heavy and (mark := fingerprint(cut)) not in offered:
                offered.add(mark)
                yield copied(cut)

    def describe(self) -> str:
        line = self._shape.describe()
        return line if len(line) <= 400 else line[:397] + "..."

    def _varied(self, draw: Draw) -> Any:
        seed = arguments = draw.chance.choice(self._starts)
        draw.numbers += filter(is_number, leaves(seed))
        draw.texts += [leaf for leaf in leaves(seed) if isinstance(leaf, str)]
        for _ in range(draw.chance.choice((1, 1, 2, 3, 4))):
            arguments = self._shape.vary(arguments, draw)
        return self._shape.fresh(draw) if arguments == seed else arguments


def call_spaces(
    seeds: Sequence[list[Any]],
    *,
    returns: Sequence[Any] = (),
    reference: str = "",
    call: str = "",
    wide: bool = False,
) -> list[Space[list[Any]]]:
    """The argument lists that are shaped like `seeds`; none without seeds.

    There are several spaces, likeliest first, only where the seeds leave a type open. `returns` are the
    seeds' answers, and `reference` is the source of the function `call`: both give hints only.
    `wide` also leaves the seeds' signs, emptiness and ranges.
    """
    known = distinct(list(seed) for seed in thinned(seeds, _MOST_SEEDS))
    if not known:
        return []
    source, families = Source(reference, call, returns), _families(known)
    spaces: dict[str, Space[list[Any]]] = {}
    for attempt in range(_MOST_GUESSES):
        slots = [Slot(source, widened, attempt=attempt) for widened in (False, True)[: 1 + wide]]
        shapes = [_arguments(family, slot) for slot in slots for family in families]
        weights = [len(family) for _ in slots for family in families]
        shape = shapes[0] if len(shapes) == 1 else Either(shapes, weights)
        if shape.describe() in spaces:
            break
        spaces[shape.describe()] = CallSpace(shape, known)
    return list(spaces.values())


def _families(seeds: Sequence[list[Any]]) -> list[list[list[Any]]]:
    """Seeds that must not be blended: a list of numbers and one of words do not allow a list of both."""
    families: list[tuple[list[set[type]], list[list[Any]]]] = []
    for seed in seeds:
        kinds = [
            {float if is_number(leaf) else type(leaf) for leaf in leaves(value)}
            if isinstance(value, list | tuple | set)
            else set()
            for value in seed
        ]
        for known, family in families:
            if len(known) == len(kinds) and all(map(_blend, known, kinds)):
                family.append(seed)
                known[:] = map(set.union, known, kinds)
                break
        else:
            families.append((kinds, [seed]))
    return [family for _, family in families]


def _blend(one: set[type], other: set[type]) -> bool:
    return one <= other or other <= one or len(one) + len(other) > 2


def _arguments(seeds: Sequence[list[Any]], slot: Slot) -> Record:
    parameters = slot.source.parameters(len(seeds[0]))
    fields = []
    for place, (name, declared) in enumerate(parameters):
        values = [seed[place] for seed in seeds]
        siblings = [_head(value) for other, value in enumerate(seeds[0]) if other != place]
        guesses = item_guesses(name, declared, siblings, slot.source)
        own = replace(slot, seeds=len(seeds), name=name, alone=len(parameters) == 1, guesses=guesses)
        fields.append(Choice(values[:1]) if _is_constant(values, own) else learn(values, own))
    firm, likely = learn_relations(seeds, [name for name, _ in parameters], slot.source)
    for relation in firm:
        # A count or an index follows its list, whatever range the seeds happened to show.
        if isinstance(relation, Equal) and relation.follower.axis == "value":
            fields[relation.follower.field] = _count(min(0, relation.offset), seeds, relation.follower.field)
        elif isinstance(relation, Within) and isinstance(fields[relation.field], Integers):
            fields[relation.field] = _count(relation.first, seeds, relation.field)
    return Record(fields, firm, likely)


def _count(least: int, seeds: Sequence[list[Any]], place: int) -> Integers:
    seen = [seed[place] for seed in seeds]
    return Integers(least, max(*seen, 80), seen)


def _head(value: Any) -> list[Any]:
    return list(islice(leaves(value), 3)) if isinstance(value, CONTAINERS) else [value]


def _is_constant(values: Sequence[Any], slot: Slot) -> bool:
    """An accumulator or a first index, which every caller starts alike."""
    if slot.wide or type(values[0]) is not int or any(value != values[0] for value in values):
        return False
    return abs(values[0]) < 2**63 and len(values) >= (3 if values[0] == 0 else 5)

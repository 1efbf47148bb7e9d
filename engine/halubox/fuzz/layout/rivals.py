"""Narrows a model until its inputs also fit the layouts that explain the seeds as well."""

from dataclasses import replace
from random import Random

from halubox.fuzz.layout.drawing import attempt
from halubox.fuzz.layout.grammar import TAIL, Column, sites
from halubox.fuzz.layout.model import Model, hold
from halubox.fuzz.layout.numbers import Numbers
from halubox.fuzz.layout.reading import Evidence, Reader
from halubox.fuzz.layout.search import Layout

_PROBES = 8


def reconcile(model: Model, seen: Evidence, rivals: list[Layout]) -> None:
    """Holds whatever any of them takes for a count, then frees what turns out to be harmless."""
    model.rivals = [rival.grammar for rival in rivals]
    if not rivals:
        return
    suspects = _suspects(model, seen, rivals)
    free = {column: replace(model.rules[column]) for column in suspects}
    for column in suspects:
        hold(model.rules[column])
    settled: list[Column] = []
    for column in suspects:
        if column in settled:
            continue
        held = {other: model.rules[other] for other in suspects}
        model.rules[column] = free[column]
        if _agreed(model):
            continue
        # In "5 5", either may be the count: both readings hold as long as the two stay equal.
        twins = [c for c in suspects if c[0] == column[0] and c[1] > column[1]]
        twins = [twin for twin in twins if seen.words(*twin) == seen.words(*column)]
        sizes = [free[other].values for other in (column, *twins) if free[other].is_size]
        if twins and sizes:
            slot = next(s.slots.index(column) for s in sites(model.grammar) if column in s.slots)
            for other in (column, *twins):
                bounds = [] if other == column else [(slot, 0)]
                model.rules[other] = replace(
                    free[other], values=sizes[0], is_size=True, at_least=bounds, at_most=bounds
                )
            if _agreed(model):
                settled += twins
                continue
        model.rules.update(held)


def _suspects(model: Model, seen: Evidence, rivals: list[Layout]) -> list[Column]:
    places = {
        (id(reader.lines), extent.count)
        for evidence in (seen, *(rival.evidence for rival in rivals))
        for reader in evidence.readers
        for extent in reader.extents
    }
    return [
        (path, position)
        for (path, position), rule in model.rules.items()
        if position != TAIL
        and isinstance(rule.values, Numbers)
        and any((id(b.lines), (at, position)) in places for b in seen.blocks[path][:20] for at in b.at[:20])
    ][:12]


def _agreed(model: Model) -> bool:
    chance = Random(0)
    probes = [Reader(lines) for _ in range(_PROBES) if (lines := attempt(model, chance))]
    return bool(probes) and all(probe.fits(rival) for probe in probes for rival in model.rivals)

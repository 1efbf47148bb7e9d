"""Decides, from evidence, in which ways the inputs may go beyond the seeds. It looks at no program."""

import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

from halubox.fuzz.domains.base import (
    CHARACTERS,
    EMPTY,
    LARGER,
    LONGER,
    NEGATIVE,
    ORDER,
    REPEATS,
    SHORTER,
    SMALLER,
    WAYS,
    ZERO,
)
from halubox.fuzz.oracle import Dropped, Oracle
from halubox.fuzz.space import Reach, Space
from halubox.model.jobs import Job
from halubox.plugins.languages import syntax_of

PROBES = 6
GROWTHS, WIDE_GROWTHS = (4, 32), (4, 32, 2**10, 2**25)
SIZES = (SMALLER, LARGER, SHORTER, LONGER)
"""The only ways for stdin, where a program is written for its constraints and checks nothing."""
_RULED_OUT = {
    ZERO: r"positive|natural|non-?zero",
    NEGATIVE: r"positive|natural|non-?negative",
    SMALLER: r"(?:>|greater than) ?[1-9]|(?:>=|≥|at least) ?[2-9]",
    LARGER: r"(?:<=|≤|less than|at most|up to) ?\d|constraint",
    EMPTY: r"non-?empty|not (?:be )?empty|at least one",
    CHARACTERS: r"\bonly\b|consist",
    ORDER: r"sorted|ordered|increasing|ascending",
    REPEATS: r"distinct|unique",
}
"""What a problem's text says when it does not allow such inputs."""


class Hints(NamedTuple):
    statement: str = ""
    constants: Sequence[Any] = ()


def hints_in(reference: Job, statement: str = "") -> Hints:
    """The problem's text is taken to be `statement`, the reference's comments and its long strings."""
    prose, constants = [statement], list[Any]()
    for token in syntax_of(reference.language).tokens(reference.source) or ():
        if token.kind == "comment" or (token.kind == "string" and token.text.count(" ") > 5):
            prose.append(token.text)
        elif token.kind == "string":
            constants.append(token.text.strip("'\""))
        elif token.kind == "number" and token.text.replace(".", "", 1).isdecimal() and len(token.text) < 19:
            constants.append(float(token.text) if "." in token.text else int(token.text))
    return Hints(" ".join(" ".join(prose).lower().split()), constants)


def _closed_by_seeds(seeds: Sequence[list[Any]]) -> Iterator[str]:
    # Tests that give one argument such a value would give it to the others, if those allowed it.
    arguments = [value for seed in seeds if len(seed) > 1 for value in seed]
    if 0 in arguments:
        yield ZERO
    if "" in arguments or [] in arguments:
        yield EMPTY
    # A lone number is usually a count, while the items of a list are data.
    if not any(isinstance(value, list | tuple) for seed in seeds for value in seed):
        yield from (ZERO, NEGATIVE)


def _closed_by_text(statement: str) -> Iterator[str]:
    return (way for way, words in _RULED_OUT.items() if re.search(words, statement))


def _is_taken(space: Space, oracle: Oracle, way: str, chance: Random, *, wide: bool) -> bool:
    """A reference that fails on one such input was not written for the others either."""
    first = space.draw_beyond(chance, way)
    if first is None:
        return False
    if wide and way not in (LARGER, LONGER):
        return True
    more = (space.draw_beyond(chance, way) for _ in range(PROBES - 1))
    inputs = list({repr(given): given for given in (first, *more) if given is not None}.values())
    dropped, stalls = Dropped(), oracle.stalls
    oracle.tests_for(inputs, dropped, patience=1)
    # An empty list may be refused where a list with an empty string is not.
    return oracle.stalls == stalls and (wide or way in (*SIZES, EMPTY) or not dropped.reference)


def find_reach(space: Space, oracle: Oracle, hints: Hints, seed: str, *, calls: bool, wide: bool) -> Reach:
    """With `wide`, a way is closed only by the reference's time."""
    chance = Random(f"reach {seed}")
    by_seeds = _closed_by_seeds(space.seeds) if calls else set(WAYS) - set(SIZES)
    closed = set() if wide else {*by_seeds, *_closed_by_text(hints.statement)}
    ways = [way for way in WAYS if way not in closed]
    space.reach = Reach((), GROWTHS[0], hints.constants)
    ways = [way for way in ways if _is_taken(space, oracle, way, chance, wide=wide)]
    growing, growth = [way for way in ways if way in (LARGER, LONGER)], GROWTHS[0]
    for further in (WIDE_GROWTHS if wide else GROWTHS)[1:]:
        space.reach = Reach((), further, hints.constants)
        if not all(_is_taken(space, oracle, way, chance, wide=wide) for way in growing):
            break
        growth = further
    return Reach(tuple(ways), growth, hints.constants)

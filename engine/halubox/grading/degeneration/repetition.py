"""Finds text that repeats itself, word for word or in one pattern.

A lookup table or a chain of branches has a pattern too. The difference is that it ends.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from halubox.grading.degeneration.words import Word, shape

# How many copies in a row make a stutter. Unrolled loops repeat code honestly, but seldom more often.
CODE_COPIES = 21
COMMENT_COPIES = 12
DEFINITION_COPIES = 4
COPIES_AT_A_CUT = 6
BLOCKS_AT_A_CUT = 3
ROUNDS_AT_A_CUT = 8
ROUNDS_WITH_NEW_NAMES = 12
ROUNDS_WITHOUT_A_CUT = 25

_BLOCK_WORDS = 30
_LONG_WORD = 200
_PATTERN_WORDS, _WORDS_READ = 100, 3000
_GRAM, _ENDING = 6, 10
_DATA_SYMBOLS = frozenset(",[]{}()-.:=>'\"\n")


class _Run(NamedTuple):
    start: int
    end: int
    period: int


def stutter(words: list[Word], *, cut_off: bool) -> str | None:
    for run in _runs([word.text for word in words]):
        unit = words[run.start : run.start + run.period]
        lines = sum(word.text == "\n" for word in unit)
        copies = (run.end - run.start + bool(lines)) // run.period  # The last line often lacks its end.
        at_a_cut = cut_off and run.end >= len(words) - 3
        if copies >= _least_copies(unit, at_a_cut=at_a_cut):
            what = ("a phrase", "a line", f"a block of {lines} lines")[min(lines, 2)]
            return f"{what} is repeated {copies} times"
    for word in words:
        # A long number is data, unless the text ends in it.
        is_suspect = len(word.text) >= _LONG_WORD and (
            word.is_name or (word is words[-1] and word.text.isdigit())
        )
        if is_suspect and any(2 * (run.end - run.start) > len(word.text) for run in _runs(word.text)):
            return "the same characters are repeated within a word"
    return None


def _least_copies(unit: list[Word], *, at_a_cut: bool) -> float:
    symbols = {word.text[0] for word in unit if not (word.is_name or word.text[0].isdigit())}
    has_names = any(word.is_name for word in unit)
    is_values = "," in symbols and symbols <= _DATA_SYMBOLS and not ("(" in symbols and has_names)
    in_comment = all(word.in_comment or word.text == "\n" for word in unit)
    if not has_names or (is_values and not (in_comment and symbols == {","})):
        return _PATTERN_WORDS / len(unit) if at_a_cut and len(unit) < 10 else float("inf")
    if at_a_cut:
        return BLOCKS_AT_A_CUT if len(unit) >= _BLOCK_WORDS else COPIES_AT_A_CUT
    return COMMENT_COPIES if in_comment or len(unit) >= _BLOCK_WORDS else CODE_COPIES


def endless_pattern(words: list[Word], keywords: frozenset[str], *, cut_off: bool) -> bool:
    """Whether the text ends in many rounds of one pattern."""
    words = [word for word in words[-_WORDS_READ:] if word.text != "-"]  # -1 is like 1.
    # The last word may be torn, and a string that is torn falls into several.
    tail = [word.text for word in words[-8:]]
    words = words[
        : -next(
            (len(tail) - at for at, text in enumerate(tail) if text in "'\"<" and "\n" not in tail[at:]), 1
        )
    ]
    blurred = _rounds([shape(word, keywords) for word in words])
    if not cut_off:
        return blurred >= ROUNDS_WITHOUT_A_CUT
    return blurred >= ROUNDS_WITH_NEW_NAMES or _rounds([shape(word) for word in words]) >= ROUNDS_AT_A_CUT


def _rounds(shapes: list[str]) -> float:
    """How often, on average, each sequence of shapes occurs in the most repetitive ending of the text.

    For a strict pattern this is its number of rounds. Unlike a period, it survives irregular rounds.
    """
    grams = list(zip(*(shapes[offset:] for offset in range(_GRAM)), strict=False))
    ending = grams[_GRAM - _ENDING - 1 :]
    seen: Counter[tuple[str, ...]] = Counter()
    best = 0.0
    for count, gram in enumerate(reversed(grams), start=1):
        seen[gram] += 1
        if (
            count + _GRAM > _PATTERN_WORDS
            and count > best * len(seen)
            and min(seen[one] for one in ending) > 2
        ):
            best = count / len(seen)
    return best


def _runs(items: Sequence[str]) -> Iterator[_Run]:
    """Stretches that hold three or more copies of something, in one pass.

    When a period stops holding, the next guess is the distance to where the last three items
    were last seen together.
    """
    last_seen: dict[tuple[str, str, str], int] = {}
    period = since = 0
    second_last = last = ""
    for index, item in enumerate([*items, "\0end"]):
        key = (second_last, last, item)
        if not period or item != items[index - period]:
            if period and index - since >= period:
                start, floor = since, max(period, since - period - 3)
                while start > floor and items[start - 1] == items[start - 1 - period]:
                    start -= 1
                if index - start >= 2 * period:
                    yield _Run(start - period, index, period)
            period, since = index - last_seen.get(key, index), index
        last_seen[key] = index
        second_last, last = last, item

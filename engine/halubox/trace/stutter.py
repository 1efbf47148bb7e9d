"""Finds text that repeats itself word for word: tokens, lines or blocks."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from halubox.trace.lexer import Token

# How many copies in a row make a stutter. The more honest uses a repetition has, the more it takes.
_CUT_OFF_BLOCK = 3
_CUT_OFF_LINE = 6
_DEFINITION = 4
_IDLE_BLOCK = 6
_IDLE_LINE = 10
_WORKING_BLOCK = 12
_WORKING_LINE = 25
_WORDS = 12
_DATA = 60
_UNROLLING_FACTORS = (16, 32, 64)

_BLOCK_TOKENS = 30
_LONG_TOKEN = 200
_LITERALS = frozenset({"true", "false", "null", "nullptr", "none", "undef", "undefined", "nan", "inf"})
_DEFINES = re.compile(r"^(?:def|function|sub|class|public|static|int main) ", re.MULTILINE)
_HAS_EFFECT = re.compile(
    r"\+ \+|- -|[-+*/%^|&.] =|< <|> >|< STDIN|(?<![\w$])(\$?\w+) = [^\n]*(?<![\w$])\1 (?:[-+*/%^&|]|\. next)"
    r"|(?i:print|puts|write|\blog\b|\bsay\b|read|input|scan|next|push|pop|append|\badd\b|shift|step|round)"
)


class _Run(NamedTuple):
    start: int
    end: int
    period: int

    @property
    def copies(self) -> int:
        return (self.end - self.start) // self.period


def stutter(tokens: list[Token], *, cut_off: bool, parses: bool) -> str | None:
    for run in _runs([token.text for token in tokens]):
        unit = tokens[run.start : run.start + run.period]
        at_end = run.end >= len(tokens) - (2 if cut_off else 0)  # a line end and a torn word may follow
        line_ends = sum(token.kind == "newline" for token in unit)
        # The last line of a run often lacks its line end.
        copies = (run.end - run.start + bool(line_ends)) // run.period
        if _is_too_many(copies, unit, line_ends, at_end=at_end, cut_off=cut_off, parses=parses):
            what = ("a phrase", "a line", f"a block of {line_ends} lines")[min(line_ends, 2)]
            return f"{what} is repeated {copies} times"
    return _stutter_within_a_token(tokens)


def _is_too_many(
    copies: int, unit: list[Token], line_ends: int, *, at_end: bool, cut_off: bool, parses: bool
) -> bool:
    words = [token for token in unit if token.kind == "word" and token.text.lower() not in _LITERALS]
    in_text = all(token.in_text for token in unit if token.kind != "newline")
    is_list = not in_text and _is_list_of_values(unit)
    if not words or is_list:
        return at_end and copies >= _DATA and (cut_off or in_text or not parses)
    is_block = len(unit) >= _BLOCK_TOKENS
    if (
        at_end
        and cut_off
        and copies >= (_CUT_OFF_BLOCK if is_block else _CUT_OFF_LINE if line_ends else _WORDS)
    ):
        return True
    if in_text:
        return copies >= (_IDLE_BLOCK if len(words) >= 5 else _WORDS if len(words[0].text) > 1 else _DATA)
    code = " ".join(token.text for token in unit[:400] if not token.in_text).replace("\n ", "\n")
    if line_ends > 1 and _DEFINES.search(code):
        return copies >= _DEFINITION
    if _HAS_EFFECT.search(code) or not line_ends:
        return copies >= (_WORKING_BLOCK if is_block else _WORKING_LINE) and copies not in _UNROLLING_FACTORS
    return copies >= (_IDLE_BLOCK if is_block else _IDLE_LINE)


def _is_list_of_values(unit: list[Token]) -> bool:
    """Rows such as `{WALL, WALL},`, whose entries are names."""
    symbols = {token.text for token in unit if token.kind == "symbol" and not token.in_text}
    return "," in symbols and symbols <= set(",[]{}().-:") and _ends_rows_with_commas(unit)


def _ends_rows_with_commas(unit: list[Token]) -> bool:
    code = [token for token in unit if not token.in_text]
    return all(code[index - 1].text == "," for index, token in enumerate(code) if token.kind == "newline")


def _stutter_within_a_token(tokens: list[Token]) -> str | None:
    for index, token in enumerate(tokens):
        # Long numbers, rulers and strings are data, unless the text ends in one.
        is_suspect = token.kind == "word" or (index == len(tokens) - 1 and token.kind != "string")
        if len(token.text) >= _LONG_TOKEN and is_suspect:
            for run in _runs(token.text):
                if run.end - run.start >= _LONG_TOKEN * 0.8 and run.copies >= _IDLE_LINE:
                    return f"the same characters are repeated {run.copies} times"
    return None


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

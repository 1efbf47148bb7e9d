"""Finds text that repeats itself word for word: tokens, lines or blocks."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from halubox.grading.degeneration.lexer import Token

# How many copies in a row make a stutter. The more honest uses a repetition has, the more it takes.
_CUT_OFF_BLOCK = 3
_CUT_OFF_LINE = 6
_DEFINITION = 4
_IDLE_BLOCK = 6
_IDLE_LINE = 10
_WORKING_BLOCK = 17
_WORKING_LINE = 25
_WORDS = 12
_DATA = 60
_UNROLLED = 65

_BLOCK_TOKENS = 30
_LONG_TOKEN = 200
_LITERALS = frozenset({"true", "false", "null", "nullptr", "none", "undef", "undefined", "nan", "inf"})
_DEFINES = re.compile(
    r"^(?:def|function|sub|class|public|static|(?!else)\w+ \w+ \(.*\{$)(?!\w)", re.MULTILINE
)
_MOVES_A_CURSOR = re.compile(r"[\[*] (?:\S+ )?(?:\+ \+|- -)|\[ (\S+) \](?s:.{0,80}?) ?\1 (?:\+ [+=]|- [-=])")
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
    return _stutter_within_a_token(tokens, cut_off=cut_off)


def _is_too_many(
    copies: int, unit: list[Token], line_ends: int, *, at_end: bool, cut_off: bool, parses: bool
) -> bool:
    words = [token for token in unit if token.kind == "word" and token.text.lower() not in _LITERALS]
    in_text = all(token.in_text for token in unit if token.kind != "newline")
    if not words or _is_list_of_values(unit, in_text=in_text):
        return at_end and copies >= _DATA and (cut_off or in_text or not parses)
    is_block = len(unit) >= _BLOCK_TOKENS or (line_ends >= 3 and len(unit) >= _BLOCK_TOKENS / 2)
    if (
        at_end
        and cut_off
        and copies >= (_CUT_OFF_BLOCK if is_block else _CUT_OFF_LINE if line_ends else _WORDS)
    ):
        return True
    if in_text:
        return copies >= (_IDLE_BLOCK if len(words) >= 5 else _WORDS if len(words[0].text) > 1 else _DATA)
    # Twice, since the unit may start in the middle of a line.
    texts = (token.text[:40] for token in unit[:200] * 2 if not token.in_text and token.kind != "string")
    code = " ".join(texts).replace("\n ", "\n")
    if line_ends > 1 and _DEFINES.search(code):
        return copies >= _DEFINITION
    if _MOVES_A_CURSOR.search(code):
        return copies >= _UNROLLED
    if _HAS_EFFECT.search(code) or not line_ends:
        return copies >= (_WORKING_BLOCK if is_block else _WORKING_LINE)
    return copies >= (_IDLE_BLOCK if is_block else _IDLE_LINE)


def _is_list_of_values(unit: list[Token], *, in_text: bool) -> bool:
    """Entries such as `{WALL, WALL},`, or like `'a',` among the examples in a comment."""
    tokens = [token for token in unit if token.in_text == in_text]
    symbols = {token.text[0] for token in tokens if token.kind == "symbol"}
    if ">" in symbols:  # Perl's `key => value`
        symbols -= {"=", ">"}
    if "," not in symbols or not symbols <= set(",[]{}().-:'\""):
        return False
    if in_text and not symbols & set("'\"[("):
        return False
    return all(tokens[index - 1].text == "," for index, token in enumerate(tokens) if token.kind == "newline")


def _stutter_within_a_token(tokens: list[Token], *, cut_off: bool) -> str | None:
    if cut_off and sum(map(_is_stuttering_name, {token.text for token in tokens[-_BLOCK_TOKENS:]})) >= 2:
        return "names grow by repeating their own parts"
    for token in tokens:
        # Long numbers are data, unless the text ends in one. Rulers and padding mean nothing.
        is_suspect = token.kind == "word" or (token.kind == "number" and token is tokens[-1])
        if len(token.text) >= _LONG_TOKEN and is_suspect:
            for run in _runs(token.text):
                if run.end - run.start >= _LONG_TOKEN * 0.8 and run.copies >= _IDLE_LINE:
                    return f"the same characters are repeated {run.copies} times"
    return None


def _is_stuttering_name(text: str) -> bool:
    """As in `pairs_list_list_list_list`."""
    parts = re.findall(r"[A-Za-z][a-z]+", text) if text.lstrip("$@").isidentifier() else []
    return len(parts) - len(set(parts)) >= 3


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

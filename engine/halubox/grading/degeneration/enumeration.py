"""Finds text that goes on in one pattern until it is cut off.

A lookup table or a chain of branches has a pattern too. The difference is that it ends.
"""

import re
from collections import Counter
from collections.abc import Callable
from itertools import accumulate

from halubox.grading.degeneration.lexer import KEYWORDS, Token, is_unclosed, split_lines

_GRAM = 6
_ENDING = 10
"""So many final tokens must be part of the pattern."""
_LEAST_TOKENS = 100
_LEAST_CHARACTERS = 280
"""A pattern must fill so many tokens or so many characters."""
_REPEATS = 8
_LONG_UNIT_TOKENS = 200
_LONG_UNIT_REPEATS = 5
_REPEATS_WITH_NEW_NAMES = 12
_REPEATS_WITHOUT_A_CUT = 25
_DIGITS = re.compile(r"\d+")
_IDLE_LINE = re.compile(r"(?:import|from|use|using|# include)\b|(?:\w+ ){0,2}\$?[a-z_]+\d+ = (?!=)")
_BEGINS_A_TOKEN = frozenset("$@=!<>&|+-:")
_WANTS_MORE = frozenset(",([{=+-*/%&|<.:?\\") | {"else", "elif", "elsif", "if", "and", "or", "case"}


def is_cut_off(tokens: list[Token], last: Token, *, parses: bool) -> bool:
    """Whether the text stops in mid-flow. `last` is its last token before comments were opened up."""
    lines = split_lines(tokens)
    if _is_torn(lines, _shape):
        return True
    if parses:
        return False
    code = [token.text for token in tokens if not token.in_text]
    last_line = [token.text for token in lines[-1] if not token.in_text]
    return (
        is_unclosed(last)
        or _is_torn(lines, _outline)
        or (bool(code) and code[-1] in _WANTS_MORE)
        or code.count("{") > code.count("}")
        or sum(map(last_line.count, "([")) > sum(map(last_line.count, ")]"))
        or _continues_a_list(code)
    )


def _is_torn(lines: list[list[Token]], shape: Callable[[Token], str]) -> bool:
    """Whether the last line is only the beginning of the lines before it."""
    *earlier, last = (" ".join(map(shape, line)) for line in lines[-200:])
    if last in earlier or not last.strip("})]; "):
        return False
    stem = last.removesuffix(" x") if shape is _outline else last  # a torn keyword looks like a name
    return sum(line.startswith(stem) and bool(line[len(last) :].strip(";, ")) for line in earlier) >= 2


def _continues_a_list(code: list[str]) -> bool:
    return "," in code[-3:-1] and code[-1] not in ")]};" and code.count("[") > code.count("]")


def enumeration(tokens: list[Token], *, cut_off: bool) -> str | None:
    if not cut_off and not _ends_idly(tokens):
        return None
    if tokens[-1].kind == "word" or tokens[-1].text in _BEGINS_A_TOKEN:  # it may be torn
        tokens = tokens[:-1]
    tokens = _without_signs(tokens)
    shapes = list(map(_shape, tokens))
    sizes = accumulate(len(token.text) for token in reversed(tokens[-_LEAST_TOKENS:]))
    least = max(4 * _ENDING, sum(size < _LEAST_CHARACTERS for size in sizes))
    if len(tokens) <= least:
        return None
    if not cut_off:
        endless = _repeats(list(map(_outline, tokens)), least) >= _REPEATS_WITHOUT_A_CUT
    else:
        endless = (
            _repeats(shapes, least) >= _REPEATS
            or _repeats(shapes, _LONG_UNIT_TOKENS) >= _LONG_UNIT_REPEATS
            or _repeats(list(map(_outline, tokens)), least) >= _REPEATS_WITH_NEW_NAMES
        )
    return "one pattern goes on and on until the text stops" if endless else None


def _ends_idly(tokens: list[Token]) -> bool:
    """Comments, imports and numbered variables that nothing uses lead nowhere, cut off or not."""
    if all(token.in_text or token.kind == "newline" for token in tokens[-_LEAST_TOKENS:]):
        return tokens[-1].text not in ('"""', "'''", "/") and any(t.kind == "word" for t in tokens[-_ENDING:])
    last_line = " ".join(token.text for token in split_lines(tokens[-_LEAST_TOKENS:])[-1][:8])
    return _IDLE_LINE.match(last_line) is not None


def _repeats(shapes: list[str], least_tokens: int) -> float:
    """How often, on average, each sequence of shapes occurs in the most repetitive ending of the text.

    For a strict pattern this is its number of rounds. Unlike a period, it survives irregular rounds.
    """
    if len(shapes) < least_tokens:
        return 0
    grams = list(zip(*(shapes[offset:] for offset in range(_GRAM)), strict=False))
    ending = grams[_GRAM - _ENDING - 1 :]
    seen: Counter[tuple[str, ...]] = Counter()
    best = 0.0
    for count, gram in enumerate(reversed(grams), start=1):
        seen[gram] += 1
        if (
            count + _GRAM > least_tokens
            and count > best * len(seen)
            and min(map(seen.__getitem__, ending)) > 2
        ):
            best = count / len(seen)
    return best


def _without_signs(tokens: list[Token]) -> list[Token]:
    """Drops each minus before a number, so that `-1` has the shape of `1`."""
    kinds = [token.kind for token in tokens[1:]] + [""]
    return [
        token for token, kind in zip(tokens, kinds, strict=False) if token.text != "-" or kind != "number"
    ]


def _shape(token: Token) -> str:
    """A token without what changes from one round of an enumeration to the next."""
    if token.kind == "word":
        return token.text if token.text.isalpha() else _DIGITS.sub("0", token.text)
    return {"number": "0", "string": '"'}.get(token.kind, token.text)


def _outline(token: Token) -> str:
    """Its shape, with all names alike. Words of a comment stay, or any paragraph would be a pattern."""
    is_name = token.kind == "word" and not token.in_text and token.text not in KEYWORDS
    return "x" if is_name else _shape(token)

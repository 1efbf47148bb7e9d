"""Decides whether a failing program's text has broken down: CodeHalu's `logic_breakdown`.

Length alone is no evidence, and neither is a pattern that comes to a proper end.
"""

import re

from halubox.grading.degeneration.enumeration import enumeration, is_cut_off
from halubox.grading.degeneration.lexer import Token, is_unclosed, tokenize, tokenize_text
from halubox.grading.degeneration.noncode import is_gibberish, is_prose
from halubox.grading.degeneration.stutter import stutter

_WINDOW = 24_000
"""Characters read at each end of a longer source. A model that loses its way stays lost to the end."""
_LONG_STRING = 100


def degeneration(source: str, *, parses: bool) -> str | None:
    """Why the source of a failing program is degenerate, or None. `parses` is False after a compile error."""
    tokens = tokenize(_program_text(source))
    if not tokens:
        return "the source is empty"
    if all(token.kind in ("comment", "newline") for token in tokens) and not is_unclosed(tokens[-1]):
        return "the source has only comments"
    if is_prose(tokens, parses=parses):
        return "the source is prose, not code"
    opened = _open_up_text(tokens)
    cut_off = is_cut_off(opened, tokens[-1], parses=parses)
    reason = stutter(opened, cut_off=cut_off, parses=parses) or enumeration(opened, cut_off=cut_off)
    if reason is None and not parses and is_gibberish(tokens):
        return "the source is gibberish, not code"
    return reason


def _program_text(source: str) -> str:
    source = source.lstrip("\ufeff").strip()
    if data_section := re.search(r"\n__(?:DATA|END)__\b", source):
        return _program_text(source[: data_section.start()]) + "\n__END__"
    if len(source) > 2 * _WINDOW:
        source = source[:_WINDOW] + source[-_WINDOW:]
    return source


def _open_up_text(tokens: list[Token]) -> list[Token]:
    """Splits comments into words, and a string that runs on to the end. Other strings are data."""
    opened: list[Token] = []
    for index, token in enumerate(tokens):
        runs_on = token is tokens[-1] and len(token.text) > _LONG_STRING and is_unclosed(token)
        # Triple quotes at the start of a line are a docstring, unless an expression is under way.
        is_operand = token.text[0] in "\"'" and index > 1 and tokens[index - 2].text in ("(", "=", ",", "\\")
        if (token.kind == "comment" and not is_operand) or runs_on:
            opened += tokenize_text(token.text)
        else:
            opened.append(token)
    return opened

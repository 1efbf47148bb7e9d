"""Matches a program's output against the expected one. See docs/tests.md.

Both sides are handled as bytes, so invalid UTF-8 is just a difference, and in chunks, so that
millions of tokens never exist as objects at once.
"""

import re
from collections.abc import Callable, Iterator
from operator import eq
from typing import Literal, NamedTuple

from halubox.grading.tolerance import Tolerance, all_numbers, first_apart
from halubox.model.errors import InputError
from halubox.model.jobs import Compare


class _Rule(NamedTuple):
    layout: Literal["tokens", "lines", "stripped lines", "exact"]
    tolerance: Tolerance | None = None
    ignore_case: bool = False
    folds_answers: bool = False
    """Case does not matter in the tokens "yes" and "no"."""


_RULES = {
    "tokens": _Rule("tokens", Tolerance(1e-6, 1e-6)),
    "lines": _Rule("lines"),
    "exact": _Rule("exact"),
    # APPS's own grader falls back to sets and rounding, which pass wrong answers.
    "apps": _Rule("tokens", Tolerance(1e-6, 1e-6)),
    "codecontests": _Rule("tokens", Tolerance(1e-5, 0.0, integers=True), ignore_case=True),
    "codeforces": _Rule("tokens", Tolerance(1e-6, 1e-6), folds_answers=True),
    "livecodebench": _Rule("stripped lines", Tolerance(0.0, 0.0, integers=True)),
    "kattis": _Rule("tokens", ignore_case=True),
}
RULES = tuple(_RULES)
_KATTIS_BOUNDS = {
    "float_tolerance": ("absolute", "relative"),
    "float_absolute_tolerance": ("absolute",),
    "float_relative_tolerance": ("relative",),
}

_ANSWER = re.compile(rb"(?<!\S)(?!YES|NO)(?i:yes|no)(?!\S)")
_CHUNK = 1 << 16
_SHOWN = 60
"""Characters of a line in a message."""
_SPACES_TO_NEWLINES = bytes.maketrans(b" \t\r\v\f", b"\n" * 5)


class _Mismatch(NamedTuple):
    """The first units (tokens or lines) that differ. None stands for a side that has ended."""

    position: int
    want: bytes | None
    got: bytes | None


def kattis_rule(name: str) -> _Rule:
    """The rule for "kattis" and its default validator's flags, as in "kattis float_tolerance 1e-4"."""
    rule, words = _RULES["kattis"], iter(name.split()[1:])
    bounds: dict[str, float] = {}
    for flag in words:
        if flag == "case_sensitive":
            rule = rule._replace(ignore_case=False)
        elif flag == "space_change_sensitive":
            rule = rule._replace(layout="exact")
        elif flag in _KATTIS_BOUNDS:
            amount = next(words, "")
            if not (amount.isascii() and all_numbers([amount.encode()]) and 0 <= float(amount) < 1e300):
                raise InputError(f"the Kattis flag {flag} needs a number after it, such as 1e-6")
            bounds |= dict.fromkeys(_KATTIS_BOUNDS[flag], float(amount))
        else:
            known = ", ".join(["case_sensitive", "space_change_sensitive", *_KATTIS_BOUNDS])
            raise InputError(f"unknown Kattis flag {flag[:_SHOWN]!r}; use one of: {known}")
    if not bounds:
        return rule
    return rule._replace(tolerance=Tolerance(bounds.get("absolute", 0.0), bounds.get("relative", 0.0), True))


def _rule_of(compare: Compare) -> _Rule:
    rule = _RULES.get(compare.rule) or kattis_rule(compare.rule)
    if compare.ignore_case is not None:
        rule = rule._replace(ignore_case=compare.ignore_case)
    if compare.tolerance is None:
        return rule
    relative = 0.0 if compare.rule == "codecontests" else compare.tolerance
    integers = compare.rule not in ("tokens", "lines", "exact", "apps", "codeforces")
    return rule._replace(tolerance=Tolerance(compare.tolerance, relative, integers))


def difference(expected: str | bytes, actual: bytes, compare: Compare) -> str | None:
    """None if the output matches, or else a short sentence about the first differing line."""
    want = expected.encode(errors="surrogatepass") if isinstance(expected, str) else expected
    if want == actual:
        return None
    want = want.removeprefix(b"\xef\xbb\xbf")
    if b"\r" in want:
        want = want.replace(b"\r\n", b"\n")
    rule = _rule_of(compare)
    if rule.folds_answers:
        want, actual = (_ANSWER.sub(lambda word: word[0].upper(), side) for side in (want, actual))
    if rule.layout == "stripped lines":
        want, actual = _strip_text(want), _strip_text(actual)
    elif rule.layout != "exact":
        want, actual = want.rstrip(), actual.rstrip()
    if want == actual:
        return None
    if not actual:
        return "no output: expected " + _quote(want.lstrip().partition(b"\n")[0] or want)
    by_rule = _token_difference if rule.layout == "tokens" else _line_difference
    return by_rule(want, actual, rule)


def _token_difference(want: bytes, got: bytes, rule: _Rule) -> str | None:
    flat_want, flat_got = want.translate(_SPACES_TO_NEWLINES), got.translate(_SPACES_TO_NEWLINES)
    if flat_want == flat_got:
        return None
    start = _shared_lines_end(flat_want, flat_got)

    def split(chunk: bytes) -> list[bytes]:
        return (_fold(chunk) if rule.ignore_case else chunk).split()

    mismatch = _first_mismatch(
        map(split, _chunks(flat_want, start)),
        map(split, _chunks(flat_got, start)),
        lambda wants, gots: first_apart(wants, gots, rule.tolerance),
    )
    if mismatch is None:
        return None
    want_at = _token_offset(flat_want, start, mismatch.position)
    got_at = _token_offset(flat_got, start, mismatch.position)
    want_number, want_line, want_column = _line_at(want, want_at)
    got_number, got_line, got_column = _line_at(got, got_at)
    if mismatch.got is None:
        return f"line {want_number}: output ends early: expected {_quote(want_line[want_column:])} next"
    if mismatch.want is None:
        return f"line {got_number}: extra output {_quote(got_line[got_column:])}"
    if want_number != got_number:  # laid out differently, so whole lines would mislead
        want_line, want_column = want_line[want_column:].split(None, 1)[0], 0
        got_line, got_column = got_line[got_column:].split(None, 1)[0], 0
    return _contrast(got_number, want_line, got_line, want_column, got_column)


def _line_difference(want: bytes, got: bytes, rule: _Rule) -> str | None:
    start = _shared_lines_end(want, got)
    stripped = rule.layout == "stripped lines"
    trim = bytes.strip if stripped else bytes.rstrip
    first_unlike = _first_unlike_numbers if stripped else _first_unlike_line

    def split(chunk: bytes) -> list[bytes]:
        lines = (_fold(chunk) if rule.ignore_case else chunk).split(b"\n")
        return lines if rule.layout == "exact" else list(map(trim, lines))

    mismatch = _first_mismatch(
        map(split, _chunks(want, start)),
        map(split, _chunks(got, start)),
        lambda wants, gots: first_unlike(wants, gots, rule.tolerance),
    )
    if mismatch is None:
        return None
    number = want.count(b"\n", 0, start) + mismatch.position + 1
    want_rest = want[_line_offset(want, start, mismatch.position) :]
    got_rest = got[_line_offset(got, start, mismatch.position) :]
    if not want_rest and not got_rest:
        return f"line {number - 1}: {'missing' if mismatch.got is None else 'extra'} newline at the end"
    want_line, got_line = want_rest.partition(b"\n")[0], got_rest.partition(b"\n")[0]
    if not got_rest:
        return f"line {number}: output ends early: expected {_quote(want_line or want_rest)} next"
    if not want_rest:
        return f"line {number}: extra output {_quote(got_line or got_rest)}"
    if rule.layout != "exact":
        want_line, got_line = trim(want_line), trim(got_line)
    return _contrast(number, want_line, got_line, 0, 0)


def _first_unlike_line(wants: list[bytes], gots: list[bytes], tolerance: Tolerance | None) -> int | None:
    if tolerance is not None and _lines_are_close(b"\n".join(wants), b"\n".join(gots), tolerance):
        return None
    for index, (want, got) in enumerate(zip(wants, gots, strict=True)):
        if want != got and (tolerance is None or not _lines_are_close(want, got, tolerance)):
            return index
    return None


def _first_unlike_numbers(wants: list[bytes], gots: list[bytes], tolerance: Tolerance | None) -> int | None:
    """Lines may differ only if both hold nothing but numbers, of the same values."""
    for index, (want, got) in enumerate(zip(wants, gots, strict=True)):
        if want != got and not _same_decimals(want, got):
            want_tokens = want.split()
            got_tokens = got.split(None, len(want_tokens))
            comparable = len(want_tokens) == len(got_tokens) and all_numbers(want_tokens)
            if not comparable or first_apart(want_tokens, got_tokens, tolerance) is not None:
                return index
    return None


def _strip_text(data: bytes) -> bytes:
    """Strips the text of white space, Unicode's included."""
    return data.decode(errors="surrogateescape").strip().encode(errors="surrogateescape")


def _same_decimals(want: bytes, got: bytes) -> bool:
    """As LiveCodeBench reads a line: a number is whatever Decimal takes, such as 1_000 or inf."""
    from decimal import Decimal

    want_text, got_text = (line.decode(errors="surrogateescape").strip() for line in (want, got))
    if want_text == got_text:
        return True
    wants = want_text.split()
    gots = got_text.split(None, len(wants))
    try:
        return len(wants) == len(gots) and all(map(eq, map(Decimal, wants), map(Decimal, gots)))
    except (ArithmeticError, ValueError):
        return False


def _lines_are_close(want: bytes, got: bytes, tolerance: Tolerance) -> bool:
    """Whether the lines have the same spacing, and numbers within the tolerance."""

    def pieces(lines: bytes) -> Iterator[list[bytes]]:
        spaced = lines.replace(b"\t", b"\n\t\n").replace(b" ", b"\n \n")
        return (chunk.split(b"\n") for chunk in _chunks(spaced, 0))

    return _first_mismatch(pieces(want), pieces(got), lambda a, b: first_apart(a, b, tolerance)) is None


def _first_mismatch(
    want_batches: Iterator[list[bytes]],
    got_batches: Iterator[list[bytes]],
    first_unlike: Callable[[list[bytes], list[bytes]], int | None],
) -> _Mismatch | None:
    """Walks two streams of units in step. Only batches that are not identical reach `first_unlike`."""
    want_batches, got_batches = filter(None, want_batches), filter(None, got_batches)
    wants: list[bytes] = []
    gots: list[bytes] = []
    done = 0
    while True:
        wants, gots = wants or next(want_batches, []), gots or next(got_batches, [])
        size = min(len(wants), len(gots))
        if size == 0:
            if wants or gots:
                return _Mismatch(done, wants[0] if wants else None, gots[0] if gots else None)
            return None
        want_head, got_head = wants[:size], gots[:size]
        if want_head != got_head and (index := first_unlike(want_head, got_head)) is not None:
            return _Mismatch(done + index, wants[index], gots[index])
        wants, gots = wants[size:], gots[size:]
        done += size


def _chunks(data: bytes, start: int) -> Iterator[bytes]:
    """Pieces of whole lines, without the newline between one piece and the next."""
    while (end := data.find(b"\n", start + _CHUNK)) >= 0:
        yield data[start:end]
        start = end + 1
    yield data[start:]


def _fold(chunk: bytes) -> bytes:
    if chunk.isascii():
        return chunk.lower()
    return chunk.decode(errors="surrogateescape").casefold().encode(errors="surrogateescape")


def _shared_length(first: bytes, second: bytes) -> int:
    length, step, most = 0, _CHUNK, min(len(first), len(second))
    while step:
        end = length + step
        if end <= most and first[length:end] == second[length:end]:
            length = end
        else:
            step //= 2
    return length


def _shared_lines_end(first: bytes, second: bytes) -> int:
    return first.rfind(b"\n", 0, _shared_length(first, second)) + 1


def _token_offset(flat: bytes, start: int, position: int) -> int:
    for chunk in _chunks(flat, start):
        parts = chunk.split(None, position)
        if len(parts) > position:
            return start + len(chunk) - len(parts[position])
        position -= len(parts)
        start += len(chunk) + 1
    return len(flat)


def _line_offset(data: bytes, start: int, position: int) -> int:
    for chunk in _chunks(data, start):
        lines = chunk.count(b"\n") + 1
        if lines > position:
            return start + len(chunk) - len(chunk.split(b"\n", position)[-1])
        position -= lines
        start += len(chunk) + 1
    return len(data)


def _line_at(data: bytes, offset: int) -> tuple[int, bytes, int]:
    """The number and text of the line that holds `offset`, and the column within it."""
    start, end = data.rfind(b"\n", 0, offset) + 1, data.find(b"\n", offset)
    line = data[start:] if end < 0 else data[start:end]
    return data.count(b"\n", 0, start) + 1, line.rstrip(), offset - start


def _contrast(number: int, want: bytes, got: bytes, want_column: int, got_column: int) -> str:
    shared = _shared_length(want[want_column:], got[got_column:])
    want_text, got_text = _quote(want, want_column + shared), _quote(got, got_column + shared)
    return f"line {number}: expected {want_text}, got {got_text}"


def _quote(line: bytes, column: int = 0) -> str:
    """The part of a line around `column`, escaped so that it is safe on a terminal."""
    for _ in range(3):  # back to the first byte of a character
        if 0 < column < len(line) and line[column] & 0xC0 == 0x80:
            column -= 1
    reach = 4 * (_SHOWN + 2)
    before = line[max(0, column - reach) : column].decode(errors="surrogateescape")
    after = line[column : column + reach].decode(errors="surrogateescape")
    if len(before) + len(after) > _SHOWN:
        lead = max(_SHOWN // 3, _SHOWN - len(after))
        room = _SHOWN - min(lead, len(before))
        before = before if len(before) <= lead else "..." + before[-lead:]
        after = after if len(after) <= room else after[:room] + "..."
    # repr writes an undecodable byte as \udcNN; an escaped backslash must not be taken for one.
    return re.sub(r"\\\\|\\udc", lambda found: r"\x" if len(found[0]) > 2 else found[0], repr(before + after))

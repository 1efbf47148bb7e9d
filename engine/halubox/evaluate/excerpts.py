"""Cuts long texts around the line that matters, and finds that line in a program's output."""

import re
from itertools import takewhile
from operator import eq

from halubox.grading.compare import difference
from halubox.model.jobs import Compare

_LINE = re.compile(r"line (\d+): (output ends early|extra output)?")


def around(text: str, line: int | None, most: int) -> tuple[str, int]:
    """At most so many characters that hold the start of the line, and the number of their first line."""
    if len(text) <= most:
        return text, 1
    lines = text.split("\n")
    first = max(1, min(line or 1, len(lines))) - 1
    room = most // 2
    while first and (room := room - len(lines[first - 1]) - 1) > 0:
        first -= 1
    return "\n".join(lines[first:])[:most], first + 1


def around_difference(texts: list[str], lines: list[int | None], most: int) -> list[tuple[str, int]]:
    """Expected and actual, each cut around its line. Two long lines lose the start that they share."""
    numbers = [line or 1 for line in lines]
    rests = [text.split("\n", number - 1)[-1] for text, number in zip(texts, numbers, strict=True)]
    shared = sum(takewhile(bool, map(eq, *(rest.partition("\n")[0] for rest in rests))))
    if shared > most // 3 and max(map(len, texts)) > most:
        start = shared - most // 3
        return [(f"…{rest[start:]}"[:most], number) for rest, number in zip(rests, numbers, strict=True)]
    return [around(text, line, most) for text, line in zip(texts, lines, strict=True)]


def rejected_lines(expected: str, actual: str, message: str, compare: Compare) -> list[int | None]:
    """The lines of the expected and the actual output at which the rule gave this message."""
    found = _LINE.match(message)
    if not found:
        return [1 if message.startswith("no output") else None, None]
    lines: list[int | None] = [int(found[1])] * 2
    if found[2]:
        lines[0 if found[2] == "extra output" else 1] = None
    else:
        # The message counts in the actual output, and a rule may let the two be laid out differently.
        mirrored = _LINE.match(difference(actual, expected.encode(errors="replace"), compare) or "")
        lines[0] = int(mirrored[1]) if mirrored and not mirrored[2] else lines[0]
    if compare.rule != "livecodebench":
        return lines
    # This rule counts from the first line that is not blank.
    blank = (text.count("\n", 0, len(text) - len(text.lstrip())) for text in (expected, actual))
    return [line and line + skipped for line, skipped in zip(lines, blank, strict=True)]

"""Joins a solution and its test code into one compilation unit, with every line in its place."""

import re

from msgspec import Struct

from halubox.runner import Program

_GAP = r"(?:\s|//[^\n]*|/\*.*?\*/)*+"
_HEADER = re.compile(rf"{_GAP}((package|import)\s[\w\s.$*]*;)", re.DOTALL)


class Unit(Struct, frozen=True):
    text: str
    moved: list[tuple[range, int]] = []
    """Where each of the test code's imports now stands, as javac counts, and the line that it came from."""

    def line(self, position: int, reported: int) -> int:
        return next((line for span, line in self.moved if position in span), reported)


def join(program: Program) -> Unit:
    """Imports that open the test code move up, since Java allows none after a class."""
    if program.test_code is None:
        return Unit(program.source)
    # javac would count a lone CR as a line, and so take the solution's last lines for test code.
    source = program.source.replace("\r", "\\u000a")
    test = program.test_code
    first = _HEADER.match(source)
    split = first.end() if first and first[2] == "package" else 0
    head, rest, moved, at = [source[:split]], [source[split:], "\n"], [], 0
    position = _java_length(head[0])
    line = program.source_lines + 1
    while match := _HEADER.match(test, at):
        gap, statement = test[at : match.start(1)], match[1]
        line += gap.count("\n")
        if match[2] == "import":
            head.append(" ".join(statement.split()))
            span = range(position, position + _java_length(head[-1]))
            moved.append((span, line))
            position = span.stop
        rest += [gap, "\n" * statement.count("\n")]
        line += statement.count("\n")
        at = match.end()
    return Unit("".join([*head, *rest, test[at:]]), moved)


def _java_length(text: str) -> int:
    return len(text.encode("utf-16-le", errors="replace")) // 2

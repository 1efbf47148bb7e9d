"""Comments that silence a finding: `halubox: ignore`, or `halubox: ignore[rule, ...]`."""

import re

from halubox.check.findings import Finding

_MARK = re.compile(r"(?:#|//|/\*)\s*halubox:\s*ignore(?:\s*\[([^\]\n]*)\]|(?![\w\[-]))")


def _names_of(finding: Finding) -> set[str | None]:
    """Any of these selects it."""
    return {finding.rule, finding.subcategory, "security" if finding.security else None} - {None}


def is_silenced(finding: Finding, lines: list[str], ignored: frozenset[str]) -> bool:
    """By a name in `ignored`, or a comment that ends the finding's line or stands alone on the line above.

    A failed run cannot be silenced. Nor can a syntax error, which leaves the rest of the file unchecked.
    """
    line = finding.line or 0
    if finding.layer != "static" or finding.rule == "syntax":
        return False
    if _names_of(finding) & ignored:
        return True
    if not 0 < line <= len(lines):
        return False
    marks = [_MARK.search(lines[line - 1])]
    if line > 1:
        marks.append(_MARK.match(lines[line - 2].strip()))
    return any(
        mark[1] is None or not _names_of(finding).isdisjoint(name.strip() for name in mark[1].split(","))
        for mark in marks
        if mark
    )

"""What the runners share to find what differed: editing test code, and reading the second run's answer."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from halubox.runner import Attempt, Difference, Fault


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def edited(text: str, edits: Sequence[Edit]) -> str:
    """The spans do not overlap. Insertions at one place keep their order."""
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [text[position : edit.start], edit.text]
        position = edit.end
    return "".join(pieces) + text[position:]


def reported_difference(again: Attempt, fault: Fault | None, first_fault: Fault | None) -> Difference | None:
    """That of the second run, if it failed where the first did. A random test may fail elsewhere."""
    if fault is None or first_fault is None or _place(fault) != _place(first_fault):
        return None
    for event in again.events:
        if event.get("kind") == "difference":
            try:
                return msgspec.convert(event, Difference)
            except msgspec.ValidationError:
                continue
    return None


def _place(fault: Fault) -> tuple[object, ...]:
    return fault.name, fault.file, fault.line, fault.test_line

"""The cautious reading of stdin: a seed keeps its shape, and only numbers that count nothing change."""

import re
from collections.abc import Sequence

from halubox.fuzz.domains.base import Choice, Domain, Either, Fields
from halubox.fuzz.domains.records import Record
from halubox.fuzz.space import Form

_NUMBER = re.compile(r"(?<!\S)(?:0|-?[1-9][0-9]{0,17})(?!\S)")
_HOLE = "\0"


class Template(Form):
    """The fields are the text with holes, and then the numbers that fill them."""

    def read(self, given: str) -> Fields:
        lines, numbers = given.split("\n"), list[int]()
        widths = [len(line.split()) for line in lines] + [0]
        for at, line in enumerate(lines):
            # A short line that stands alone or begins a run may hold counts, and a first word may be one.
            if at and (widths[at] > 4 or widths[at - 1] == widths[at] == (widths[at + 1] or widths[at])):
                first, gap, rest = line.partition(" ")
                numbers += map(int, _NUMBER.findall(rest))
                lines[at] = first + gap + _NUMBER.sub(_HOLE, rest)
        return Fields(["\n".join(lines), *numbers])

    def write(self, fields: Fields) -> str:
        pieces = fields[0].split(_HOLE)
        return "".join(f"{piece}{number}" for piece, number in zip(pieces, [*fields[1:], ""], strict=False))

    def domain(self, seeds: Sequence[Fields]) -> Domain:
        records = []
        for frame, *numbers in seeds:
            nearby = [Choice(numbers[max(0, n - 8) : n + 8] + [one] * 16) for n, one in enumerate(numbers)]
            records.append(Record([Choice([frame]), *nearby], Fields))
        return Either(records, [1] * len(records))

    def describe(self, values: str) -> str:
        return "each seed's own shape, with some of its numbers exchanged"

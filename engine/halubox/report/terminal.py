"""Several runs side by side, as lines of plain text."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.cells import cell_len

from halubox.report.comparison import TOTAL, Column, pass_columns, rate_basis, rate_columns
from halubox.report.markup import visible
from halubox.report.runs import Run
from halubox.report.wording import percent, span, words

_ABBREVIATIONS = {
    "data_compliance": "DC",
    "structure_access": "SA",
    "identity": "ID",
    "external_source": "ES",
    "physical_constraint": "PC",
    "computational_boundary": "CB",
    "logic_deviation": "LD",
    "logic_breakdown": "LB",
    TOTAL: TOTAL,
}


def one_line(text: str) -> str:
    return visible(text).replace("\n", "\\n").replace("\t", "\\t")


def _aligned(columns: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in columns]
    return [" ".join(map(str.rjust, cells, widths)) for cells in zip(*columns, strict=True)]


def _beside(names: list[str], blocks: list[list[str]]) -> Iterator[str]:
    width = max(map(cell_len, names))
    for name, *cells in zip(names, *blocks, strict=True):
        yield "  ".join([name + " " * (width - cell_len(name)), *cells]).rstrip()


def _rate_block(group: str, columns: list[Column]) -> list[str]:
    lines = _aligned([[_ABBREVIATIONS[c.name], *(percent(v, "") for v, _ in c.cells)] for c in columns])
    width = max(len(lines[0]), len(group))
    return [group.center(width, "-"), *(line.rjust(width) for line in lines)]


def _score(column: Column) -> list[str]:
    cells = (percent(v, "") + (f" ({span(interval)})" if interval else "") for v, interval in column.cells)
    return [column.name, *cells]


def lines(runs: Sequence[Run]) -> Iterator[str]:
    names = ["run", *(one_line(run.name) for run in runs)]
    scores = [
        ["tasks", *(f"{run.summary.tasks:,}" for run in runs)],
        ["samples", *(f"{run.summary.samples:,}" for run in runs)],
        *map(_score, pass_columns(runs)),
    ]
    yield "Scores (%, with 95% intervals)"
    yield from _beside(names, [_aligned([column]) for column in scores])
    rates, untimed = rate_columns(runs), rate_columns(runs, timeouts=False)
    tables = {f"Hallucination rates ({one_line(rate_basis(runs))})": rates}
    if untimed != rates:
        tables["Without time-outs"] = untimed
    for title, columns in tables.items():
        yield from ("", title)
        groups = groupby(columns, lambda column: column.group)
        yield from _beside(["", *names], [_rate_block(group, list(members)) for group, members in groups])
    key = [f"{short} {words(label)}" for label, short in _ABBREVIATIONS.items() if label != TOTAL]
    yield from ("", ", ".join(key[:4]) + ",", ", ".join(key[4:]))

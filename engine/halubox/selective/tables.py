"""Reads rows from CSV, as scripts and spreadsheets save it."""

import csv
import io
import os
from collections.abc import Iterator

from halubox.datasets.testfiles.reader import read_text
from halubox.model.errors import InputError
from halubox.validation.fields import as_number, file_name

_NUMBERS = {
    "passed",
    "total",
    "score",
    "mean_logprob",
    "min_logprob",
    "sum_logprob",
    "agreement",
    "pass_rate",
}
_HEADER_LINES = 20


def is_table(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith((".csv", ".tsv", ".txt"))


def _header(text: str) -> tuple[str, int, list[str]] | None:
    """The delimiter, the line and the columns. A title may stand above the header."""
    for number, line in enumerate(io.StringIO(text[:100_000], newline=None), 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = ["_".join(cell.lower().split()) for cell in cells]
            if len(names) > 1 and _NUMBERS & set(names):
                return delimiter, number, names
        if number == _HEADER_LINES:
            break
    return None


def _value(column: str, cell: str, delimiter: str) -> object:
    """What is not a number stays text, for the row's checks to name."""
    if column not in _NUMBERS:
        return cell or None
    # A comma in a count can only group thousands, and 1,000 must not become 1.
    decimal = delimiter != "," and column not in ("passed", "total")
    number = as_number((cell.replace(",", ".") if decimal else cell).replace("\u2212", "-"), {})
    return cell or None if number is None else number


def read_table(path: str | os.PathLike[str]) -> Iterator[tuple[int, object]]:
    text, name = read_text(path, "table"), file_name(path)
    found = _header(text)
    if found is None:
        raise InputError(f"{name}: there is no header; start the table with a line like score,passed,total")
    delimiter, start, columns = found
    for column in columns:
        if column and columns.count(column) > 1:
            raise InputError(f"{name}:{start}: two columns are called {column[:40]!r}; remove one")
    lines = io.StringIO(text, newline=None).readlines()[start:]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for raw in reader:
            cells, line = [cell.strip() for cell in raw], start + reader.line_num
            if any(cells[len(columns) :]):
                raise InputError(
                    f"{name}:{line}: more cells than columns; quote cells that hold {delimiter!r}"
                )
            if cells and cells[0].lower().rstrip(":") in ("total", "totals", "grand total"):
                raise InputError(
                    f"{name}:{line}: a row of totals would count as a problem; remove or rename it"
                )
            if any(cells):
                cells += [""] * (len(columns) - len(cells))
                pairs = zip(columns, cells, strict=False)
                yield line, {column: _value(column, cell, delimiter) for column, cell in pairs}
    except csv.Error as error:
        raise InputError(f"{name}:{start + reader.line_num}: {error}; save the rows as JSON Lines") from None

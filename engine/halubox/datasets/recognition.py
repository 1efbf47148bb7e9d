"""Tells which format some files are in."""

from itertools import islice

from halubox.datasets.adapter import Dataset
from halubox.datasets.formats import BUILT_IN
from halubox.datasets.model import BadRow
from halubox.datasets.replies import reply_key
from halubox.datasets.rows import read_records
from halubox.model.errors import InputError
from halubox.plugins.loading import plugin_classes
from halubox.validation.fields import show, suggestion

ROWS_TRIED = 100


def _formats() -> dict[str, type[Dataset]]:
    """Plugins come first, since theirs may be a narrower form of a built-in shape."""
    added = plugin_classes("halubox_datasets", Dataset)
    found: dict[str, type[Dataset]] = {}
    for dataset in (*added, *BUILT_IN):
        found.setdefault(dataset.name, dataset)
    return found


def format_names() -> list[str]:
    return sorted(_formats())


def named_format(name: str) -> type[Dataset]:
    formats = _formats()
    wanted = name.strip().lower()
    synonyms = {"multiple": "multipl-e", "codehalu": "codehalueval", "code_contests": "codecontests"}
    found = formats.get(wanted) or formats.get(synonyms.get(wanted, ""))
    if found is None:
        raise InputError(f"unknown format {show(name)}; {suggestion(wanted, sorted(formats))}")
    return found


def recognise(files: list[str], *, alone: bool) -> type[Dataset]:
    """`alone` says that these are the samples, and no problems were given."""
    formats = _formats()
    first = bad = None
    for record in islice(read_records(files), ROWS_TRIED):
        if isinstance(record, BadRow):
            bad = bad or record
            continue
        first = first or record
        for dataset in formats.values():
            if dataset.recognises(record.row):
                return dataset
    if first is None:
        raise InputError(f"{bad.file}:{bad.line}: {bad.message}" if bad else f"{files[0]} has no rows")
    if reply_key(first.row):
        remedy = "name the benchmark's file with --problems" if alone else "is it the samples file?"
        raise InputError(f"{first.file} has code, but no tests in a known format; {remedy}")
    keys = ", ".join(map(show, islice(first.row, 12))) or "none"
    raise InputError(
        f"{first.file} is in no known format (its keys: {keys}); the formats are {', '.join(sorted(formats))}"
    )

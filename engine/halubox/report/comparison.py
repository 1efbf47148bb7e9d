"""Several runs side by side: the columns of the CodeHalu paper's table, and a page of them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from halubox.evaluate.records import Interval, Rate
from halubox.model.taxonomy import CATEGORIES
from halubox.report.markup import Markup, headings, notice, row, section, table, tag
from halubox.report.runs import Run, settings_side_by_side, warnings
from halubox.report.single import by_label
from halubox.report.wording import percent, span, words

TOTAL = "all"


class Column(NamedTuple):
    group: str
    name: str
    cells: list[tuple[float | None, Interval | None]]
    """A value and its interval for each run."""


def pass_columns(runs: Sequence[Run]) -> list[Column]:
    summaries = [run.summary for run in runs]
    return [
        Column("", f"pass@{k}", [(one.pass_at_k.get(k), one.pass_at_k_interval.get(k)) for one in summaries])
        for k in sorted({k for one in summaries for k in one.pass_at_k}, key=lambda k: (len(k), k))
    ]


def rate_columns(runs: Sequence[Run], timeouts: bool = True) -> list[Column]:
    def column(group: str, name: str, rates: list[Rate]) -> Column:
        return Column(group, name, [(rate.rate, rate.interval) for rate in rates])

    each = [run.summary.rates if timeouts else run.summary.rates_without_timeouts for run in runs]
    columns = []
    for category, labels in groupby(CATEGORIES, CATEGORIES.__getitem__):
        columns += [column(category, label, [one.subcategories[label] for one in each]) for label in labels]
        columns.append(column(category, TOTAL, [one.categories[category] for one in each]))
    return [*columns, column("overall", TOTAL, [one.overall for one in each])]


def rate_basis(runs: Sequence[Run]) -> str:
    by_subset = [run.name for run in runs if run.summary.rates_by_subset]
    if len(by_subset) == len(runs):
        return "% of each label's own CodeHaluEval subset"
    return "% of judged samples" + (f", but by subset in {', '.join(by_subset)}" if by_subset else "")


def _table(title: str, runs: Sequence[Run], columns: Sequence[Column]) -> Markup:
    head = headings("Run", *(words(column.name) for column in columns), numbers_from=1)
    if columns and columns[0].group:
        groups = (
            tag("th", group, colspan=len(list(members)), scope="col", class_=group)
            for group, members in groupby(columns, lambda column: column.group)
        )
        head.insert(0, tag("tr", tag("td"), *groups))

    def cell(column: Column, index: int) -> Markup:
        value, interval = column.cells[index]
        style = "number total" if column.name == TOTAL else "number"
        return tag("td", percent(value, ""), tag("small", span(interval)), class_=style)

    rows = (row(run.name, *(cell(column, index) for column in columns)) for index, run in enumerate(runs))
    return table(title, head, rows, "paper")


def sections(runs: Sequence[Run]) -> Iterator[str]:
    compared = settings_side_by_side(runs)
    yield notice(warnings(runs, compared))
    yield section(
        "rates",
        "Hallucination rates",
        f"{rate_basis(runs)}, with 95% intervals. Lower is better.",
        _table("Rates", runs, rate_columns(runs)),
        tag("h3", "Without time-outs"),
        _table("Rates without time-outs", runs, rate_columns(runs, timeouts=False)),
    )
    lead = "%, with 95% intervals. Higher is better."
    yield section("scores", "pass@k", lead, _table("pass@k table", runs, pass_columns(runs)))
    yield by_label("run", "Labels by run", {run.name: run.summary for run in runs})
    rows = (
        row(f"{name} (differs)", *(tag("td", value) for value in values), class_="differs")
        if len(set(values)) > 1
        else row(name, tag("td", values[0], colspan=len(runs)))
        for name, values in compared.items()
    )
    head = headings("Setting", *(run.name for run in runs))
    lead = "A single value holds for every run."
    yield section("setup", "What made the figures", lead, table("Setup", head, rows, "text"))

"""Packs a run's failures for the page's script, within a fixed budget of text."""

import base64
import operator
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from pathlib import Path

import msgspec

from halubox.evaluate.records import Failure, Row, read_results
from halubox.report.markup import Markup, section, tag
from halubox.report.wording import counted, words

MOST_FAILURES = 50_000
MOST_CHARACTERS = 40_000_000
_BLOCK_ROWS = 200
_SHORT_TEXT = 300
_FACETS = ("language", "verdict", "label", "symptom", "subset")


def _failed(folder: Path) -> Iterator[Row]:
    rows = (row for row in read_results(folder) if row.verdict not in ("passed", "sandbox_error"))
    return islice(rows, MOST_FAILURES)


def _fair_share(sizes: Sequence[int], budget: int) -> int:
    """The largest cap under which the sizes fit the budget: only the longest are cut."""
    for index, size in enumerate(sorted(sizes)):
        share = budget // (len(sizes) - index)
        if size > share:
            return share
        budget -= size
    return max(sizes, default=0)


def _texts(row: Row) -> dict[str, str]:
    texts = {"message": row.error.message if row.error else None}
    if failure := row.failure:
        build = row.compile.output if row.compile and row.verdict == "compile_error" else None
        texts |= {
            "source": failure.source,
            "given": failure.input if failure.code is None else failure.code,
            "expected": failure.expected,
            "actual": failure.actual,
            "diagnostics": build or failure.stderr,
        }
    return {name: text for name, text in texts.items() if text is not None}


def _around_line(source: str, index: int, most: int) -> tuple[str, int]:
    """A part of the source that holds the line with this index, and how many lines precede it."""
    place = sum(len(line) + 1 for line in source.split("\n")[: max(0, index)])
    earliest = max(0, min(place - most // 2, len(source) - most))
    start = source.find("\n", earliest - 1) + 1 if earliest else 0
    return source[start : start + most], source.count("\n", 0, start)


def _fit(texts: dict[str, str], line_index: int, allowance: int) -> tuple[dict[str, str], int]:
    """The texts, cut so as to keep the marked line and the first difference; and the lines skipped."""
    most = _fair_share([len(text) for text in texts.values()], allowance)
    fitted = {name: text if len(text) <= most else text[:most] + "…" for name, text in texts.items()}
    skipped = 0
    if len(texts.get("source", "")) > most:
        fitted["source"], skipped = _around_line(texts["source"], line_index, most)
    if "expected" in texts and "actual" in texts:
        pair = [texts["expected"], texts["actual"]]
        start = sum(takewhile(bool, map(operator.eq, *pair))) - most // 2
        if start > 0 and max(map(len, pair)) > most:
            fitted["expected"], fitted["actual"] = (f"…{text[start : start + most]}" for text in pair)
    return fitted, skipped


def _facts(row: Row, failure: Failure, cut_here: bool) -> str:
    facts = [f"{row.passed} of {counted(row.total, 'test')} passed"]
    if failure.test is not None:
        facts.append(f"first failing test: {failure.test[:_SHORT_TEXT]}")
    if row.hallucination:
        facts.append(f"{row.hallucination.category} hallucination (basis: {row.hallucination.basis})")
    if row.symptom:
        facts.append(f"symptom: {words(row.symptom)}")
    if failure.cut:
        facts.append(f"shortened: {', '.join(failure.cut)}")
    if cut_here:
        facts.append("cut to fit this page; results.jsonl has more")
    return " · ".join(facts)


def _entry(row: Row, allowance: int) -> dict[str, object]:
    failure, texts = row.failure or Failure(source=""), _texts(row)
    line = row.error.line if row.error else None
    fitted, skipped = _fit(texts, (line or 0) - failure.first_line, allowance)
    return {
        "task": str(row.task_id)[:_SHORT_TEXT],
        "sample": row.sample,
        "language": row.language or "",
        "verdict": row.verdict,
        "label": row.hallucination.subcategory if row.hallucination else "unclassified",
        "symptom": row.symptom,
        "subset": row.subset,
        "invented": row.invented.name[:_SHORT_TEXT] if row.invented else None,
        "error": row.error.name[:_SHORT_TEXT] if row.error else None,
        "line": line,
        "first_line": failure.first_line + skipped,
        "given_title": "Input" if failure.code is None else "Test code",
        "facts": _facts(row, failure, fitted != texts),
        **fitted,
    }


def data_blocks(folder: Path) -> Iterator[Markup]:
    """Compressed JSON in Base64, an alphabet in which no text can end a script element."""
    sizes = [sum(map(len, _texts(row).values())) for row in _failed(folder)]
    allowance = _fair_share(sizes, MOST_CHARACTERS)
    entries = (_entry(row, allowance) for row in _failed(folder))
    while block := list(islice(entries, _BLOCK_ROWS)):
        packed = base64.b64encode(zlib.compress(msgspec.json.encode(block))).decode()
        yield tag("script", Markup(packed), type="application/octet-stream", class_="failures")


def _button(text: str) -> Markup:
    return tag("button", text, id=text.lower(), type="button")


def failure_list(count: int) -> Markup:
    """The controls and the empty list, which the script fills."""
    if not count:
        return section("failures", "Failures", "No judged sample failed.")
    lead = "Open a row for its source, its test, and the expected output beside the actual."
    if count > MOST_FAILURES:
        lead += f" These are the first {MOST_FAILURES:,} of {count:,}; results.jsonl has them all."
    search = Markup('<input id="search" type="search" placeholder="Task, error, source or output">')
    facets = (
        tag("label", name.capitalize(), tag("select", tag("option", "all", value=""), name=name))
        for name in _FACETS
    )
    return section(
        "failures",
        "Failures",
        lead,
        tag("noscript", tag("p", "This list needs JavaScript. The same rows are in results.jsonl.")),
        tag(
            "div",
            tag("label", "Search", search),
            *facets,
            _button("Clear"),
            id="filters",
            class_="filters",
            role="search",
        ),
        tag(
            "div",
            tag("span", id="status", role="status"),
            _button("Previous"),
            tag("label", "Page ", Markup('<input id="page" type="number" min="1">')),
            tag("span", id="pages"),
            _button("Next"),
            class_="pager",
        ),
        tag("div", id="list", aria_busy="true"),
    )

"""How figures and identifiers read, on the page and in the terminal."""

from halubox.evaluate.records import Interval

ABSENT = "–"


def words(identifier: str) -> str:
    return identifier.replace("_", " ").replace("api ", "API ")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(rate: float | None, unit: str = "%") -> str:
    return ABSENT if rate is None else f"{100 * rate:.2f}{unit}"


def span(interval: Interval | None) -> str:
    return f"{100 * interval[0]:.1f}–{100 * interval[1]:.1f}" if interval else ""


def points(difference: float) -> str:
    return f"{100 * difference:+.2f}"


def signed_span(interval: Interval) -> str:
    return f"{100 * interval[0]:+.1f} to {100 * interval[1]:+.1f}"

"""Bars as inline SVG, which needs neither a script nor a style attribute."""

from collections.abc import Iterable, Mapping

from halubox.report.markup import Markup, tag
from halubox.report.wording import percent, words


def swatch(label: str) -> Markup:
    return tag("span", class_=f"swatch {label}")


def legend(labels: Iterable[str]) -> Markup:
    return tag("ul", *(tag("li", swatch(label), words(label)) for label in labels), class_="legend")


def bar(value: float, full: float, label: str | None = None) -> Markup:
    """A cell that only repeats a figure beside it, so screen readers skip the drawing."""
    filled = tag("rect", width=percent(value / full if full else 0), height="100%", class_=label)
    return tag("td", tag("svg", filled, class_="bar", aria_hidden="true"), class_="wide")


def stacked_bar(shares: Mapping[str, float], full: float) -> Markup:
    """A cell with a segment for each label, on a scale from nothing to `full`."""
    segments, captions, start = [], [], 0.0
    for label, share in shares.items():
        if share:
            captions.append(f"{words(label)} {percent(share)}")
            place = {"x": percent(start / full), "width": percent(share / full), "height": "100%"}
            segments.append(tag("rect", tag("title", captions[-1]), class_=label, **place))
            start += share
    drawing = tag("svg", *segments, class_="bar", role="img", aria_label=", ".join(captions) or "none")
    return tag("td", drawing, class_="widest")

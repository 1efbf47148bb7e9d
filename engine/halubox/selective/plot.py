"""Risk against efficiency, as one self-contained SVG."""

import math
from collections.abc import Iterator, Sequence

from halubox.selective.advice import percent
from halubox.selective.records import Calibration
from halubox.selective.scores import MEANINGS
from halubox.selective.search import Search

_WIDTH, _HEIGHT = 760, 480
_LEFT, _RIGHT, _TOP, _BOTTOM = 72, 730, 104, 420
_POINTS, _FEW_POINTS = 200, 25
_OBSERVED, _BOUND, _INK, _MUTED, _GRID = "#0072b2", "#d55e00", "#1a1a1a", "#595959", "#e4e4e4"
_DASHED = f'stroke="{_INK}" stroke-dasharray="6 4"'

_Point = tuple[float, float]


def _text(x: float, y: float, words: str, style: str = "") -> str:
    """Only our own words and numbers are drawn, so nothing needs escaping."""
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{words}</text>'


def _line(points: Sequence[_Point], style: str) -> str:
    return f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}" fill="none" {style}/>'


def _dot(point: _Point, radius: float, style: str) -> str:
    return f'<circle cx="{point[0]:.1f}" cy="{point[1]:.1f}" r="{radius}" {style}/>'


def _stroke(colour: str) -> str:
    return f'stroke="{colour}" stroke-width="2" stroke-linejoin="round"'


def _probed(point: _Point) -> str:
    return _dot(point, 3.5, f'fill="#fff" {_stroke(_BOUND)}')


def _chosen(point: _Point) -> str:
    return _dot(point, 6, f'fill="{_INK}" stroke="#fff" stroke-width="1.5"')


def _headline(calibration: Calibration) -> str:
    if calibration.bound is None or calibration.efficiency is None:
        target = percent(calibration.epsilon_s)
        return f"Infeasible: no threshold tried bounds the risk by {target} at α = {calibration.alpha:g}"
    return (
        f"Threshold {calibration.threshold:.4g} answers {calibration.efficiency:.0%} of problems,"
        f" with risk at most {percent(calibration.bound)} at α = {calibration.alpha:g}"
    )


def _legend(calibration: Calibration) -> Iterator[str]:
    y, target = 80, f"target {percent(calibration.epsilon_s)}"
    lines = [(0, "observed", _stroke(_OBSERVED)), (115, "bound", _stroke(_BOUND)), (210, target, _DASHED)]
    for x, words, style in lines:
        yield _line([(_LEFT + x, y), (_LEFT + x + 22, y)], style) + _text(_LEFT + x + 28, y + 4, words)
    yield _probed((_LEFT + 355, y)) + _text(_LEFT + 366, y + 4, "threshold tried")
    if calibration.feasible:
        yield _chosen((_LEFT + 495, y)) + _text(_LEFT + 508, y + 4, "chosen")


def _axes(top: int) -> Iterator[str]:
    """`top` is the highest risk shown, in percent."""
    for risk in range(0, top + 1, 10 if top > 30 else 5):
        y = _BOTTOM - (_BOTTOM - _TOP) * risk / top
        yield _line([(_LEFT, y), (_RIGHT, y)], f'stroke="{_GRID if risk else _MUTED}"')
        yield _text(_LEFT - 8, y + 4, f"{risk}%", 'text-anchor="end"')
    middle = 'text-anchor="middle"'
    for share in range(0, 101, 20):
        yield _text(_LEFT + (_RIGHT - _LEFT) * share / 100, _BOTTOM + 20, f"{share}%", middle)
    yield _text((_LEFT + _RIGHT) / 2, _BOTTOM + 44, "efficiency: problems answered", middle)
    yield _text(-(_TOP + _BOTTOM) / 2, 20, "risk: answers not entailed", f'{middle} transform="rotate(-90)"')


def risk_plot(calibration: Calibration, search: Search) -> str:
    thresholds = {*search.spread(_POINTS), *(probe.threshold for probe in search.probes)}
    curve = [search.probe(threshold) for threshold in sorted(thresholds)]
    top = 10 * math.ceil(10 * max(calibration.epsilon_s, *(probe.bound for probe in curve)))

    def at(selected: int, risk: float) -> _Point:
        across, up = selected / calibration.problems, 100 * risk / top
        return _LEFT + (_RIGHT - _LEFT) * across, _BOTTOM - (_BOTTOM - _TOP) * up

    observed = [at(probe.selected, probe.not_entailed / probe.selected) for probe in curve]
    headline = _headline(calibration)
    details = (
        f"{calibration.problems:,} problems, δ = {calibration.delta:g}, {calibration.method};"
        f" score: {MEANINGS[calibration.score]}"
    )
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" width="{_WIDTH}"'
        f' height="{_HEIGHT}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="{_MUTED}">',
        f'<title>{headline}</title><rect width="100%" height="100%" fill="#fff"/>',
        _text(20, 30, headline, f'font-size="15" font-weight="600" fill="{_INK}"'),
        _text(20, 52, details),
        *_legend(calibration),
        *_axes(top),
        _line([at(0, calibration.epsilon_s), at(calibration.problems, calibration.epsilon_s)], _DASHED),
        _line(observed, _stroke(_OBSERVED)),
        _line([at(probe.selected, probe.bound) for probe in curve], _stroke(_BOUND)),
        *(_dot(point, 3, f'fill="{_OBSERVED}"') for point in observed if len(curve) <= _FEW_POINTS),
        *(_probed(at(probe.selected, probe.bound)) for probe in search.probes),
    ]
    if chosen := search.chosen:
        point = at(chosen.selected, chosen.bound)
        parts += [
            _line([point, (point[0], _BOTTOM)], f'stroke="{_INK}" stroke-dasharray="1 3"'),
            _chosen(point),
        ]
    return "\n".join([*parts, "</svg>\n"])

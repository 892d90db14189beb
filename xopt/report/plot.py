"""Scatter plots that share a vertical axis, side by side in one SVG."""

from collections.abc import Sequence
from math import ceil, floor, log10
from typing import NamedTuple

from xopt.report.templates import render

_WIDTH, _HEIGHT = 400, 280
"""Of one panel, in pixels."""
_TOUCHING = 14


class Dot(NamedTuple):
    x: float
    y: float
    label: str
    is_dominated: bool
    tooltip: str


class Panel(NamedTuple):
    axis: str
    dots: Sequence[Dot]


def plot(title: str, axis: str, panels: Sequence[Panel], caption: str) -> str:
    """`axis` names the vertical one. The `caption` is set below, in a fixed-width font."""
    ys = _ticks(max(dot.y for it in panels for dot in it.dots))
    drawn = []
    for panel in panels:
        xs = _ticks(max(dot.x for dot in panel.dots))
        dots = [
            it._replace(x=round(it.x / xs[-1] * _WIDTH), y=round((1 - it.y / ys[-1]) * _HEIGHT))
            for it in panel.dots
        ]
        front = sorted(it[:2] for it in dots if not it.is_dominated)
        drawn.append(
            {"axis": panel.axis, "xs": xs, "dots": dots, "front": front, "labels": _labels(dots)}
        )
    lines = caption.splitlines()
    size = {"width": _WIDTH, "height": _HEIGHT}
    return render("plot.svg", title=title, axis=axis, ys=ys, panels=drawn, lines=lines, **size)


def _ticks(most: float) -> list[int]:
    """Return round whole numbers from 0 to just past `most`, so that ratios look as they are."""
    most = max(most * 1.05, 1)
    unit = 10 ** max(floor(log10(most / 6)), 0)
    step = next(unit * it for it in (1, 2, 5, 10) if most <= 6 * unit * it)
    return [step * it for it in range(ceil(most / step) + 1)]


def _labels(dots: Sequence[Dot]) -> list[Dot]:
    """Dots that touch share one label."""
    groups: list[Dot] = []
    for dot in dots:
        near = (abs(it.x - dot.x) < _TOUCHING > abs(it.y - dot.y) for it in groups)
        if (at := next((i for i, is_near in enumerate(near) if is_near), None)) is None:
            groups.append(dot)
        else:
            groups[at] = groups[at]._replace(label=f"{groups[at].label}, {dot.label}")
    return groups

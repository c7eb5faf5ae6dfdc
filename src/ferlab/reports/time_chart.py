"""Scores against training times, with names that keep clear of each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ferlab.reports.blocks import Legend
from ferlab.reports.charts import Chart, Dots, Label, Line, Ticks, colour, text_width

Box = tuple[float, float, float, float]  # left, top, right, bottom

_SIZE = (760, 400)
_TICKS = {"s": (1, (0.01, 0.1, 0.3, 1, 3, 10, 30)), "min": (60, (1, 3, 10, 30)), "h": (3600, (1, 3, 10, 30, 100, 300))}
_FINE_TICKS = {"s": (1, (1, 2, 5, 10, 20, 30)), "min": (60, (1, 2, 5, 10, 20, 30)), "h": (3600, (1, 2, 5, 10, 20, 50))}
_RADIUS, _TEXT_HEIGHT = 5, 13  # pixels


@dataclass(frozen=True)
class Point:
    name: str
    kind: str  # gives the colour
    x: float  # log10 of seconds
    score: float
    with_views: float | None


def time_chart(points: Sequence[Point], named: Sequence[Point], *, title: str, y_format: str, note: str = "") -> Chart:
    colours = {name: colour(at) for at, name in enumerate(dict.fromkeys(point.kind for point in points))}
    views = [(point, point.with_views) for point in named if point.with_views is not None]
    chart = Chart(
        title=title,
        name="time",
        lines=[Line(np.array([(p.x, p.score), (p.x, top)]), colours[p.kind], dashed=True) for p, top in views],
        dots=[
            Dots(np.reshape([(p.x, top) for p, top in views], (-1, 2)), [colours[p.kind] for p, _ in views], 2.6),
            Dots(np.array([(p.x, p.score) for p in points]), [colours[p.kind] for p in points], _RADIUS, True),
        ],
        legend=Legend(colours),
        note=f"{'Small dots are with test-time views.' * bool(views)} {note}".strip(),
        x_label="training time (logarithmic)",
        x_ticks=_ticks([point.x for point in points]),
        y_format=y_format,
        size=_SIZE,
    )
    return replace(chart, labels=_labels(chart, named))


def _ticks(places: Sequence[float]) -> Ticks:
    """From the round time below the fastest run to the one above the slowest."""
    steps = _FINE_TICKS if max(places) - min(places) < 1.5 and min(places) > 0 else _TICKS
    ticks = [
        (math.log10(size * count), f"{count} {unit}") for unit, (size, counts) in steps.items() for count in counts
    ]
    first = max((place for place, _ in ticks if place <= min(places)), default=-math.inf)
    last = min((place for place, _ in ticks if place >= max(places)), default=math.inf)
    return [(place, text) for place, text in ticks if first <= place <= last]


def _labels(chart: Chart, points: Sequence[Point]) -> list[Label]:
    """Each name takes the nearest place within the chart that covers no dot and no other name."""
    frame, labels = chart.frame(), []
    spots = [spot for dots in chart.dots for spot in frame.place(dots.points)]
    taken: list[Box] = [(x - _RADIUS, y - _RADIUS, x + _RADIUS, y + _RADIUS) for x, y in spots]
    (left, bottom), right = frame.corner, chart.size[0]
    for point in sorted(points, key=lambda point: -point.score):
        (x, y), half = frame.place((point.x, point.score)), text_width(point.name) / 2
        options: list[tuple[bool, int, int, Box, int, int]] = []
        for rise in sorted(range(-120, 121, 7), key=abs):
            for side in (1, -1, 0)[: 2 + (abs(rise) > _TEXT_HEIGHT)]:
                middle = x + side * (half + _RADIUS + 2), y + rise
                box = middle[0] - half, middle[1] - _TEXT_HEIGHT / 2, middle[0] + half, middle[1] + _TEXT_HEIGHT / 2
                outside = box[0] < left or box[2] > right or box[1] < 0 or box[3] > bottom
                options.append((outside, sum(_overlap(box, other) for other in taken), len(options), box, side, rise))
        *_, box, side, rise = min(options)
        taken.append(box)
        end = side * (_RADIUS + 6), rise - (0 if side else math.copysign(_TEXT_HEIGHT / 2, rise))
        shift = side * (half + _RADIUS + 2), rise
        labels.append(Label((point.x, point.score), point.name, shift, end if abs(rise) > _TEXT_HEIGHT else None))
    return labels


def _overlap(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]

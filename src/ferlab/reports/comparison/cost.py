"""A study's scores against its training times."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ferlab.reports.blocks import Legend
from ferlab.reports.charts import Chart, Dots, Label, Line, Ticks, colour, short, text_width
from ferlab.reports.comparison.findings import Findings
from ferlab.reports.comparison.studies import DEVICE
from ferlab.reports.metrics import ACCURACY, SPLITS

Box = tuple[float, float, float, float]  # left, top, right, bottom

_LEAST_RATIO = 1.5  # of the slowest to the fastest; less is a busy machine's noise
_MOST_LABELS = 20
_SIZE = (760, 400)
_TICKS = {"s": (1, (0.01, 0.1, 0.3, 1, 3, 10, 30)), "min": (60, (1, 3, 10, 30)), "h": (3600, (1, 3, 10, 30, 100, 300))}
_FINE_TICKS = {"s": (1, (1, 2, 5, 10, 20, 30)), "min": (60, (1, 2, 5, 10, 20, 30)), "h": (3600, (1, 2, 5, 10, 20, 50))}
_RADIUS, _TEXT_HEIGHT = 5, 13  # pixels


@dataclass(frozen=True)
class _Point:
    name: str
    hardware: str
    x: float  # log10 of seconds
    score: float
    with_views: float | None


def cost_charts(findings: Findings) -> list[Chart]:
    """Nothing, unless the runs differ in time."""
    if not findings.comparisons:
        return []
    split, metric = next(iter(findings.comparisons)), findings.metric  # the one that every candidate has
    points = list(_points(findings, split))
    if len(points) < 2 or np.ptp([point.x for point in points]) < math.log10(_LEAST_RATIO):
        return []
    colours = {name: colour(at) for at, name in enumerate(dict.fromkeys(point.hardware for point in points))}
    named = points if len(points) <= _MOST_LABELS else _front(findings, points)
    views = [(point, point.with_views) for point in named if point.with_views is not None]
    notes = ["Small dots are with test-time views."] * bool(views)
    notes += ["Named: those that no faster run matches."] * (named is not points)
    chart = Chart(
        title=f"{SPLITS[split].capitalize()} {metric.title} against training time",
        name="time",
        lines=[
            Line(np.array([(point.x, point.score), (point.x, top)]), colours[point.hardware], dashed=True)
            for point, top in views
        ],
        dots=[
            Dots(np.reshape([(p.x, top) for p, top in views], (-1, 2)), [colours[p.hardware] for p, _ in views], 2.6),
            Dots(np.array([(p.x, p.score) for p in points]), [colours[p.hardware] for p in points], _RADIUS, True),
        ],
        legend=Legend(colours),
        note=" ".join(notes),
        x_label="training time (logarithmic)",
        x_ticks=_ticks([point.x for point in points]),
        y_format=metric.tick_format,
        size=_SIZE,
    )
    return [replace(chart, labels=_labels(chart, named))]


def _points(findings: Findings, split: str) -> Iterator[_Point]:
    for candidate in findings.study.candidates:
        if (score := findings.score(candidate, split)) is not None:
            views = candidate.figure(f"{split}/accuracy_tta") if findings.metric == ACCURACY else None
            name = candidate.name.replace(f" {DEVICE}={candidate.values.get(DEVICE)}", "")  # the colour says that
            for hardware, seconds in candidate.seconds().items():
                if seconds > 0:
                    yield _Point(short(name), hardware, math.log10(seconds), score, views)


def _front(findings: Findings, points: Sequence[_Point]) -> list[_Point]:
    front: list[_Point] = []
    best: dict[str, float] = {}
    for point in sorted(points, key=lambda point: point.x):
        if (merit := findings.metric.merit(point.score)) > best.get(point.hardware, -math.inf):
            best[point.hardware] = merit
            front.append(point)
    return front


def _ticks(places: Sequence[float]) -> Ticks:
    """From the round time below the fastest run to the one above the slowest."""
    steps = _FINE_TICKS if max(places) - min(places) < 1.5 and min(places) > 0 else _TICKS
    ticks = [
        (math.log10(size * count), f"{count} {unit}") for unit, (size, counts) in steps.items() for count in counts
    ]
    first = max((place for place, _ in ticks if place <= min(places)), default=-math.inf)
    last = min((place for place, _ in ticks if place >= max(places)), default=math.inf)
    return [(place, text) for place, text in ticks if first <= place <= last]


def _labels(chart: Chart, points: Sequence[_Point]) -> list[Label]:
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

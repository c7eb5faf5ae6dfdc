"""A study's scores against its training times."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ferlab.reports.charts import Chart, short
from ferlab.reports.comparison.findings import Findings
from ferlab.reports.comparison.studies import DEVICE
from ferlab.reports.metrics import ACCURACY, SPLITS
from ferlab.reports.time_chart import Point, time_chart

_LEAST_RATIO = 1.5  # of the slowest to the fastest; less is a busy machine's noise
_MOST_LABELS = 20


def cost_charts(findings: Findings) -> list[Chart]:
    """Nothing, unless the runs differ in time."""
    if not findings.comparisons:
        return []
    split, metric = next(iter(findings.comparisons)), findings.metric  # the one that every candidate has
    points = list(_points(findings, split))
    if len(points) < 2 or np.ptp([point.x for point in points]) < math.log10(_LEAST_RATIO):
        return []
    named = points if len(points) <= _MOST_LABELS else _front(findings, points)
    title = f"{SPLITS[split].capitalize()} {metric.title} against training time"
    note = "Named: those that no faster run matches." * (named is not points)
    return [time_chart(points, named, title=title, y_format=metric.tick_format, note=note)]


def _points(findings: Findings, split: str) -> Iterator[Point]:
    for candidate in findings.study.candidates:
        if (score := findings.score(candidate, split)) is not None:
            views = candidate.figure(f"{split}/accuracy_tta") if findings.metric == ACCURACY else None
            name = candidate.name.replace(f" {DEVICE}={candidate.values.get(DEVICE)}", "")  # the colour says that
            for hardware, seconds in candidate.seconds().items():
                if seconds > 0:
                    yield Point(short(name), hardware, math.log10(seconds), score, views)


def _front(findings: Findings, points: Sequence[Point]) -> list[Point]:
    front: list[Point] = []
    best: dict[str, float] = {}
    for point in sorted(points, key=lambda point: point.x):
        if (merit := findings.metric.merit(point.score)) > best.get(point.kind, -math.inf):
            best[point.kind] = merit
            front.append(point)
    return front

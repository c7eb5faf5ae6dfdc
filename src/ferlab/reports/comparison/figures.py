"""A study's scores along its axes: a curve for one, a heat map for two, and otherwise a row for each candidate."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ferlab.reports.blocks import Legend
from ferlab.reports.charts import Chart, Dots, Line, colour, short, text_width
from ferlab.reports.comparison.axes import number
from ferlab.reports.comparison.findings import Findings
from ferlab.reports.comparison.heat_map import heat_map
from ferlab.reports.comparison.studies import Candidate
from ferlab.reports.comparison.tables import shortfalls, status
from ferlab.reports.metrics import SPLITS

_COLOURS = {"test": colour(0), "val": colour(1)}
_CURVE_SIZE = (520, 290)
_MOST_ROWS = 40


def axis_charts(findings: Findings) -> list[Chart]:
    design = findings.study.design
    scored = [each for each in findings.study.candidates if not findings.gap(each)]
    if len(findings.study.candidates) < 2 or not scored:
        return []
    cells = math.prod(len({values[axis] for values in design.values}) for axis in design.axes)
    # The points of a random search share no rows or columns, and would leave a heat map all but empty.
    if design.gridded and len(design.axes) == 2 and cells <= len(design.values) ** 2 / 2:
        return [heat_map(findings, split) for split in findings.splits] + _arms(findings)
    if design.gridded and len(design.axes) == 1 and _is_numeric(findings.study.candidates, design.axes[0]):
        return [_curve(findings, findings.study.candidates, design.axes[0])]
    return [_ranking(findings)]


def _is_numeric(candidates: Sequence[Candidate], axis: str) -> bool:
    return all(number(candidate.values[axis]) is not None for candidate in candidates)


def _marks(
    findings: Findings, places: dict[Candidate, float], point: Callable[[float, float, str], tuple[float, float]]
) -> dict[str, Any]:
    """The means, intervals and seeds. `point` turns a candidate's place, a score and its split into x and y."""
    lines, dots = [], []
    for split in findings.splits:
        shade = _COLOURS[split]
        scores = {each: value for each in places if (value := findings.score(each, split)) is not None}
        intervals = findings.comparisons[split].intervals if split in findings.comparisons else {}
        for candidate in (each for each in scores if each in intervals):
            lines.append(
                Line(np.array([point(places[candidate], end, split) for end in intervals[candidate]]), f"{shade}70")
            )
        seeds = {each: found for each in scores if len(found := each.by_seed(findings.key(split))) > 1}
        cloud = [point(places[each], value, split) for each, found in seeds.items() for value in found]
        means = [point(places[each], value, split) for each, value in scores.items()]
        dots += [Dots(np.reshape(cloud, (-1, 2)), [shade] * len(cloud), 2.2)]
        dots += [Dots(np.reshape(means, (-1, 2)), [shade] * len(means), 4.5, outlined=True)]
    notes = ["Bars are 95% intervals."] * bool(lines) + ["Small dots are seeds."] * any(
        len(each.points) for each in dots[::2]
    )
    legend = Legend({SPLITS[split]: _COLOURS[split] for split in findings.splits})
    return {"lines": lines, "dots": dots, "legend": legend, "note": " ".join(notes)}


def _curve(findings: Findings, candidates: Sequence[Candidate], axis: str, fixed: str = "") -> Chart:
    values = np.array([float(candidate.values[axis]) for candidate in candidates])
    # Logarithmic where that spaces the values more evenly, as it does learning rates.
    logarithmic = (
        values.min() > 0 and values.max() >= 8 * values.min() and _crowding(np.log(values)) < _crowding(values)
    )
    places = dict(zip(candidates, (np.log10(values) if logarithmic else values).tolist(), strict=True))
    marks = _marks(findings, places, lambda place, value, _: (place, value))
    for split in findings.splits:
        scores = [findings.score(candidate, split) for candidate in candidates]
        points = np.array([list(places.values()), scores], dtype=float).T
        # A gap in the scores is a gap in the line.
        pieces = [piece[np.isfinite(piece[:, 1])] for piece in np.split(points, np.flatnonzero(np.isnan(points[:, 1])))]
        marks["lines"] += [Line(piece, _COLOURS[split], SPLITS[split]) for piece in pieces if len(piece)]
    marks["note"] = (marks["note"] + shortfalls(findings, candidates)).strip()
    return Chart(
        title=f"{findings.metric.capitalized} against {axis}{fixed}",
        name=axis,
        x_label=axis + " (logarithmic)" * bool(logarithmic),
        x_ticks=_spaced([(place, candidate.values[axis]) for candidate, place in places.items()]),
        y_format=findings.metric.tick_format,
        size=_CURVE_SIZE,
        **marks,
    )


def _crowding(values: Any) -> float:
    return float(np.diff(np.sort(values)).max() / np.ptp(values))


def _spaced(ticks: list[tuple[float, str]]) -> list[tuple[float, str]]:
    """Without the texts that would run into the one before."""
    scale = 0.75 * _CURVE_SIZE[0] / (ticks[-1][0] - ticks[0][0] or 1)
    spaced, taken = [], -math.inf
    for place, text in ticks:
        free = place * scale - text_width(text) / 2 > taken
        taken = place * scale + text_width(text) / 2 + 4 if free else taken
        spaced.append((place, text * free))
    return spaced


def _arms(findings: Findings) -> list[Chart]:
    """The curves of a grid that was run only along a row and a column."""
    charts = []
    for axis, other in (findings.study.design.axes, findings.study.design.axes[::-1]):
        lines: dict[str, list[Candidate]] = {}
        for candidate in findings.study.candidates:
            lines.setdefault(candidate.values[other], []).append(candidate)
        arms = [(value, arm) for value, arm in lines.items() if len(arm) > 1]
        if len(arms) == 1 and _is_numeric(arm := arms[0][1], axis) and any(not findings.gap(each) for each in arm):
            charts.append(_curve(findings, arm, axis, f", at {other}={arms[0][0]}"))
    return charts


def _ranking(findings: Findings) -> Chart:
    candidates, cut = findings.candidates, ""
    if len(candidates) > _MOST_ROWS:
        scores = {each: findings.score(each, findings.chosen_on) for each in candidates}
        merits = {each: findings.metric.merit(value) for each, value in scores.items() if value is not None}
        candidates = sorted(merits, key=lambda each: -merits[each])[:_MOST_ROWS]
        cut = f", for the best {len(candidates)} on {SPLITS[findings.chosen_on]}"
    places = {candidate: -float(at) for at, candidate in enumerate(candidates)}
    lifts = dict(zip(SPLITS, (0.16, -0.16) if len(findings.splits) > 1 else (0, 0), strict=True))
    names = [short(each.name) + f" ({status(findings, each)})" * bool(status(findings, each)) for each in candidates]
    left = max(map(text_width, names)) + 10
    return Chart(
        title=findings.metric.capitalized + cut,
        name="scores",
        x_label=findings.metric.title,
        x_format=findings.metric.tick_format,
        y_ticks=list(zip(places.values(), names, strict=True)),
        size=(round(left) + 420, 30 * len(candidates) + 42),
        margins=(left, 6, 14, 36),
        **_marks(findings, places, lambda place, value, split: (value, place + lifts[split])),
    )

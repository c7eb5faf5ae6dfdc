"""The timelines as an HTML page, with a chart for each tracked face."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ferlab.inference.drawing import colours_of
from ferlab.inference.timeline import Timeline
from ferlab.reports.blocks import Block, Legend, Paragraph, Section
from ferlab.reports.charts import Chart, Dots, Line
from ferlab.reports.page import write_page

_MOST_CHARTS = 50  # of a video


def write_timelines(path: Path, timelines: Sequence[Timeline], model: str) -> None:
    note = f"Probabilities by {model}. They say how a face looks, not what a person feels."
    sections = [Section(timeline.name, _blocks(timeline), note) for timeline in timelines]
    write_page(path, kind="Prediction", title="Emotion timeline", sections=sections)


def _blocks(timeline: Timeline) -> list[Block]:
    if not timeline.tracks:
        return [Paragraph(f"No face was found in {timeline.frames:,} frames.")]
    longest = sorted(timeline.tracks, key=lambda number: -timeline.tracks[number].chosen.sum())[:_MOST_CHARTS]
    blocks: list[Block] = [_chart(timeline, number) for number in sorted(longest)]
    if len(longest) < len(timeline.tracks):
        blocks.append(Paragraph(f"These are the longest {len(longest)} of {len(timeline.tracks):,} tracks."))
    return blocks


def _chart(timeline: Timeline, number: int) -> Chart:
    track, colours = timeline.tracks[number], colours_of(timeline.classes)
    steps, times, probabilities = track.points()
    lines = [
        Line(np.column_stack([times[seen], probabilities[seen, column]]), colour, name)
        for seen in np.split(np.arange(len(steps)), np.flatnonzero(np.diff(steps) > 1) + 1)  # a gap stays a gap
        for column, (name, colour) in enumerate(colours.items())
    ]
    ends = Dots(np.array([[0, 0], [timeline.seconds, 1]]), ["none"] * 2, 0)  # so that all faces share their axes
    return Chart(
        title=f"Face {number}: {track.chosen.sum():,} frames",
        lines=lines,
        dots=[ends],
        legend=Legend(colours),
        x_label="seconds",
        y_label="probability",
        y_format="%",
        size=(1000, 220),
    )

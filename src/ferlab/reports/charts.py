"""Lines and dots, laid out for inline SVG.

The browser sets the text, so names in any script show as typed, and no plotting library has to be imported.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ferlab.reports.blocks import Block, Legend

Points = NDArray[np.floating[Any]]  # (n, 2): x, y; finite

_PALETTE = (
    "#3b6fd4",
    "#ee8a1c",
    "#22a06b",
    "#d6453d",
    "#8e5bd0",
    "#17a8c4",
    "#d85fa8",
    "#8a6042",
    "#98a620",
    "#667085",
)
_GOLDEN_ANGLE = 137.5  # degrees of hue between colours beyond the palette, which keeps neighbours apart
_AXIS_MARGINS = (54, 6, 14, 36)  # left, top, right, bottom
_PADDING = 0.05  # of the data's range, on each side
_MOST_TICKS = (7, 8)  # along x and y


def colour(position: int) -> str:
    if position < len(_PALETTE):
        return _PALETTE[position]
    return f"hsl({position * _GOLDEN_ANGLE % 360:.0f} 62% {(32, 44, 56)[position % 3]}%)"


@dataclass(frozen=True)
class Line:
    points: Points
    colour: str
    name: str = ""  # shown under the pointer
    dashed: bool = False


@dataclass(frozen=True)
class Dots:
    points: Points
    colours: Sequence[str]
    radius: float
    outlined: bool = False
    texts: Sequence[str] = ()  # written in the dots


@dataclass(frozen=True, kw_only=True)
class Chart(Block):
    title: str
    lines: Sequence[Line] = ()
    dots: Sequence[Dots] = ()
    legend: Legend | None = None
    x_label: str = ""
    x_format: str | None = ",g"  # None leaves out the axis
    y_format: str | None = ",g"
    equal_scales: bool = False
    size: tuple[int, int] = (350, 250)

    def frame(self) -> "Frame":
        left, top, right, bottom = _AXIS_MARGINS if self.x_format or self.y_format else (0, 0, 0, 0)
        corner = np.array([left, self.size[1] - bottom])
        extent = np.array([self.size[0] - left - right, self.size[1] - top - bottom])
        marks: list[Line | Dots] = [*self.lines, *self.dots]
        points = np.vstack([mark.points for mark in marks]).astype(float)
        middle, span = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0)
        # A constant, such as a fixed learning rate, still needs a range around it.
        span = np.where(span > 1e-5 * np.abs(middle), span, np.where(middle == 0, 1, np.abs(middle)))
        span *= 1 + 2 * _PADDING
        if self.equal_scales:
            span = (span / extent).max() * extent
        return Frame(middle - span / 2, span, corner, extent)


@dataclass(frozen=True)
class Frame:
    """Maps data to pixels. Every field is an (x, y) pair."""

    low: Points
    span: Points
    corner: Points  # bottom left
    extent: Points

    def place(self, points: Points) -> list[list[float]]:
        return (self.corner + (points - self.low) / self.span * self.extent * (1, -1)).round(1).tolist()

    def ticks(self, axis: int, spec: str | None) -> list[tuple[float, str]]:
        """Round values along an axis, as (pixel, text)."""
        if spec is None:
            return []
        least = self.span[axis] / _MOST_TICKS[axis]
        decade = 10.0 ** math.floor(math.log10(least))
        step = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= least)
        first, last = math.ceil(self.low[axis] / step), math.floor((self.low + self.span)[axis] / step)
        values = step * np.arange(first, last + 1)
        pixels = self.place(np.column_stack([values, values]))
        return [(pixel[axis], _tick_text(value, spec)) for pixel, value in zip(pixels, values, strict=True)]


def _tick_text(value: float, spec: str) -> str:
    return f"{100 * value:g}%" if spec == "%" else format(value, spec)

"""Lines and dots, laid out for inline SVG.

The browser sets the text, so names in any script show as typed, and no plotting library has to be imported.
"""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ferlab.reports.blocks import Block, Legend, Table

Points = NDArray[np.floating[Any]]  # (n, 2): x, y; finite
Ticks = Sequence[tuple[float, str]]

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
_CHARACTER_WIDTH = 6.1  # pixels, on average and with a little to spare, at the size that chart.css sets
_LONGEST_NAME = 64  # characters
_PADDING = 0.05  # of the data's range, on each side
_MOST_TICKS = (7, 8)  # along x and y


def colour(position: int) -> str:
    if position < len(_PALETTE):
        return _PALETTE[position]
    return f"hsl({position * _GOLDEN_ANGLE % 360:.0f} 62% {(32, 44, 56)[position % 3]}%)"


def short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME // 2]}…{name[1 - _LONGEST_NAME // 2 :]}"


def text_width(text: str) -> float:
    return _CHARACTER_WIDTH * sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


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


@dataclass(frozen=True)
class Label:
    point: tuple[float, float]
    text: str
    shift: tuple[float, float]  # of the text's middle from the point, in pixels
    leader: tuple[float, float] | None = None  # where a line from the point ends, for a text that stands far off


@dataclass(frozen=True)
class Tile:
    """A heat map's square, one unit wide."""

    point: tuple[float, float]
    text: str
    depth: float = 0  # 0 to 1
    kind: Literal["scored", "chosen", "broken", "empty"] = "scored"


@dataclass(frozen=True, kw_only=True)
class Chart(Block):
    title: str
    lines: Sequence[Line] = ()
    dots: Sequence[Dots] = ()
    labels: Sequence[Label] = ()
    tiles: Sequence[Tile] = ()
    legend: Legend | None = None
    note: str = ""
    name: str = ""  # for a file of its own
    table: Table | None = None  # what it shows, for an output without pictures
    x_label: str = ""
    y_label: str = ""
    x_ticks: Ticks = ()  # in place of round values, as for names or a logarithmic axis
    y_ticks: Ticks = ()
    x_format: str | None = ",g"  # None leaves out the axis
    y_format: str | None = ",g"
    equal_scales: bool = False
    size: tuple[int, int] = (350, 250)
    margins: tuple[float, float, float, float] = (54, 6, 14, 36)  # left, top, right, bottom

    def frame(self) -> "Frame":
        left, top, right, bottom = self.margins if self.x_format or self.y_format else (0, 0, 0, 0)
        corner = np.array([left, self.size[1] - bottom])
        extent = np.array([self.size[0] - left - right, self.size[1] - top - bottom])
        marks: list[Line | Dots] = [*self.lines, *self.dots]
        corners = [np.add(tile.point, [[-0.5], [0.5]]) for tile in self.tiles]
        points = np.vstack([mark.points for mark in marks] + corners).astype(float)
        for axis, ticks in enumerate((self.x_ticks, self.y_ticks)):  # the range takes in every given tick
            for value, _ in ticks:
                points = np.vstack([points, np.where(np.arange(2) == axis, value, points[0])])
        middle, span = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0)
        # A constant, such as a fixed learning rate, still needs a range around it.
        span = np.where(span > 1e-5 * np.abs(middle), span, np.where(middle == 0, 1, np.abs(middle)))
        span *= 1 if self.tiles else 1 + 2 * _PADDING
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

    def place(self, points: ArrayLike) -> list[Any]:
        return (self.corner + (np.asarray(points) - self.low) / self.span * self.extent * (1, -1)).round(1).tolist()

    def ticks(self, axis: int, spec: str | None, given: Ticks = ()) -> Ticks:
        """The given ticks, or else round values along an axis, as (pixel, text)."""
        if given or spec is None:
            return [(self.place((value, value))[axis], text) for value, text in given]
        least = self.span[axis] / _MOST_TICKS[axis]
        decade = 10.0 ** math.floor(math.log10(least))
        step = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= least)
        first, last = math.ceil(self.low[axis] / step), math.floor((self.low + self.span)[axis] / step)
        values = step * np.arange(first, last + 1)
        pixels = self.place(np.column_stack([values, values]))
        return [(pixel[axis], _tick_text(value, spec)) for pixel, value in zip(pixels, values, strict=True)]


def _tick_text(value: float, spec: str) -> str:
    return f"{100 * value:g}%" if spec == "%" else format(value, spec)

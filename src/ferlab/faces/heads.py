"""Finding every head in a photo, with its tilt, and following one from frame to frame.

The picture is searched upright and turned either way, with a low threshold. Each hit is then looked at closely from
several angles. A real face answers from most of them, which tells it from a pattern and gives its tilt.
"""

import cmath
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import cv2
import numpy as np

from ferlab.faces.cropping import cut_box, square
from ferlab.faces.hog import RAISE, WINDOW, Hit, scan, smallest_face
from ferlab.faces.images import Box, Pixels, resize, to_grey

TURNS = (0, -35, 35)  # degrees. The detector itself copes with about as much again
_TURNED_SHARE = 1 / 16  # of the longer side: the smallest face in a turned search, which covers twice the area
# Scores. Over the first looks a clear face averages 0.4 to 2, and a badge, an engine or a full profile about -0.1.
_FAINT, _WORTH_A_LOOK, _SURE = -0.6, -0.3, 0.1
_FIRST_LOOKS, _LATER_LOOKS = (-24, -12, 0, 12, 24), (-10, 10)  # degrees from the tilt known so far
_FACE, _VIEW = 128, 160  # sides in a close look
_UPRIGHT = 12  # degrees. A smaller tilt is within the estimate's error, and within what training faces have


@dataclass(frozen=True)
class Head:
    centre: complex  # x + iy
    side: float
    tilt: float  # degrees clockwise
    score: float

    @property
    def box(self) -> Box:
        """The face's square, before it is turned by the tilt."""
        x, y, half = self.centre.real, self.centre.imag, self.side / 2
        return np.array([x - half, y - half, x + half, y + half], np.float32)

    @property
    def turn(self) -> float:
        """The tilt, if it is worth undoing."""
        return self.tilt if abs(self.tilt) >= _UPRIGHT else 0

    def meets(self, other: "Head") -> bool:
        return abs(self.centre - other.centre) < max(self.side, other.side) / 2


def find_heads(
    image: Pixels, smallest: float | None = None, *, turns: Sequence[float] = TURNS, each: Callable[..., Any] = map
) -> list[Head]:
    """Largest first. `each` may be the `map` of a thread pool."""
    grey = to_grey(image)

    def search(turn: float) -> list[Head]:
        return _search(grey, smallest or max(smallest_face(grey), _TURNED_SHARE * max(grey.shape) * bool(turn)), turn)

    hits = distinct(hit for found in each(search, turns) for hit in found)
    looked = each(lambda hit: _look(grey, hit, _FIRST_LOOKS), hits)
    return sorted(distinct(head for head in looked if head.score >= _SURE), key=lambda head: -head.side)


def follow(grey: Pixels, head: Head) -> Head | None:
    """The same head in a neighbouring frame, if it is still to be seen near its place."""
    moved = _look(grey, head, _LATER_LOOKS)
    return moved if moved.score >= _WORTH_A_LOOK else None


def distinct(heads: Iterable[Head]) -> list[Head]:
    """Of heads in one place, the surest."""
    kept: list[Head] = []
    for head in sorted(heads, key=lambda head: -head.score):
        if not any(map(head.meets, kept)):
            kept.append(head)
    return kept


def upright(image: Pixels, head: Head) -> tuple[Pixels, Box]:
    """A picture in which the head stands upright, and its box there."""
    if not head.turn:
        return image, head.box
    side = 2 * round(head.side)  # room for an alignment
    centred = replace(head, centre=side * (0.5 + 0.5j))
    return _turned(image, head.centre, head.turn, side, side), centred.box


def _search(grey: Pixels, smallest: float, turn: float) -> list[Head]:
    if (shrink := WINDOW / smallest) < 1:  # turning a large photo at its full size would take longer than the search
        small = resize(grey, *(max(1, round(side * shrink)) for side in grey.shape[1::-1]))
        heads = _search(small, WINDOW, turn)
        return [replace(head, centre=head.centre / shrink, side=head.side / shrink) for head in heads]
    height, width = grey.shape[:2]
    cos, sin = abs(math.cos(math.radians(turn))), abs(math.sin(math.radians(turn)))
    centre = complex(width, height) / 2
    view = _turned(grey, centre, turn, round(width * cos + height * sin), round(width * sin + height * cos))
    return [_placed(hit, view, centre, turn, 1) for hit in scan(view, smallest, _WORTH_A_LOOK)]


def _look(grey: Pixels, head: Head, angles: Sequence[float]) -> Head:
    """The mean of what the detector sees from each angle, weighted by how well it does."""
    around = cut_box(grey, square(head.box, 2))
    patch, scale = resize(around.pixels, 2 * _FACE, 2 * _FACE), head.side / _FACE
    centre = complex(*(around.corner + 0.5 + around.axes.sum(0) / 2))
    seen = []
    for turn in (head.tilt + angle for angle in angles):
        view = _turned(patch, _FACE * (1 + 1j), turn, _VIEW, _VIEW)
        sights = (_placed(hit, view, centre, turn, scale) for hit in scan(view, WINDOW, _FAINT))
        seen.append(next(filter(head.meets, sights), replace(head, score=_FAINT)))
    weights = np.exp([2 * sight.score for sight in seen])
    x, y, side, tilt = np.average([(s.centre.real, s.centre.imag, s.side, s.tilt) for s in seen], 0, weights).tolist()
    inside = 0 < x < grey.shape[1] and 0 < y < grey.shape[0]
    return Head(complex(x, y), side, tilt, fmean(sight.score for sight in seen) if inside else _FAINT)


def _turned(image: Pixels, centre: complex, tilt: float, width: int, height: int) -> Pixels:
    """The view around `centre` in which a head of that tilt is upright."""
    step = cmath.rect(1, math.radians(tilt))
    corner = centre - step * complex(width - 1, height - 1) / 2 - (0.5 + 0.5j)
    to_image = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.atleast_3d(cv2.warpAffine(image, to_image, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE))


def _placed(hit: Hit, view: Pixels, centre: complex, turn: float, scale: float) -> Head:
    """From a turned view back to the picture."""
    left, top, right, bottom = hit.box.tolist()
    side = right - left
    offset = complex(left + right - view.shape[1], top + bottom - view.shape[0]) / 2
    offset += 1j * RAISE * side * (1 - cmath.rect(1, math.radians(hit.lean)))  # raise it along the head's axis
    return Head(centre + offset * cmath.rect(scale, math.radians(turn)), side * scale, turn + hit.lean, hit.score)

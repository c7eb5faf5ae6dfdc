"""From a figure's own coordinates to pixels, by the face's landmarks."""

import cmath
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ferlab.faces.occlusion.catalogue import Drawing
from ferlab.faces.occlusion.outlines import Curve
from ferlab.faces.occlusion.worn import ANCHORS

_ANCHOR_ROWS = np.array(list(ANCHORS))
_SPOTS = (62, 62, 48, 54, 30, 37, 44, 2, 14, 27)  # lips, nose, eyes, cheeks and brow: where things are held


class Stencil(NamedTuple):
    """A figure's outlines in one array, to be moved at once."""

    points: Curve
    patches: list[tuple[slice, float]]  # each one's points, and its tone
    bend: NDArray[np.float64]  # (points, anchors): each point as a weighted sum of the anchors


@cache
def stencil(drawing: Drawing) -> Stencil:
    outlines, tones = zip(*drawing(), strict=True)
    spans = [slice(*ends) for ends in pairwise(accumulate(map(len, outlines), initial=0))]
    points = np.concatenate(outlines)
    return Stencil(points, list(zip(spans, tones, strict=True)), _spline_weights(points))


def placed(figure: Stencil, place: str, marks: Curve, rng: np.random.Generator) -> Curve:
    size, turn, x, y = rng.uniform(-1, 1, 4).tolist()
    left, right = complex(marks[36] + marks[39]) / 2, complex(marks[42] + marks[45]) / 2
    eyes, across = (left + right) / 2, right - left
    down = complex(marks[48] + marks[54]) / 2 - eyes
    if (down * across.conjugate()).imag < 0:  # landmarks numbered from the other side
        across = -across
    if place == "jaw":
        bent = figure.bend @ marks[_ANCHOR_ROWS]
        return (bent - marks[8]) * complex(1 + 0.06 * size, 0.04 * turn) + (marks[8] + 0.04 * across * complex(x, y))
    if place == "eyes":
        return figure.points * (across * complex(1.03 + 0.08 * size, 0.03 * turn)) + (eyes + 0.04j * y * across)
    # The eyes draw together as the head turns, but a hand stays as large.
    unit = (across - 1j * down) / 2 * (1 + 0.15 * size)
    spot = complex(marks[_SPOTS[int(rng.random() * len(_SPOTS))]]) + 0.15 * unit * complex(x, y)
    side = ((spot - eyes) * across.conjugate()).real
    points = figure.points if side > 0 else -figure.points.conj()  # thumbs inwards, and arms from the nearer side
    return points * (unit * cmath.exp(1j * (0.55 * turn + (-0.4 if side > 0 else 0.4)))) + spot


def _spline_weights(points: Curve) -> NDArray[np.float64]:
    """A spline through the anchors is linear in where they land, so its weights hold for every face."""
    anchors = np.array(list(ANCHORS.values()))

    def terms(at: Curve) -> NDArray[np.float64]:
        return np.column_stack([abs(at[:, None] - anchors), np.ones(len(at)), at.real, at.imag])

    count = len(anchors)
    system = np.vstack([terms(anchors), np.hstack([terms(anchors)[:, count:].T, np.zeros((3, 3))])])
    return terms(points) @ np.linalg.inv(system)[:, :count]

"""Finding faces with dlib's HOG detector (Dalal and Triggs 2005; King 2015), whose weights are part of dlib."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import cv2
import dlib
import numpy as np
from numpy.typing import NDArray

from ferlab.faces.cropping import cut_box, square
from ferlab.faces.images import Box, Pixels, resize, to_grey

SMALLEST_FACE = 48  # pixels
_SMALLEST_SHARE = 1 / 32  # of the picture's longer side, which bounds the time that a large photo takes
_WINDOW = 80  # the side of the smallest box that the detector reports
_SURE = 0.3  # the scores of both looks together. A badge on a suit reached 0.22, and a clear face has over 1
_TURN = 30  # degrees. The detector itself copes with about as much
_BORDER = 24  # lets the window hang over the picture's edge
# The detector's box runs from brow to chin. These two frame it as FER2013 is framed (medians over 456 of its faces).
_GROWTH, _RAISE = 1.2, 0.071


def find_faces(image: Pixels, smallest: float | None = None, *, tilted: bool = False) -> NDArray[np.float32]:
    """(faces, 4) square boxes, largest first. A box may reach past the picture's edge.

    `smallest` is the side in pixels of the smallest face to look for. Doubling it makes the search four times faster.
    `tilted` also searches the picture turned either way, for heads that lean by over 30 degrees.
    """
    grey, smallest = to_grey(image), smallest or _smallest_face(image)
    boxes = _upright_faces(grey, smallest)
    for degrees in (-_TURN, _TURN) if tilted else ():
        boxes += [box for box in _turned_faces(grey, smallest, degrees) if not any(_same(box, old) for old in boxes)]
    return np.array(sorted(boxes, key=lambda box: box[0] - box[2]), np.float32).reshape(-1, 4)


def largest_face(image: Pixels) -> Box | None:
    """Searches from coarse to fine, since a data set's face is usually large and a coarse search is cheap."""
    smallest = _smallest_face(image)
    halvings = max(0, math.floor(math.log2(min(image.shape[:2]) / 3 / smallest)))
    for level in range(halvings, -1, -1):
        if len(boxes := find_faces(image, smallest * 2**level)):
            return boxes[0]
    return None


def detector_box(box: Box) -> Box:
    """The box that the detector itself would report for a face framed by this square."""
    return square(box, 1 / _GROWTH) + _RAISE * (box[3] - box[1]) * np.array([0, 1, 0, 1], np.float32)


def _upright_faces(grey: Pixels, smallest: float) -> list[Box]:
    """Each hit gets a closer look, which weeds out false ones and tightens the box of a face that was under size."""
    boxes = []
    for box, score in _search(grey, smallest):
        surroundings = cut_box(grey, square(box, 1.3))
        closer, closer_score = next(_search(surroundings.pixels, 0.6 * float(box[2] - box[0])), (None, 0))
        if score + closer_score >= _SURE:
            boxes.append(box if closer is None else closer + np.tile(surroundings.corner + 0.5, 2))
    return boxes


def _turned_faces(grey: Pixels, smallest: float, degrees: float) -> Iterator[Box]:
    size = np.array(grey.shape[1::-1])
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    canvas = np.ceil(np.abs(turn) @ size).astype(int)
    shift = canvas / 2 - turn @ size / 2
    turned = cv2.warpAffine(grey, np.column_stack([turn, shift]), canvas.tolist(), borderMode=cv2.BORDER_REPLICATE)
    for box in _upright_faces(np.atleast_3d(turned), smallest):
        centre = (box[:2] + box[2:]) / 2
        yield box + np.tile(turn.T @ (centre - shift) - centre, 2)


def _same(box: Box, other: Box) -> bool:
    distance = np.linalg.norm(box[:2] + box[2:] - other[:2] - other[2:]) / 2
    return bool(distance < max(box[2] - box[0], other[2] - other[0]) / 2)


def _search(grey: Pixels, smallest: float) -> Iterator[tuple[Box, float]]:
    """Boxes and their scores, the surest first."""
    scale = _WINDOW * _GROWTH / smallest
    scaled = resize(grey, max(1, round(grey.shape[1] * scale)), max(1, round(grey.shape[0] * scale)))
    padded = cv2.copyMakeBorder(scaled, _BORDER, _BORDER, _BORDER, _BORDER, cv2.BORDER_REPLICATE)
    for hit, score, _ in zip(*_detector().run(padded), strict=True):
        side = (hit.width() + hit.height()) / 2 * _GROWTH
        x, y = hit.left() + hit.width() / 2 - _BORDER, hit.top() + hit.height() / 2 - _BORDER - _RAISE * side
        yield np.array([x - side / 2, y - side / 2, x + side / 2, y + side / 2], np.float32) / scale, score


def _smallest_face(image: Pixels) -> float:
    # A thumbnail is enlarged further, or a face that fills it would still be under the limit.
    return max(min(SMALLEST_FACE, 0.75 * min(image.shape[:2])), _SMALLEST_SHARE * max(image.shape[:2]))


@cache
def _detector() -> Any:
    return dlib.get_frontal_face_detector()

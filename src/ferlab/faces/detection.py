"""Finding faces with dlib's HOG detector (Dalal and Triggs 2005; King 2015), whose weights are part of dlib."""

import math
from functools import cache
from typing import Any

import cv2
import dlib
import numpy as np
from numpy.typing import NDArray

from ferlab.faces.images import Box, Pixels, resize, to_grey

SMALLEST_FACE = 48  # pixels
_SMALLEST_SHARE = 1 / 32  # of the picture's longer side, which bounds the time that a large photo takes
_WINDOW = 80  # the side of the smallest box that the detector reports
_BORDER = 24  # lets the window hang over the picture's edge
# The detector's box runs from brow to chin. These two frame it as FER2013 is framed (medians over 456 of its faces).
_GROWTH, _RAISE = 1.2, 0.071


def find_faces(image: Pixels, smallest: float | None = None) -> NDArray[np.float32]:
    """(faces, 4) square boxes, largest first. A box may reach past the picture's edge.

    `smallest` is the side in pixels of the smallest face to look for. Doubling it makes the search four times faster.
    """
    height, width = image.shape[:2]
    scale = _WINDOW * _GROWTH / (smallest or _smallest_face(image))
    scaled = resize(to_grey(image), max(1, round(width * scale)), max(1, round(height * scale)))
    padded = cv2.copyMakeBorder(scaled, _BORDER, _BORDER, _BORDER, _BORDER, cv2.BORDER_REPLICATE)
    boxes = []
    for found in _detector()(padded):
        side = (found.width() + found.height()) / 2 * _GROWTH
        x, y = found.left() + found.width() / 2, found.top() + found.height() / 2 - _RAISE * side
        boxes.append([x - side / 2, y - side / 2, x + side / 2, y + side / 2])
    boxes.sort(key=lambda box: box[0] - box[2])
    return ((np.reshape(boxes, (-1, 4)) - _BORDER) / scale).astype(np.float32)


def largest_face(image: Pixels) -> Box | None:
    """Searches from coarse to fine, since a data set's face is usually large and a coarse search is cheap."""
    smallest = _smallest_face(image)
    halvings = max(0, math.floor(math.log2(min(image.shape[:2]) / 3 / smallest)))
    for level in range(halvings, -1, -1):
        if len(boxes := find_faces(image, smallest * 2**level)):
            return boxes[0]
    return None


def _smallest_face(image: Pixels) -> float:
    # A thumbnail is enlarged further, or a face that fills it would still be under the limit.
    return max(min(SMALLEST_FACE, 0.75 * min(image.shape[:2])), _SMALLEST_SHARE * max(image.shape[:2]))


@cache
def _detector() -> Any:
    return dlib.get_frontal_face_detector()

"""One pass of dlib's HOG face detector (Dalal and Triggs 2005; King 2015), whose weights are part of dlib."""

import copy
import threading
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import cv2
import dlib
import numpy as np

from ferlab.faces.images import Box, Pixels, resize

SMALLEST_FACE = 48  # pixels
_SMALLEST_SHARE = 1 / 32  # of the picture's longer side, which bounds the time that a large photo takes
_BORDER = 24  # lets the window hang over the picture's edge
_LEANS = (0, 0, 0, -27, 27)  # degrees clockwise, of its five filters: frontal, two half profiles, two leaning heads
# The detector's box runs from brow to chin. These two frame it as FER2013 is framed (medians over 456 of its faces).
GROWTH, RAISE = 1.2, 0.071
WINDOW = 80 * GROWTH  # the side of the smallest face that it sees

_own, _loading = threading.local(), threading.Lock()


class Hit(NamedTuple):
    box: Box
    score: float  # dlib's own threshold is 0
    lean: float


def scan(grey: Pixels, smallest: float, least_score: float = 0) -> Iterator[Hit]:
    """The surest first."""
    scale = WINDOW / smallest
    scaled = resize(grey, max(1, round(grey.shape[1] * scale)), max(1, round(grey.shape[0] * scale)))
    padded = cv2.copyMakeBorder(scaled, _BORDER, _BORDER, _BORDER, _BORDER, cv2.BORDER_REPLICATE)
    for hit, score, kind in zip(*_detector().run(padded, 0, least_score), strict=True):
        side = (hit.width() + hit.height()) / 2 * GROWTH
        x, y = hit.left() + hit.width() / 2 - _BORDER, hit.top() + hit.height() / 2 - _BORDER - RAISE * side
        box = np.array([x - side / 2, y - side / 2, x + side / 2, y + side / 2], np.float32) / scale
        yield Hit(box, score, _LEANS[int(kind)])


def smallest_face(image: Pixels) -> float:
    # A thumbnail is enlarged further, or a face that fills it would still be under the limit.
    return max(min(SMALLEST_FACE, 0.75 * min(image.shape[:2])), _SMALLEST_SHARE * max(image.shape[:2]))


def _detector() -> Any:
    """Each thread has a copy, as a detector keeps the picture that it is searching."""
    if not hasattr(_own, "detector"):
        with _loading:
            _own.detector = copy.copy(_original())
    return _own.detector


@cache
def _original() -> Any:
    return dlib.get_frontal_face_detector()  # takes a quarter of a second, and a copy a thousandth

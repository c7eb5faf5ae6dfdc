"""Finding the face in a data set's image."""

import math

import numpy as np
from numpy.typing import NDArray

from ferlab.faces.cropping import cut_box, square
from ferlab.faces.heads import find_heads
from ferlab.faces.hog import GROWTH, RAISE, scan, smallest_face
from ferlab.faces.images import Box, Pixels, to_grey

_SURE = 0.3  # the scores of both looks together. A badge on a suit reached 0.22, and a clear face has over 1


def find_faces(image: Pixels, smallest: float | None = None, *, tilted: bool = False) -> NDArray[np.float32]:
    """(faces, 4) square boxes, largest first. A box may reach past the picture's edge.

    `smallest` is the side in pixels of the smallest face to look for. Doubling it makes the search four times faster.
    `tilted` gives the boxes of `find_heads`, which include heads that lean by over 30 degrees.
    """
    grey, smallest = to_grey(image), smallest or smallest_face(image)
    boxes = [head.box for head in find_heads(grey, smallest)] if tilted else _upright_faces(grey, smallest)
    return np.array(sorted(boxes, key=lambda box: box[0] - box[2]), np.float32).reshape(-1, 4)


def largest_face(image: Pixels) -> Box | None:
    """Searches from coarse to fine, since a data set's face is usually large and a coarse search is cheap."""
    smallest = smallest_face(image)
    halvings = max(0, math.floor(math.log2(min(image.shape[:2]) / 3 / smallest)))
    for level in range(halvings, -1, -1):
        if len(boxes := find_faces(image, smallest * 2**level)):
            return boxes[0]
    return None


def detector_box(box: Box) -> Box:
    """The box that the detector itself would report for a face framed by this square."""
    return square(box, 1 / GROWTH) + RAISE * (box[3] - box[1]) * np.array([0, 1, 0, 1], np.float32)


def _upright_faces(grey: Pixels, smallest: float) -> list[Box]:
    """Each hit gets a closer look, which weeds out false ones and tightens the box of a face that was under size."""
    boxes = []
    for hit in scan(grey, smallest):
        surroundings = cut_box(grey, square(hit.box, 1.3))
        closer = next(scan(surroundings.pixels, 0.6 * float(hit.box[2] - hit.box[0])), None)
        if hit.score + (closer.score if closer else 0) >= _SURE:
            boxes.append(closer.box + np.tile(surroundings.corner + 0.5, 2) if closer else hit.box)
    return boxes

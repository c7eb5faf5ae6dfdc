"""The turn, scale and shift that bring both eyes and the mouth centre closest to their usual places.

It is the least-squares similarity, not the affine map that would hit all three exactly: that one stretches the
face, and so undoes part of a dropped jaw. Points are complex numbers here, which makes a similarity `a * z + b`.
"""

import numpy as np

from ferlab.faces.images import ImageError, Points

# In a face of side 1: FER2013's medians, so that aligned faces are framed like detected ones.
TEMPLATE = np.array([0.316 + 0.397j, 0.684 + 0.397j, 0.5 + 0.775j])
_CENTRE = complex(TEMPLATE.mean())
_TO_EDGE = (TEMPLATE - _CENTRE).conj() / np.sum(abs(TEMPLATE - _CENTRE) ** 2)  # least squares, as weights
# For each of the 68 points, the one that takes its place in a mirror.
MIRRORED = np.r_[
    16:-1:-1,  # jaw
    26:16:-1,  # brows
    27:31, 35:30:-1,  # nose
    45:41:-1, 47, 46, 39:35:-1, 41, 40,  # eyes
    54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1,  # lips
]  # fmt: skip


def eyes_and_mouth(landmarks: Points) -> Points:
    """(3, 2) from 68 points, or from 5: eyes, nose tip, mouth corners."""
    if len(landmarks) == 68:
        return np.array([*landmarks[36:48].reshape(2, 6, 2).sum(axis=1) / 6, (landmarks[48] + landmarks[54]) / 2])
    return np.array([landmarks[0], landmarks[1], (landmarks[3] + landmarks[4]) / 2])


def is_mirrored(landmarks: Points) -> bool:
    """Whether the first eye is on the right once the face is upright. Annotations disagree on whose left is first."""
    return _is_anticlockwise(*_anchors(landmarks))


def face_frame(landmarks: Points) -> tuple[complex, complex]:
    """The aligned face's square in the image: its top edge as a vector, and its top left corner."""
    first, second, mouth = _anchors(landmarks)
    points = (second, first, mouth) if _is_anticlockwise(first, second, mouth) else (first, second, mouth)
    edge = complex(_TO_EDGE @ points)
    if abs(edge) < 4:
        raise ImageError("its landmarks lie on one spot; they should be in pixels")
    return edge, sum(points) / 3 - edge * _CENTRE


def _anchors(landmarks: Points) -> list[complex]:
    return [complex(x, y) for x, y in eyes_and_mouth(landmarks).tolist()]


def _is_anticlockwise(first: complex, second: complex, mouth: complex) -> bool:
    """As seen in a picture, where y points down."""
    return ((second - first).conjugate() * (mouth - first)).imag < 0

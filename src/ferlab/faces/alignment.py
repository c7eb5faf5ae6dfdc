"""The turn, scale and shift that bring both eyes and the mouth centre closest to their usual places.

It is the least-squares similarity, not the affine map that would hit all three exactly: that one stretches the
face, and so undoes part of a dropped jaw. Points are complex numbers here, which makes a similarity `a * z + b`.
"""

import numpy as np

from ferlab.faces.images import ImageError, Points

# In a face of side 1: FER2013's medians, so that aligned faces are framed like detected ones.
TEMPLATE = np.array([0.316 + 0.397j, 0.684 + 0.397j, 0.5 + 0.775j])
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
        return np.array(
            [landmarks[36:42].mean(axis=0), landmarks[42:48].mean(axis=0), landmarks[[48, 54]].mean(axis=0)]
        )
    return np.array([landmarks[0], landmarks[1], landmarks[3:5].mean(axis=0)])


def is_mirrored(landmarks: Points) -> bool:
    """Whether the first eye is on the right once the face is upright. Annotations disagree on whose left is first."""
    first, second, mouth = eyes_and_mouth(landmarks)
    across, down = second - first, mouth - first
    return bool(across[0] * down[1] < across[1] * down[0])


def face_frame(landmarks: Points) -> tuple[complex, complex]:
    """The aligned face's square in the image: its top edge as a vector, and its top left corner."""
    points = eyes_and_mouth(landmarks).astype(np.float64) @ np.array([1, 1j])
    if is_mirrored(landmarks):
        points = points[[1, 0, 2]]
    template = TEMPLATE - TEMPLATE.mean()
    edge = np.vdot(template, points - points.mean()) / np.vdot(template, template)
    if abs(edge) < 4:
        raise ImageError("its landmarks lie on one spot; they should be in pixels")
    return complex(edge), complex(points.mean() - edge * TEMPLATE.mean())

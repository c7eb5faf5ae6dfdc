"""From patches to pixels: pose, paint, light and grain."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ferlab.data.drawing.anatomy import Curve, Patch, anatomy, mirrored
from ferlab.data.drawing.traits import DRAWN_EMOTIONS, Floats, Traits, traits
from ferlab.data.manifest import Indices

_SUPERSAMPLING = 4
_SUBPIXEL_BITS = 4


def draw_face(emotion: str, *, subject: int = 0, size: int = 48) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """A frontal face with one emotion at full strength: (size, size, 1) pixels and (68, 2) landmarks."""
    mixture = np.eye(len(DRAWN_EMOTIONS))[[DRAWN_EMOTIONS.index(emotion)]]
    pixels, landmarks = draw_faces(np.array([subject]), mixture, size=size)
    return pixels[0], landmarks[0]


def draw_faces(
    subjects: Indices, mixtures: Floats, *, size: int, rng: np.random.Generator | None = None
) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """(N, size, size, 1) pixels and (N, 68, 2) landmarks, for (N, 7) mixtures of DRAWN_EMOTIONS.

    `rng` varies the pose, the light and the muscles, and adds grain. Whole coordinates are pixels' centres.
    """
    face = traits(subjects, mixtures, rng)
    patches, landmarks = anatomy(face)
    images = _painted(face, patches, size) * _light(face, size)
    if rng is not None:
        images += 255 * face.grain[..., None] * rng.standard_normal(images.shape, dtype=np.float32)
    return images.round().clip(0, 255).astype(np.uint8)[..., None], _placed(face, landmarks, size).astype(np.float32)


def _placed(face: Traits, curve: Curve, side: int) -> Floats:
    """Pose a frontal curve, and give its (N, points, 2) coordinates in an image."""
    # The nearer a point is to the camera, the further it travels when the head turns.
    nearness = (1 - (curve.real / face.cheek) ** 2).clip(0) * (1 - 0.7 * curve.imag**2).clip(0)
    turned = curve + nearness * (face.yaw + 1j * face.pitch)
    posed = turned * (face.zoom * np.exp(1j * face.roll)) + (face.shift_x + 1j * face.shift_y)
    return (np.stack([posed.real, posed.imag], axis=-1) + 1) * (side / 2) - 0.5


def _painted(face: Traits, patches: list[Patch], size: int) -> NDArray[np.uint8]:
    side = size * _SUPERSAMPLING
    layers = []
    for outline, shade, paired in patches:
        outlines = [outline, mirrored(outline)] if paired else [outline]
        polygons = np.stack([_placed(face, curve, side) for curve in outlines], axis=1) * 2**_SUBPIXEL_BITS
        layers.append((polygons.round().astype(np.int32), (255 * shade).ravel().tolist()))

    canvas = np.empty((side, side), np.uint8)
    images = np.empty((len(face.backdrop), size, size), np.uint8)
    for row, backdrop in enumerate(face.backdrop.flat):
        canvas.fill(round(255 * backdrop))
        for polygons, shades in layers:
            if shades[row] >= 0:  # not NaN
                cv2.fillPoly(canvas, list(polygons[row]), shades[row], shift=_SUBPIXEL_BITS)
        images[row] = cv2.resize(canvas, (size, size), interpolation=cv2.INTER_AREA)
    return images


def _light(face: Traits, size: int) -> Floats:
    across = np.linspace(-1, 1, size)
    by_column, by_row = (1 + slope * across - 0.12 * across**2 for slope in (face.light_x, face.light_y))
    return (face.exposure * by_row)[:, :, None] * by_column[:, None, :]

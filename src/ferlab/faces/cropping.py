"""Cutting a face out of a picture, and carrying points between the two."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ferlab.faces.alignment import face_frame
from ferlab.faces.images import Box, ImageError, Pixels, Points

_LEAST_INSIDE = 0.2  # share of a box's area. With less in the picture, the box was meant for another one


@dataclass(frozen=True)
class Crop:
    """Where it reaches past the picture, the edge is repeated."""

    pixels: Pixels
    axes: NDArray[np.float64]  # (2, 2): the crop's top and left edges, as vectors in the picture
    corner: NDArray[np.float64]  # (2,): its top left corner

    def to_face(self, points: Points, size: int) -> Points:
        """From the picture to this crop, once it is resized to `size`."""
        return ((points - self.corner) @ np.linalg.inv(self.axes) * size - 0.5).astype(np.float32)

    def to_image(self, points: Points, size: int) -> Points:
        return ((points + 0.5) / size @ self.axes + self.corner).astype(np.float32)


def cut_box(image: Pixels, box: Box) -> Crop:
    height, width = image.shape[:2]
    left, top, right, bottom = (round(edge) for edge in box.tolist())
    pixels = image[max(top, 0) : bottom, max(left, 0) : right]
    overhang = max(-top, 0), max(bottom - height, 0), max(-left, 0), max(right - width, 0)
    if any(overhang):
        pixels = np.atleast_3d(cv2.copyMakeBorder(pixels, *overhang, cv2.BORDER_REPLICATE))
    return Crop(pixels, np.diag([right - left, bottom - top]).astype(float), np.array([left, top]) - 0.5)


def cut_aligned(image: Pixels, landmarks: Points, size: int) -> Crop:
    """At the picture's own scale, or at `size` if that is larger: a warp that shrinks would alias."""
    edge, corner = face_frame(landmarks)
    axes, origin = np.array([[edge.real, edge.imag], [-edge.imag, edge.real]]), np.array([corner.real, corner.imag])
    side = max(size, round(abs(edge)))
    to_image = np.column_stack([axes.T / side, origin + axes.sum(axis=0) * 0.5 / side])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    pixels = cv2.warpAffine(image, to_image, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return Crop(np.atleast_3d(pixels), axes, origin)


def whole(image: Pixels) -> Box:
    return np.array([0, 0, image.shape[1], image.shape[0]], np.float32)


def square(box: Box, growth: float = 1) -> Box:
    centre, half = (box[:2] + box[2:]) / 2, growth * (box[2:] - box[:2]).mean() / 2
    return np.concatenate([centre - half, centre + half])


def box_around(landmarks: Points) -> Box:
    """The aligned face's square, but upright."""
    edge, corner = face_frame(landmarks)
    centre, half = corner + edge * (0.5 + 0.5j) + (0.5 + 0.5j), abs(edge) / 2
    return np.array([centre.real - half, centre.imag - half, centre.real + half, centre.imag + half], np.float32)


def check_fits(image: Pixels, box: Box, what: str) -> None:
    """Refuse a box that is empty, or lies mostly outside the picture."""
    sides = box[2:] - box[:2]
    inside = np.minimum(box[2:], whole(image)[2:]) - np.maximum(box[:2], 0)
    if not (inside.min() >= 2 and inside.prod() >= _LEAST_INSIDE * sides.prod()):
        edges = "left {:.0f}, top {:.0f}, right {:.0f}, bottom {:.0f}".format(*box)
        raise ImageError(f"{what} ({edges}) is empty or mostly outside the {image.shape[1]} x {image.shape[0]} image")

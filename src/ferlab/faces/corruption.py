"""What a poor camera does to a face."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from ferlab.faces.images import Pixels

DARK_NOISE = 4  # grey levels of sensor noise, which does not dim with the light


def blur(face: Pixels, deviation: float, rng: np.random.Generator) -> Pixels:
    """The deviation is a share of the face's side."""
    pixels = deviation * len(face)
    kernel = cv2.getGaussianKernel(2 * math.ceil(3 * pixels) + 1, pixels)
    return np.atleast_3d(cv2.sepFilter2D(face, -1, kernel, kernel))  # cv2.GaussianBlur is slower on wide kernels


def noise(face: Pixels, deviation: float, rng: np.random.Generator, gain: float = 1) -> Pixels:
    grain = np.empty(face.shape, np.float32)
    cv2.setRNGSeed(int(rng.integers(2**31)))  # OpenCV draws several times as fast as NumPy
    cv2.randn(grain.reshape(len(face), -1), np.zeros(1), np.ones(1))
    return np.atleast_3d(cv2.addWeighted(face, gain, grain, deviation, 0, dtype=cv2.CV_8U))


def low_light(face: Pixels, brightness: float, rng: np.random.Generator) -> Pixels:
    return noise(face, DARK_NOISE, rng, gain=brightness)


def jpeg(face: Pixels, quality: float, rng: np.random.Generator) -> Pixels:
    _, packed = cv2.imencode(".jpg", _swapped(face), [cv2.IMWRITE_JPEG_QUALITY, int(quality)])
    return _swapped(np.atleast_3d(np.asarray(cv2.imdecode(packed, cv2.IMREAD_UNCHANGED))))


def _swapped(face: Pixels) -> Pixels:
    """Between RGB and OpenCV's BGR."""
    return np.asarray(cv2.cvtColor(face, cv2.COLOR_RGB2BGR)) if face.shape[2] == 3 else face


CORRUPTIONS: dict[str, tuple[Callable[[Pixels, float, np.random.Generator], Pixels], dict[str, float]]] = {
    "blur": (blur, {"mild": 0.015, "strong": 0.03}),
    "noise": (noise, {"mild": 10, "strong": 25}),
    "low_light": (low_light, {"mild": 0.5, "strong": 0.2}),
    "jpeg": (jpeg, {"mild": 25, "strong": 8}),
}

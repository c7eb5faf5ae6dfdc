"""What a poor camera does to a face."""

from collections.abc import Callable

import cv2
import numpy as np

from ferlab.faces.images import Pixels

DARK_NOISE = 4  # grey levels of sensor noise, which does not dim with the light


def blur(face: Pixels, deviation: float, rng: np.random.Generator) -> Pixels:
    """The deviation is a share of the face's side."""
    return np.atleast_3d(cv2.GaussianBlur(face, (0, 0), deviation * len(face)))


def noise(face: Pixels, deviation: float, rng: np.random.Generator, gain: float = 1) -> Pixels:
    grain = rng.standard_normal(face.shape, dtype=np.float32)
    return np.atleast_3d(cv2.addWeighted(face, gain, grain, deviation, 0, dtype=cv2.CV_8U))


def low_light(face: Pixels, brightness: float, rng: np.random.Generator) -> Pixels:
    return noise(face, DARK_NOISE, rng, gain=brightness)


def jpeg(face: Pixels, quality: float, rng: np.random.Generator) -> Pixels:
    _, packed = cv2.imencode(".jpg", face[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(quality)])  # OpenCV's are BGR
    return np.atleast_3d(np.asarray(cv2.imdecode(packed, cv2.IMREAD_UNCHANGED)))[..., ::-1].copy()


CORRUPTIONS: dict[str, tuple[Callable[[Pixels, float, np.random.Generator], Pixels], dict[str, float]]] = {
    "blur": (blur, {"mild": 0.015, "strong": 0.03}),
    "noise": (noise, {"mild": 10, "strong": 25}),
    "low_light": (low_light, {"mild": 0.5, "strong": 0.2}),
    "jpeg": (jpeg, {"mild": 25, "strong": 8}),
}

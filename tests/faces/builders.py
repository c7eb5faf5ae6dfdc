"""Pictures, landmarks and manifests for the tests of faces and their cache."""

import numpy as np
import pytest
from PIL import Image

from ferlab.data.manifest import Manifest
from ferlab.faces.landmarks import DEBIAN_MODEL

needs_landmark_model = pytest.mark.skipif(not DEBIAN_MODEL.is_file(), reason="libdlib-data is not installed")


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def strings(values):
    return np.array([str(value) for value in values], dtype=object)


def manifest_of(count, **fields):
    defaults = {
        "name": "mine",
        "classes": ("neutral", "anger"),
        "ids": strings(f"set/{row}" for row in range(count)),
        "labels": np.arange(count) % 2,
        "splits": strings([""] * count),
        "subjects": strings([""] * count),
    }
    return Manifest(**defaults | fields)


def saved(folder, images, **fields):
    """A manifest of the images, written as PNG files."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{row:03}.png" for row in range(len(images))]
    for path, image in zip(paths, images, strict=True):
        Image.fromarray(image.squeeze()).save(path)
    return manifest_of(len(paths), paths=strings(paths), **{"sources": (str(folder),)} | fields)


def five_points(centre=(100, 90), side=100, degrees=0):
    """Eyes, nose tip and mouth corners of a face in the usual proportions, turned clockwise."""
    upright = np.array([(0.316, 0.397), (0.684, 0.397), (0.5, 0.6), (0.35, 0.775), (0.65, 0.775)]) - 0.5
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return (side * upright @ np.array([[cos, sin], [-sin, cos]]) + centre).astype(np.float32)


def all_points(five):
    """68 points, of which only the eyes and the mouth corners mean anything."""
    points = np.tile(five[2], (68, 1))
    points[36:42], points[42:48], points[48], points[54] = five[0], five[1], five[3], five[4]
    return points


def spots(points, shape=(200, 220), radius=3.0):
    """An RGB picture with a soft spot on each of three points, a channel each."""
    y, x = np.indices(shape)
    channels = [np.exp(-((x - px) ** 2 + (y - py) ** 2) / (2 * radius**2)) for px, py in points]
    return (255 * np.stack(channels, axis=2)).round().astype(np.uint8)


def spot_centres(image):
    y, x = np.indices(image.shape[:2])
    return np.array([[np.average(axis, weights=plane) for axis in (x, y)] for plane in image.transpose(2, 0, 1)])

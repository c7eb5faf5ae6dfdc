"""Patterns from -1 to 1 on a square as wide as a face. Each repeats at its edges."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.float64]
Texture = Callable[[Field, Field], Field]  # of x and y, which run from 0 to 2π

_SIDE = 256


@cache
def tile(texture: Texture, size: int) -> NDArray[np.float32]:
    """Drawn at one size and then resized, so that a small face and a large one show the same pattern."""
    x, y = np.meshgrid(*[np.linspace(0, 2 * np.pi, _SIDE, endpoint=False)] * 2)
    return np.asarray(cv2.resize(texture(x, y), (size, size), interpolation=cv2.INTER_AREA), np.float32)


def stripes(x: Field, y: Field) -> Field:
    return np.tanh(3 * np.sin(8 * y))


def dots(x: Field, y: Field) -> Field:
    return np.tanh(5 * (np.cos(9 * x) * np.cos(9 * y) - 0.55)) * 0.7 + 0.3


def clouds(x: Field, y: Field) -> Field:
    return np.tanh(_noise(x, y, finest=9) / 1.5)


def tartan(x: Field, y: Field) -> Field:
    return np.sum([0.35 * np.tanh(6 * np.sin(4 * way)) + 0.15 * np.sin(12 * way) for way in (x, y)], axis=0)


def zigzag(x: Field, y: Field) -> Field:
    return np.sin(11 * y + 1.6 * np.arcsin(np.sin(7 * x)))


def marble(x: Field, y: Field) -> Field:
    return 1.4 * abs(np.sin(2 * x + y + _noise(x, y, finest=5))) ** 0.5 - 1


def _noise(x: Field, y: Field, *, finest: int) -> Field:
    """Waves in all directions, with a variance of about 1."""
    rng = np.random.default_rng(finest)
    waves = zip(*rng.integers(-finest, finest + 1, (2, 18)), rng.uniform(0, 2 * np.pi, 18), strict=True)
    return np.sum([np.sin(across * x + down * y + phase) for across, down, phase in waves], axis=0) / 3

"""OpenCV's area interpolation as two sparse products. They run along whole rows, where it goes value by value.

The weights and the order of the sums are OpenCV's, so the pixels are too.
"""

import math
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

_LEAST_OVERLAP = 1e-3  # of a pixel; OpenCV leaves out less
_PIXELS = range(100**2, 800**2)  # with fewer the calls cost more than they save, and with more the floats do


def shrinks_faster(image: NDArray[np.uint8], width: int, height: int) -> bool:
    """Where it takes about half OpenCV's time. Whole factors have quick code there, and grey has little to save."""
    rows, columns = image.shape[:2]
    is_fractional = rows >= height and columns >= width and bool(rows % height or columns % width)
    return image.shape[2:] == (3,) and rows * columns in _PIXELS and is_fractional


def shrink(image: NDArray[np.uint8], width: int, height: int) -> NDArray[np.uint8]:
    """(height, width, channels), from an image that is no smaller either way."""
    result: NDArray[Any] = image
    for side in (width, height):
        turned = cv2.transpose(result)
        lines = turned.reshape(len(turned), -1).astype(np.float32, copy=False)
        result = (_weights(len(turned), side) @ lines).reshape(side, *turned.shape[1:])
    return np.atleast_3d(cv2.convertScaleAbs(result))


@lru_cache(maxsize=1024)
def _weights(old: int, new: int) -> Any:
    """(new, old): the share that each old pixel has in each new one."""
    from scipy.sparse import csr_array  # here, so that predicting with a grey model starts without it

    scale = old / new
    starts = scale * np.arange(new)[:, None]
    pixels = starts.astype(np.int32) + np.arange(math.ceil(scale) + 1, dtype=np.int32)
    overlaps = np.minimum(starts + scale, pixels + 1) - np.maximum(starts, pixels)
    counts = overlaps > _LEAST_OVERLAP
    row_starts = np.r_[0, counts.sum(1).cumsum()]
    return csr_array(((overlaps[counts] / scale).astype(np.float32), pixels[counts], row_starts), (new, old))

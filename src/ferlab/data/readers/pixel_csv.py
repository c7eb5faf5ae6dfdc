"""FER2013's way of keeping images in a csv, which copies of CK+ have borrowed: `emotion,pixels,Usage`."""

import numpy as np
from numpy.typing import NDArray

from ferlab.data.readers.text import RowFault

SIDE = 48
LABELS = dict(enumerate(("anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral")))


def parse_pixels(cell: str) -> NDArray[np.uint8]:
    try:
        # loadtxt parses in C and, unlike fromstring, refuses a value that would wrap around.
        values = np.loadtxt([cell], dtype=np.uint8, comments=None, ndmin=1) if cell else np.empty(0, np.uint8)
    except ValueError:
        raise RowFault("pixels must be whole numbers from 0 to 255") from None
    if values.size != SIDE * SIDE:
        raise RowFault(f"{values.size:,} pixels instead of {SIDE * SIDE:,}")
    return values.reshape(SIDE, SIDE, 1)

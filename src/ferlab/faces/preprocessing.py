"""How a face is prepared for a network. It is part of the cache's key, and travels in the checkpoint."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, kw_only=True)
class Preprocessing:
    size: int
    channels: int
    align: bool = False  # on both eyes and the mouth centre, when the face is cut out
    equalize: bool = False
    median: int = 0  # side of the median filter; 0 for none

    def __call__(self, crop: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Turn a grey or RGB face crop of any size into (size, size, channels)."""
        raise NotImplementedError

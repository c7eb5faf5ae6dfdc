"""How a face is prepared for a network. It is part of the cache's key, and travels in the checkpoint."""

from dataclasses import dataclass

import numpy as np

from ferlab.errors import UserError
from ferlab.faces import transforms
from ferlab.faces.images import Pixels, resize, to_grey

MAX_SIZE = 1024
MAX_MEDIAN = 15


@dataclass(frozen=True, kw_only=True)
class Preprocessing:
    size: int
    channels: int
    align: bool = False  # on both eyes and the mouth centre, when the face is cut out
    equalize: bool = False
    median: int = 0  # side of the median filter; 0 for none

    def __post_init__(self) -> None:
        if not 1 <= self.size <= MAX_SIZE:
            raise UserError(f"image_size={self.size}: it should be from 1 to {MAX_SIZE} pixels.")
        if self.channels not in (1, 3):
            raise UserError(f"A face has 1 or 3 channels, not {self.channels}.")
        if self.median and self.median not in range(3, MAX_MEDIAN + 1, 2):
            raise UserError(
                f"preprocess.median={self.median}: it should be odd, from 3 to {MAX_MEDIAN}, or 0 for none."
            )

    def __call__(self, crop: Pixels) -> Pixels:
        """Turn a grey or RGB face crop of any size into (size, size, channels)."""
        if crop.dtype != np.uint8 or crop.ndim < 2 or crop.shape[2:] not in ((), (1,), (3,)) or not crop.size:
            raise UserError(f"A face should be grey or RGB bytes, not {crop.dtype} of shape {crop.shape}.")
        face = resize(to_grey(crop) if self.channels == 1 else crop, self.size, self.size)
        if self.equalize:
            face = transforms.equalize(face)
        if self.median:
            face = transforms.median_filter(face, self.median)
        # A grey face gets its three channels last, which gives the same result for a third of the work.
        return face.repeat(self.channels, axis=2) if face.shape[2] < self.channels else face

"""A data set that is ready to train on: its manifest, and its faces in the cache."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ferlab.data.manifest import Indices, Manifest


class Faces:
    """Prepared faces by row number, in memory maps. Pickles as paths, so workers share the pages."""

    shape: tuple[int, int, int, int]  # (N, size, size, channels)

    def __getitem__(self, rows: Indices) -> NDArray[np.uint8]:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Dataset:
    manifest: Manifest  # the usable rows only
    faces: Faces | None  # None for a feature file
    landmarks: NDArray[np.float32] | None  # (N, 68, 2) in the prepared face, NaN where unknown
    image_hashes: NDArray[np.int64]  # of the decoded source image (or feature vector), whatever the preprocessing
    row_keys: NDArray[np.int64]  # of the image hash and the id's last part: tells a row from its duplicates
    fingerprint: str  # of ids, images, labels, splits, subjects, ...; the same wherever the files lie
    skipped: tuple[str, ...]  # the problems that the user chose to skip
    faceless: tuple[str, ...]  # ids of images with no face found, which are used whole

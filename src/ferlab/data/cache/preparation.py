"""The work on each image: decode it, find the face, cut it out and preprocess it. Runs in worker processes too."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ferlab.data.cache.keys import hash_array
from ferlab.data.manifest import Manifest
from ferlab.faces.images import ImageError, Pixels, read_image, without_idle_colour
from ferlab.faces.preprocessing import Preprocessing


@dataclass(frozen=True, kw_only=True)
class Recipe:
    preprocessing: Preprocessing
    landmarks: bool  # whether every face needs 68 points
    keeps_landmarks: bool  # whether the entry has room for them, which it also has when the data set brings its own
    landmark_model: Path | None  # None when no row needs it

    @property
    def face_shape(self) -> tuple[int, int, int]:
        return self.preprocessing.size, self.preprocessing.size, self.preprocessing.channels

    @property
    def record_type(self) -> np.dtype[np.void]:
        points = 68 if self.keeps_landmarks else 0
        return np.dtype([("hash", "<i8"), ("faceless", "?"), ("landmarks", "<f4", (points, 2))])


@dataclass(frozen=True)
class Chunk:
    """Prepared rows. A row that failed is blank, so that row numbers stay those of the manifest."""

    faces: NDArray[np.uint8]
    records: NDArray[np.void]
    problems: dict[int, str]  # by position in the chunk


def source_image(manifest: Manifest, row: int) -> Pixels:
    if manifest.pixels is not None:
        return without_idle_colour(manifest.pixels[row])
    assert manifest.paths is not None
    return read_image(manifest.paths[row])


def prepare_rows(manifest: Manifest, recipe: Recipe) -> Chunk:
    count = len(manifest)
    chunk = Chunk(np.zeros((count, *recipe.face_shape), np.uint8), np.zeros(count, recipe.record_type), {})
    for row in range(count):
        try:
            image = source_image(manifest, row)
        except ImageError as error:
            chunk.problems[row] = str(error)
            continue
        chunk.faces[row] = recipe.preprocessing(image)
        chunk.records[row] = hash_array(image), False, np.nan
    return chunk

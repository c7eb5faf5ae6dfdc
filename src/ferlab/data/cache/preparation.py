"""The work on each image: decode it, find the face, cut it out and preprocess it. Runs in worker processes too."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ferlab.data.cache.keys import hash_array
from ferlab.data.manifest import Manifest
from ferlab.faces.extraction import extract_face
from ferlab.faces.images import ImageError, Pixels, Points, read_image, without_idle_colour
from ferlab.faces.landmarks import find_landmark_model
from ferlab.faces.preprocessing import Preprocessing

_BUFFER_BYTES = 2**21  # once so large a block is freed, glibc stops handing each image's memory back to the kernel


@dataclass(frozen=True, kw_only=True)
class Recipe:
    preprocessing: Preprocessing
    landmarks: bool  # whether dlib supplies 68 points where the data set has none
    keeps_landmarks: bool  # whether the entry holds landmarks, dlib's or the data set's
    landmark_model: Path | None  # None when no row needs it

    @classmethod
    def of(cls, manifest: Manifest, preprocessing: Preprocessing, landmarks: bool, landmark_model: Path | None) -> Self:
        annotated = annotated_points(manifest)
        needs_model = (landmarks and annotated.min() < 68) or (preprocessing.align and annotated.min() == 0)
        return cls(
            preprocessing=preprocessing,
            landmarks=bool(landmarks and needs_model),
            keeps_landmarks=bool(landmarks or annotated.max() == 68),
            landmark_model=find_landmark_model(landmark_model) if needs_model else None,
        )

    @property
    def face_shape(self) -> tuple[int, int, int]:
        return self.preprocessing.size, self.preprocessing.size, self.preprocessing.channels

    @property
    def record_type(self) -> np.dtype[np.void]:
        points = 68 if self.keeps_landmarks else 0
        return np.dtype([("hash", "<i8"), ("faceless", "?"), ("landmarks", "<f4", (points, 2))])


@dataclass(frozen=True)
class Chunk:
    """Rows whose faces are written. A row that failed is blank, so that row numbers stay those of the manifest."""

    records: NDArray[np.void]
    problems: dict[int, str]  # by position in the chunk


def source_image(manifest: Manifest, row: int) -> Pixels:
    if manifest.pixels is not None:
        return without_idle_colour(manifest.pixels[row])
    assert manifest.paths is not None
    return read_image(manifest.paths[row])


def annotated_points(manifest: Manifest) -> NDArray[np.int64]:
    """How many landmarks the data set has for each row: 68, 5 or 0."""
    if manifest.landmarks is None:
        return np.zeros(len(manifest), np.int64)
    return np.where(np.isfinite(manifest.landmarks).all(axis=(1, 2)), manifest.landmarks.shape[1], 0)


def prepare_rows(manifest: Manifest, recipe: Recipe, file: Path, first: int) -> Chunk:
    """Write the faces into the file, from its row `first` on. Sending them to the parent would copy them five times."""
    chunk, blank = Chunk(np.zeros(len(manifest), recipe.record_type), {}), np.zeros(recipe.face_shape, np.uint8)
    with file.open("r+b", buffering=_BUFFER_BYTES) as stream:
        stream.seek(first * blank.nbytes)
        for row in range(len(manifest)):
            try:
                pixels, chunk.records[row] = _prepare(manifest, row, recipe)
            except ImageError as error:
                pixels, chunk.problems[row] = blank, str(error)
            stream.write(np.ascontiguousarray(pixels).data)
    return chunk


def _prepare(manifest: Manifest, row: int, recipe: Recipe) -> tuple[Pixels, tuple[int, bool, Points | float | None]]:
    """The face and its record."""
    image, points = source_image(manifest, row), _known(manifest.landmarks, row)
    try:
        face = extract_face(
            image,
            recipe.preprocessing,
            cropped=bool(manifest.cropped),
            box=_known(manifest.boxes, row),
            points=points,
            landmarks=recipe.landmarks,
            landmark_model=recipe.landmark_model,
        )
    except ImageError as error:
        raise ImageError(str(error) if manifest.paths is None else f"{manifest.paths[row]}: {error}") from None
    # Points that dlib found only for the alignment are not kept, or `align` would change what a method is given.
    keeps = recipe.keeps_landmarks and (recipe.landmarks or points is not None) and face.landmarks is not None
    return face.pixels, (hash_array(image), not face.found, face.landmarks if keeps else np.nan)


def _known(column: NDArray[np.float32] | None, row: int) -> NDArray[np.float32] | None:
    return column[row] if column is not None and np.isfinite(column[row]).all() else None

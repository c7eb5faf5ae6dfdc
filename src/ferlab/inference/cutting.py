"""From a picture to a model's inputs, cut out and aligned as its training faces were."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ferlab.errors import UserError
from ferlab.faces.extraction import extract_face
from ferlab.faces.heads import Head, find_heads, upright
from ferlab.faces.images import Pixels
from ferlab.faces.landmarks import find_landmark_model
from ferlab.faces.preprocessing import Preprocessing

THUMBNAIL = 128  # pixels. The detector misses 1 in 3 of the faces that fill so small a picture
_MOST_OBLONG = 1.4  # of a crop's sides. A video's thumbnail is wider


class Cutter:
    def __init__(
        self,
        preprocessings: Sequence[Preprocessing],
        *,
        landmarks: bool,
        landmark_model: Path | None,
        cropped: bool | None = None,
        smallest: float | None = None,
    ) -> None:
        self._preprocessings, self._landmarks, self._cropped = preprocessings, landmarks, cropped
        self.smallest, self.landmark_model = smallest, None
        aligns = any(preprocessing.align for preprocessing in preprocessings)
        if aligns or landmarks:
            try:
                self.landmark_model = find_landmark_model(landmark_model)
            except UserError as error:
                reason = "was trained on aligned faces" if aligns else "looks at regions around landmarks"
                raise UserError(f"This model {reason}. {error}") from None

    def is_crop(self, height: int, width: int) -> bool:
        if self._cropped is not None:
            return self._cropped
        return max(height, width) <= min(THUMBNAIL, _MOST_OBLONG * min(height, width))

    def heads(self, picture: Pixels, each: Callable[..., Any] = map) -> Sequence[Head | None]:
        """None stands for the whole picture."""
        return [None] if self.is_crop(*picture.shape[:2]) else find_heads(picture, self.smallest, each=each)

    def cut(self, picture: Pixels, head: Head | None) -> list[NDArray[Any]]:
        """One face's row of each input."""
        if head is None and self.landmark_model is None:
            return [prepare(picture) for prepare in self._preprocessings]
        image, box = upright(picture, head) if head else (picture, None)
        first, *others = (
            extract_face(
                image,
                preprocessing,
                cropped=head is None,
                box=box,
                landmarks=self._landmarks and place == 0,
                landmark_model=self.landmark_model,
            )
            for place, preprocessing in enumerate(self._preprocessings)
        )
        rows: list[NDArray[Any]] = [face.pixels for face in (first, *others)]
        if self._landmarks and first.landmarks is not None:
            rows.append((first.landmarks + 0.5) / len(first.pixels))
        return rows


def stacked(faces: Sequence[list[NDArray[Any]]]) -> list[NDArray[Any]]:
    return [np.array(rows) for rows in zip(*faces, strict=True)]

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL.Image import Image
from torch import Tensor, nn

from ferlab.errors import UserError
from ferlab.faces.cropping import whole
from ferlab.faces.images import Pixels, Points, to_pixels
from ferlab.faces.landmarks import find_landmark_model, find_landmarks
from ferlab.faces.preprocessing import Preprocessing
from ferlab.parts import Spec

BATCH_SIZE = 128


class Recognizer(nn.Module):
    """`forward` takes a batch of prepared faces (batch, size, size, channels) for each of `preprocessings`, and
    gives logits (batch, classes). One that was fitted on a feature file has no preprocessing, and takes features.

    With `uses_landmarks` there is one more, last, input (batch, 68, 2): x and y in the faces of the first
    preprocessing, as shares of their side, so that 0 and 1 are the edges.
    """

    temperature: Tensor
    has_views = False  # whether `forward(..., tta=True)` differs from the single view
    uses_landmarks = False

    def __init__(self, spec: Spec, classes: Sequence[str], preprocessings: Sequence[Preprocessing]) -> None:
        super().__init__()
        self.spec = spec  # rebuilds this recognizer
        self.classes = tuple(classes)
        self.preprocessings = tuple(preprocessings)
        self.register_buffer("temperature", torch.tensor(1.0))

    def embeddings(self, *inputs: Tensor) -> Tensor:
        """What the last layer decides on: (batch, width)."""
        raise NotImplementedError

    def probabilities(self, *inputs: Tensor, tta: bool = False) -> Tensor:
        return (self(*inputs, tta=tta) / self.temperature).softmax(1)

    @torch.inference_mode()
    def predict(
        self, crops: Sequence[Pixels | Image], *, tta: bool = False, landmarks: Sequence[Points] | None = None
    ) -> list[dict[str, float]]:
        """Give calibrated probabilities for grey or RGB face crops of any size.

        A recognizer that uses landmarks takes 68 for each crop, in its pixels, or else has dlib find them.
        """
        if not self.preprocessings:
            raise UserError("This checkpoint was fitted on a feature file, so it cannot read images.")
        if isinstance(crops, np.ndarray) and (crops.ndim == 2 or (crops.ndim == 3 and crops.shape[2] in (1, 3, 4))):
            raise UserError("predict takes a list of faces, and this is one. Call predict([face]).")
        if not all(isinstance(crop, np.ndarray | Image) for crop in crops):
            raise UserError("predict takes a list of arrays or PIL images. For files, use ferlab.predict.")
        if landmarks is not None and (np.shape(landmarks) != (len(crops), 68, 2) or not np.isfinite(landmarks).all()):
            raise UserError(
                f"landmarks should be finite, of shape ({len(crops)}, 68, 2): x and y in each crop's pixels."
            )
        self.eval()
        rows: list[Any] = []
        for start in range(0, len(crops), BATCH_SIZE):
            batch = [to_pixels(crop) if isinstance(crop, Image) else crop for crop in crops[start : start + BATCH_SIZE]]
            prepared: list[NDArray[Any]] = [np.stack(list(map(prepare, batch))) for prepare in self.preprocessings]
            if self.uses_landmarks:
                given = [None] * len(batch) if landmarks is None else landmarks[start : start + BATCH_SIZE]
                prepared.append(np.stack(list(map(_shares, batch, given))))
            inputs = (torch.from_numpy(each).to(self.temperature.device) for each in prepared)
            rows += self.probabilities(*inputs, tta=tta).tolist()
        return [dict(zip(self.classes, row, strict=True)) for row in rows]


def _shares(crop: Pixels, points: Points | None) -> Points:
    if points is None:
        points = find_landmarks(np.atleast_3d(crop), whole(crop), find_landmark_model(None))
    return ((np.asarray(points) + 0.5) / crop.shape[1::-1]).astype(np.float32)

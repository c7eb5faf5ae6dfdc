from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL.Image import Image
from torch import Tensor, nn

from ferlab.errors import UserError
from ferlab.faces.images import to_pixels
from ferlab.faces.preprocessing import Preprocessing
from ferlab.parts import Spec

BATCH_SIZE = 128


class Recognizer(nn.Module):
    """`forward` takes a batch of prepared faces (batch, size, size, channels) for each of `preprocessings`, and
    gives logits (batch, classes). One that was fitted on a feature file has no preprocessing, and takes features.
    """

    temperature: Tensor
    has_views = False  # whether `forward(..., tta=True)` differs from the single view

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
    def predict(self, crops: Sequence[NDArray[np.uint8] | Image], *, tta: bool = False) -> list[dict[str, float]]:
        """Give calibrated probabilities for grey or RGB face crops of any size."""
        if not self.preprocessings:
            raise UserError("This checkpoint was fitted on a feature file, so it cannot read images.")
        if isinstance(crops, np.ndarray) and (crops.ndim == 2 or (crops.ndim == 3 and crops.shape[2] in (1, 3, 4))):
            raise UserError("predict takes a list of faces, and this is one. Call predict([face]).")
        self.eval()
        rows: list[Any] = []
        for start in range(0, len(crops), BATCH_SIZE):
            batch = [to_pixels(crop) if isinstance(crop, Image) else crop for crop in crops[start : start + BATCH_SIZE]]
            prepared = (np.stack([prepare(crop) for crop in batch]) for prepare in self.preprocessings)
            inputs = (torch.from_numpy(faces).to(self.temperature.device) for faces in prepared)
            rows += self.probabilities(*inputs, tta=tta).tolist()
        return [dict(zip(self.classes, row, strict=True)) for row in rows]

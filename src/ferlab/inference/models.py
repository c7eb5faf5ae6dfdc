"""The bundled model, an exported file and a checkpoint, behind one interface."""

from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ferlab.errors import UserError
from ferlab.faces.preprocessing import Preprocessing
from ferlab.inference.exported import Exported

BUNDLED = Path(__file__).with_name("bundled.onnx")
_BATCH_PIXELS = 128 * 48 * 48


class Model(Protocol):
    """Takes a batch of faces for each of `preprocessings`, then landmarks if it uses them, as a recognizer does."""

    classes: tuple[str, ...]
    preprocessings: tuple[Preprocessing, ...]
    uses_landmarks: bool
    synthetic: bool  # trained on drawn faces

    def probabilities(self, *inputs: NDArray[Any]) -> NDArray[np.float32]: ...


class Trained:
    def __init__(self, path: Path) -> None:
        from ferlab.recognizers.checkpoint import load_checkpoint
        from ferlab.runs.checkpoints import one_checkpoint

        checkpoint = load_checkpoint(one_checkpoint(path))
        self.recognizer, self.provenance = checkpoint.recognizer, checkpoint.provenance
        self.classes, self.preprocessings = self.recognizer.classes, self.recognizer.preprocessings
        self.uses_landmarks, self.synthetic = self.recognizer.uses_landmarks, self.provenance.synthetic
        if not self.preprocessings:
            raise UserError(f"{path} was fitted on a feature file, so it cannot read images.")

    def probabilities(self, *inputs: NDArray[Any]) -> NDArray[np.float32]:
        import torch

        size = max(1, _BATCH_PIXELS // max(each.size for each in self.preprocessings) ** 2)
        with torch.inference_mode():
            batches = zip(*(torch.tensor(rows).split(size) for rows in inputs), strict=True)
            return torch.cat([self.recognizer.probabilities(*batch) for batch in batches]).numpy()


def open_model(path: Path) -> Model:
    if path.suffix.lower() != ".onnx":
        return Trained(path)
    if not path.is_file():
        raise UserError(f"{path} is not a file. `ferlab export` writes one from a checkpoint.")
    return Exported(path.read_bytes(), path)

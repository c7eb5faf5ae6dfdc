"""Comparing an exported file with its checkpoint."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ferlab.errors import UserError
from ferlab.faces.images import resize
from ferlab.inference.export.samples import Sample, prepared
from ferlab.inference.exported import Exported
from ferlab.inference.models import Trained

TOLERANCE = 1e-3  # in any probability. Reordered sums give about 1e-6
LEAST_AGREEMENT = 0.8  # of int8. A sound one has over 0.95
_RESHAPED_FACES = 8
_TINT = np.array([1.0, 0.8, 0.6])


@dataclass(frozen=True, kw_only=True)
class Cost:
    """Of int8, on one sample."""

    accuracy: float
    float_accuracy: float
    lost: int  # faces that only the checkpoint gets right
    won: int
    agreement: float


def largest_difference(model: Trained, file: Exported, sample: Sample) -> float:
    """Refuses a file that differs on these faces as they are, or in other sizes, colours and batches."""
    differences = [
        np.abs(file.probabilities(*inputs) - model.probabilities(*prepared(model, inputs))).max()
        for inputs in _forms(sample.inputs)
    ]
    if not (largest := float(np.max(differences))) <= TOLERANCE:
        raise UserError(
            f"The ONNX graph differs from the checkpoint by {largest:.2g} in probability on {sample}, "
            f"and {TOLERANCE} is allowed. Nothing was written. `ferlab predict` can use the checkpoint itself."
        )
    return largest


def cost_of(model: Trained, file: Exported, sample: Sample) -> Cost:
    names = np.array(model.classes, object)
    exact = names[model.probabilities(*prepared(model, sample.inputs)).argmax(1)]
    rough = names[file.probabilities(*sample.inputs).argmax(1)]
    right, still_right, agreement = exact == sample.labels, rough == sample.labels, float(np.mean(exact == rough))
    if agreement < LEAST_AGREEMENT:
        raise UserError(
            f"In int8 this model gives the checkpoint's answer on only {agreement:.0%} of {sample}. "
            "Nothing was written. Export it without int8."
        )
    return Cost(
        accuracy=still_right.mean(),
        float_accuracy=right.mean(),
        lost=int((right & ~still_right).sum()),
        won=int((still_right & ~right).sum()),
        agreement=agreement,
    )


def _forms(inputs: Sequence[NDArray[Any]]) -> Iterator[Sequence[NDArray[Any]]]:
    yield inputs
    yield [rows[:1] for rows in inputs]
    for across, down, coloured in ((3, 2, True), (0.8, 0.7, False)):  # so that the graph shrinks and enlarges them
        few = [rows[:_RESHAPED_FACES] for rows in inputs]
        yield [_reshaped(rows, across, down, coloured) if rows.dtype == np.uint8 else rows for rows in few]


def _reshaped(faces: NDArray[np.uint8], across: float, down: float, coloured: bool) -> NDArray[np.uint8]:
    side = faces.shape[1]
    resized = np.array([resize(face, round(side * across), round(side * down)) for face in faces])
    return (resized * _TINT).astype(np.uint8) if coloured else np.ascontiguousarray(resized[..., :1])

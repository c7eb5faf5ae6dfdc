"""What a method's procedure is given for one split, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from pytorch_lightning.loggers import Logger

from ferlab.data.dataset import Dataset
from ferlab.data.manifest import Indices
from ferlab.evaluation.metrics import Probabilities
from ferlab.evaluation.scoring import Inputs, apply
from ferlab.recognizers import Recognizer
from ferlab.recognizers.checkpoint import Checkpoint, Provenance
from ferlab.runs.config import RunConfig
from ferlab.runs.data import RunData
from ferlab.runs.trainer_arguments import device_of


@dataclass(frozen=True, kw_only=True)
class Stage:
    """A resumable piece of a run, with a folder of its own. It has no test rows: only the final scoring does."""

    config: RunConfig
    data: RunData
    identity: str  # the run's
    train: Indices
    val: Indices
    folder: Path
    fold: int | None = None
    name: str = ""
    logger: Logger | None = None

    @property
    def dataset(self) -> Dataset:
        return self.data.dataset

    @property
    def device(self) -> torch.device:
        return device_of(self.config)

    def within(self, name: str, **changes: Any) -> Self:
        return replace(self, folder=self.folder / name, name=f"{self.name}/{name}".lstrip("/"), **changes)

    def log(self, row: Mapping[str, float]) -> None:
        if self.logger:
            named = {f"{self.name}/{key}".lstrip("/"): value for key, value in row.items()}
            self.logger.log_metrics(named, int(row["step"]))

    def inputs(self, recognizer: Recognizer) -> Inputs:
        faces = [self.data.open(preprocessing).faces for preprocessing in recognizer.preprocessings]
        points = self.data.landmarks(recognizer.preprocessings[0]) if recognizer.uses_landmarks else None
        return [source for source in (*faces, self.dataset.manifest.features, points) if source is not None]

    def logits(self, recognizer: Recognizer, rows: Indices, *, tta: bool = False) -> NDArray[np.float64]:
        recognizer.to(self.device).eval()
        return apply(lambda *batch: recognizer(*batch, tta=tta), self.inputs(recognizer), rows, self.device)

    def val_targets(self, on_distributions: bool) -> Probabilities:
        """What calibration aims at. One-hot labels would sharpen a model of distributions, and spoil them."""
        manifest = self.dataset.manifest
        if on_distributions and manifest.distributions is not None:
            return manifest.distributions[self.val]
        return np.eye(len(manifest.classes))[manifest.labels[self.val]]

    def provenance(self, parts: Sequence[Provenance] = (), *, on_distributions: bool) -> Provenance:
        """That of a model fitted here, together with that of the finished `parts` in it."""
        keys, hashes = self.dataset.row_keys, self.dataset.image_hashes
        return Provenance(
            dataset=self.dataset.manifest.name,
            synthetic=self.dataset.manifest.synthetic or any(part.synthetic for part in parts),
            on_distributions=on_distributions,
            trained_rows=_union(keys[self.train], *(part.trained_rows for part in parts)),
            trained_images=_union(hashes[self.train], *(part.trained_images for part in parts)),
            validated_rows=_union(keys[self.val], *(part.validated_rows for part in parts)),
            validated_images=_union(hashes[self.val], *(part.validated_images for part in parts)),
        )


@dataclass(frozen=True, kw_only=True)
class Fitted:
    checkpoint: Checkpoint  # calibrated
    val_logits: NDArray[np.float64]  # from a model that was not trained on those rows
    figures: dict[str, float]  # go into metrics.json as they are
    history: list[dict[str, Any]] = field(default_factory=list)
    centers: NDArray[np.float32] | None = None  # the loss's class centres
    label_groups: list[Probabilities] = field(default_factory=list)  # the training distributions in each
    # Other predictors, by name, to score beside the result: on the validation rows, and on whichever are asked.
    val_rivals: dict[str, Probabilities] = field(default_factory=dict)
    rivals: Callable[[Indices], dict[str, Probabilities]] = lambda rows: {}


def _union(*keys: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.unique(np.concatenate(keys))

"""The faces that an export is checked, calibrated and measured on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ferlab.data.dataset import open_dataset, shared_rows
from ferlab.data.manifest import Indices, Manifest
from ferlab.data.points import as_shares, open_with_landmarks
from ferlab.errors import UserError
from ferlab.inference.cutting import Cutter, stacked
from ferlab.inference.exported import face_inputs, unfiltered
from ferlab.inference.models import Trained
from ferlab.inference.sources import list_sources

CHECKED, CALIBRATING, MEASURED = 256, 512, 5000  # faces, at most


@dataclass(frozen=True)
class Sample:
    inputs: list[NDArray[Any]]  # as the exported file takes them
    origin: str  # as in "256 validation faces of fer2013"
    labels: NDArray[np.object_] | None = None  # by name

    def __str__(self) -> str:
        return f"{len(self.inputs[0]):,} {self.origin}"


def prepared(model: Trained, inputs: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
    """What the checkpoint takes, from what the file takes, by the code that fills the cache."""
    cuts = list(face_inputs(model.preprocessings).values())
    faces = [np.array([each(crop) for crop in inputs[cuts.index(unfiltered(each))]]) for each in model.preprocessings]
    return [*faces, *inputs[len(cuts) :]]


def from_pictures(model: Trained, path: Path, landmark_model: Path | None) -> Sample:
    cuts = list(face_inputs(model.preprocessings).values())
    cutter = Cutter(cuts, landmarks=model.uses_landmarks, landmark_model=landmark_model)
    faces: list[list[NDArray[Any]]] = []
    for picture in (source.read() for source in list_sources(path) if not source.is_video and len(faces) < CHECKED):
        faces += [cutter.cut(picture, head) for head in cutter.heads(picture)]
    if not faces:
        raise UserError(f"faces={path} shows no face to check the export on.")
    return Sample(stacked(faces), f"{'face' if len(faces) == 1 else 'faces'} from {path}")


class DatasetSamples:
    """The checkpoint says which rows trained and validated it. For other data, the data set's own split does."""

    def __init__(self, model: Trained, manifest: Manifest, landmark_model: Path | None) -> None:
        if manifest.features is not None:
            raise UserError(f"{manifest.name} is a feature file, and has no faces.")
        opener: Any = partial(open_with_landmarks, source=None) if model.uses_landmarks else open_dataset
        self._model = model
        cuts = face_inputs(model.preprocessings).values()
        self._datasets = shared_rows(
            [opener(manifest, cut, skip_bad=True, landmark_model=landmark_model) for cut in cuts]
        )
        self._rows, keys = self._datasets[0].manifest, self._datasets[0].row_keys
        trained = np.isin(keys, model.provenance.trained_rows)
        validated = np.isin(keys, model.provenance.validated_rows)
        self._train = np.flatnonzero(trained if trained.any() else self._rows.splits == "train")
        self._val = np.flatnonzero(validated if validated.any() else self._rows.splits == "val")
        self._trained = trained

    def for_checking(self) -> Sample:
        """No label is read, so any rows will do."""
        if len(self._val):
            return self._sample(self._val, CHECKED, "validation ")
        return self._sample(np.arange(len(self._rows)), CHECKED, "")

    def for_int8(self) -> tuple[Sample, Sample]:
        """To calibrate on, and to measure the cost on."""
        known = [place for place, name in enumerate(self._rows.classes) if name in self._model.classes]
        if len(self._val):
            rows, kind = self._val, "validation (and refitting) " if self._trained[self._val].any() else "validation "
        else:  # a refit has trained on the rows that were held out, and its checkpoint no longer tells them apart
            rows, kind = np.flatnonzero(self._trained), "training "
        rows = rows[np.isin(self._rows.labels[rows], known)]
        if not len(self._train) or not len(rows):
            raise UserError(
                f"int8 is calibrated on training rows and measured on validation rows, and {self._rows.name} lacks "
                f"one or both. Name the data that trained this model ({self._model.provenance.dataset}) with dataset=."
            )
        return self._sample(self._train, CALIBRATING, "training "), self._sample(rows, MEASURED, kind)

    def _sample(self, rows: Indices, most: int, kind: str) -> Sample:
        rows = np.random.default_rng(0).permutation(rows)[:most]
        inputs: list[NDArray[Any]] = [dataset.faces[rows] for dataset in self._datasets if dataset.faces]
        if self._model.uses_landmarks:
            inputs.append(as_shares(self._datasets[0].take(rows)))
        origin = f"{kind}faces of {self._rows.name}" + " (drawn, not real)" * self._rows.synthetic
        return Sample(inputs, origin, np.array(self._rows.classes, object)[self._rows.labels[rows]])

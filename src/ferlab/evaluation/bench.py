"""The rows of an evaluation as any recognizer takes them, under any condition.

Occluders and corruptions go onto a canvas: the face at the data set's own size and colour, with no filter. Each
preprocessing then starts from that picture, so that every checkpoint, and every member of one, is shown the same.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ferlab.data.dataset import Dataset, open_dataset, shared_rows
from ferlab.data.manifest import Indices, Manifest
from ferlab.data.points import Source, as_shares, open_with_landmarks, source_at_hand
from ferlab.errors import UserError
from ferlab.evaluation.conditions import CLEAN, Condition
from ferlab.evaluation.matching import require_shared_classes
from ferlab.faces.preprocessing import Preprocessing
from ferlab.recognizers import Recognizer

CANVAS_SIZE = 224  # for a data set with no size of its own


class Shown(NamedTuple):
    faces: NDArray[np.uint8]  # (rows, size, size, channels), on the canvas
    covered: NDArray[np.bool_]  # (rows, size, size)


class Bench:
    def __init__(
        self,
        manifest: Manifest,
        recognizers: Sequence[Recognizer],
        conditions: Sequence[Condition],
        *,
        seed: int,
        landmarks: Source | None,
        landmark_model: Path | None,
        skip_bad: bool,
        device: torch.device,
    ) -> None:
        for recognizer in recognizers:
            _require_same_kind(recognizer, manifest)
            require_shared_classes(manifest, recognizer.classes)
        self.seed, self.device, self.has_faces = seed, device, manifest.features is None
        self.conditions = list(conditions) if self.has_faces else [CLEAN]
        occludes = any(condition.occlusion for condition in self.conditions)
        needs_landmarks = occludes or any(recognizer.uses_landmarks for recognizer in recognizers)
        self.landmark_source = (landmarks or source_at_hand([manifest], landmark_model)) if needs_landmarks else None
        self.occluded_by = self.landmark_source if occludes else None

        options: dict[str, Any] = {"skip_bad": skip_bad, "landmark_model": landmark_model}

        def canvas(align: bool) -> Dataset:
            plain = Preprocessing(size=manifest.image_size or CANVAS_SIZE, channels=manifest.channels, align=align)
            if self.landmark_source:
                return open_with_landmarks(manifest, plain, source=self.landmark_source, **options)
            return open_dataset(manifest, plain, **options)

        wanted = dict.fromkeys(each for recognizer in recognizers for each in recognizer.preprocessings)
        aligns = {each.align for each in wanted} or {False}
        opened = shared_rows([*map(canvas, aligns), *(open_dataset(manifest, each, **options) for each in wanted)])
        self._canvases = dict(zip(aligns, opened, strict=False))
        self._clean = dict(zip(wanted, opened[len(aligns) :], strict=True))
        self._shares = {align: as_shares(each) for align, each in self._canvases.items() if self.landmark_source}
        self.dataset = next(iter((self._clean or self._canvases).values()))

    def shown(self, recognizer: Recognizer, rows: Indices, condition: Condition = CLEAN) -> Shown:
        """Framed as the recognizer's first preprocessing frames a face."""
        return self._shown(recognizer.preprocessings[0].align, rows, condition)

    def inputs(self, recognizer: Recognizer, rows: Indices, condition: Condition) -> list[Tensor]:
        """The landmarks among them are those of the clean face."""
        wanted, arrays = recognizer.preprocessings, list[Any]()
        if (features := self.dataset.manifest.features) is not None:
            arrays.append(features[rows])
        elif condition == CLEAN:  # by the very way that a run takes, so that its score comes out again
            arrays += [_faces(self._clean[each], rows) for each in wanted]
        else:
            shown = {align: self._shown(align, rows, condition).faces for align in {each.align for each in wanted}}
            arrays += [np.stack(list(map(prepare, shown[prepare.align]))) for prepare in wanted]
        if recognizer.uses_landmarks:
            arrays.append(self._shares[wanted[0].align][rows])
        return [torch.from_numpy(array).to(self.device) for array in arrays]

    def _shown(self, align: bool, rows: Indices, condition: Condition) -> Shown:
        canvas = self._canvases[align]
        points = [None] * len(rows) if canvas.landmarks is None else canvas.landmarks[rows]
        samples = zip(_faces(canvas, rows), points, canvas.manifest.ids[rows], strict=True)
        changed = (condition(face, landmarks, seed=self.seed, id=id) for face, landmarks, id in samples)
        return Shown(*map(np.stack, zip(*changed, strict=True)))


def _faces(dataset: Dataset, rows: Indices) -> NDArray[np.uint8]:
    assert dataset.faces is not None
    return dataset.faces[rows]


def _require_same_kind(recognizer: Recognizer, manifest: Manifest) -> None:
    if recognizer.preprocessings and manifest.features is not None:
        raise UserError(f"This checkpoint reads images, and {manifest.name} is a feature file. Name a set of images.")
    if not recognizer.preprocessings and manifest.features is None:
        raise UserError(
            f"This checkpoint was fitted on a feature file, so it cannot read the images of {manifest.name}. "
            "Name a feature file, such as dataset=sjaffe."
        )

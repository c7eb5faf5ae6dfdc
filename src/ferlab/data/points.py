"""68 landmarks on every face of a data set: its own, dlib's, or the mean face's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ferlab.data.cache.preparation import annotated_points
from ferlab.data.dataset import Dataset, open_dataset
from ferlab.data.manifest import Manifest
from ferlab.errors import UserError
from ferlab.faces import landmarks
from ferlab.faces.mean_face import MEAN_FACE
from ferlab.faces.preprocessing import Preprocessing

Source = Literal["dataset", "dlib", "template"]
TITLES: dict[Source, str] = {"dataset": "the data set's own", "dlib": "dlib's", "template": "the mean-face template"}


def source_at_hand(manifests: Sequence[Manifest], landmark_model: Path | None) -> Source:
    """The first source that has points for every row. A model that the user named counts, so that a typo shows."""
    if all((annotated_points(manifest) == 68).all() for manifest in manifests):
        return "dataset"
    return "dlib" if landmark_model or landmarks.DEBIAN_MODEL.is_file() else "template"


def open_with_landmarks(
    manifest: Manifest,
    preprocessing: Preprocessing,
    *,
    source: Source | None,
    skip_bad: bool = False,
    landmark_model: Path | None = None,
) -> Dataset:
    """The faces are cut out alike for every source. None takes the first at hand, and `landmark_source` tells which."""
    source = source or source_at_hand([manifest], landmark_model)
    if source == "dataset" and (lacking := int((annotated_points(manifest) < 68).sum())):
        raise UserError(
            f"landmarks=dataset: {lacking:,} of the {len(manifest):,} faces of {manifest.name} have no 68 landmarks. "
            "Use landmarks=dlib, or landmarks=template."
        )
    dataset = open_dataset(
        _with_five_points(manifest) if source == "dlib" else manifest,
        preprocessing,
        skip_bad=skip_bad,
        landmarks=source != "template",
        landmark_model=landmark_model,
    )
    if dataset.faces is None:
        return dataset
    points, facts = dataset.landmarks, dataset.manifest.facts | {"landmarks": TITLES[source]}
    if source == "template":
        points = np.tile(MEAN_FACE * preprocessing.size - 0.5, (len(dataset), 1, 1))
        if preprocessing.align:
            facts["landmarks"] += f", on faces aligned by {dataset.manifest.facts['landmarks']}"
    # With the data set's own points again, which the fingerprint covers.
    kept = pd.Index(manifest.ids).get_indexer(dataset.manifest.ids)
    rows = replace(
        dataset.manifest, facts=facts, landmarks=None if manifest.landmarks is None else manifest.landmarks[kept]
    )
    return replace(dataset, manifest=rows, landmarks=points, landmark_source=source)


def as_shares(dataset: Dataset) -> NDArray[np.float32]:
    """The data set's landmarks as a recognizer takes them, with the face's edges at 0 and 1."""
    assert dataset.landmarks is not None
    assert dataset.faces is not None
    return (dataset.landmarks + 0.5) / dataset.faces.shape[1]


def _with_five_points(manifest: Manifest) -> Manifest:
    """Eyes, nose tip and mouth corners frame and align a face as all 68 do, and leave it to dlib to find those."""
    points = manifest.landmarks
    if points is None or points.shape[1] != 68:
        return manifest
    five = [points[:, 36:42].mean(1), points[:, 42:48].mean(1), points[:, 30], points[:, 48], points[:, 54]]
    return replace(manifest, landmarks=np.stack(five, 1))

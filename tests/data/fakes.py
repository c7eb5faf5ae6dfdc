"""A data set of labels alone, for what never looks at pixels."""

import numpy as np

from ferlab.data.dataset import Dataset
from ferlab.data.manifest import Manifest


def fake_dataset(labels, *, splits=None, subjects=None, images=None, ids=None, classes=None):
    count = len(labels)

    def texts(values):
        return np.array([""] * count if values is None else [str(value) for value in values], dtype=object)

    manifest = Manifest(
        name="fake",
        classes=classes or tuple(f"class{label}" for label in range(max(labels) + 1)),
        ids=texts(range(count) if ids is None else ids),
        labels=np.array(labels),
        splits=texts(splits),
        subjects=texts(subjects),
    )
    hashes = np.arange(count) if images is None else np.array(images)
    return Dataset(manifest=manifest, faces=None, landmarks=None, image_hashes=hashes, skipped=(), faceless=())

"""A small data set with every flaw that an inspection looks for."""

import numpy as np

from ferlab.data.dataset import open_dataset
from ferlab.data.manifest import Manifest
from ferlab.faces.preprocessing import Preprocessing

ROWS = [  # image, label, split, subject
    (0, 0, "train", "ann"),
    (0, 0, "train", "ann"),
    (1, 0, "train", "bob"),
    (2, 1, "train", ""),
    (1, 1, "val", "cy"),
    (3, 0, "val", ""),
    (0, 0, "test", "bob"),
    (4, 1, "test", "di"),
]
BLANK_ROW = 5


def flawed_dataset(**changes):
    images, labels, splits, subjects = zip(*ROWS, strict=True)
    pixels = np.random.default_rng(0).integers(256, size=(5, 16, 16, 3), dtype=np.uint8)
    pixels[3:] = 200, 30, 90
    pixels[4, -1, -1, 2] += 1  # as near to blank as can be
    fields = {
        "name": "flawed",
        "classes": ("happiness", "anger"),
        "ids": np.array([f"row{row}" for row in range(len(ROWS))], object),
        "labels": np.array(labels),
        "splits": np.array(splits, object),
        "subjects": np.array(subjects, object),
        "pixels": pixels[list(images)],
    }
    return open_dataset(Manifest(**fields | changes), Preprocessing(size=16, channels=3), skip_bad=True)

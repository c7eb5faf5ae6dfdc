"""A data set's classes against a checkpoint's, by name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ferlab.data.manifest import Manifest
from ferlab.errors import UserError


def require_shared_classes(rows: Manifest, classes: Sequence[str]) -> None:
    present = [rows.classes[label] for label in np.unique(rows.labels)]
    if not set(present).intersection(classes):
        raise UserError(
            f"The checkpoint knows {', '.join(classes)}, and these rows of {rows.name} are {', '.join(present)}. "
            "Classes match by name, and none does. Rename the data's, or name another data set."
        )


def in_own_classes(rows: Manifest, classes: Sequence[str]) -> Manifest:
    """Labels as positions in `classes`, and -1 for others. Distributions hold only over the same set of classes."""
    positions = np.array([classes.index(name) if name in classes else -1 for name in rows.classes], np.int64)
    votes = rows.distributions if set(classes) == set(rows.classes) else None
    return replace(
        rows,
        classes=tuple(classes),
        labels=positions[rows.labels],
        distributions=None if votes is None else votes[:, positions.argsort()],
    )


def unknown_classes(rows: Manifest, classes: Sequence[str]) -> Counter[str]:
    """How many rows there are of each class that the checkpoint lacks."""
    return Counter(name for label in np.sort(rows.labels) if (name := rows.classes[label]) not in classes)

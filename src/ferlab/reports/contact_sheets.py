"""The sections that show a data set's faces."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ferlab.data.audit import Audit
from ferlab.data.dataset import Dataset
from ferlab.data.manifest import Indices, Strings
from ferlab.reports.blocks import Block, Row, Section
from ferlab.reports.pictures import Gallery, Picture

Augment = Callable[[Indices], NDArray[np.uint8]]

_FACES_PER_CLASS = 8
_EXAMPLE_GROUPS = 10
_COPIES_PER_GROUP = 4


def contact_sheet(dataset: Dataset, augment: Augment | None) -> Section:
    if dataset.faces is None:
        return Section("Faces", [])
    manifest, rng = dataset.manifest, np.random.default_rng(0)
    views = {"": dataset.faces.__getitem__} | ({", augmented": augment} if augment else {})
    blocks: list[Block] = []
    for position in np.unique(manifest.labels):
        rows = rng.permutation(np.flatnonzero(manifest.labels == position))[:_FACES_PER_CLASS]
        galleries = [
            Gallery(manifest.classes[position] + suffix, list(map(Picture.of, view(rows), manifest.ids[rows])))
            for suffix, view in views.items()
        ]
        blocks.append(Row(galleries))
    return Section("Faces", blocks, "Picked at random from each class. Point at a face to see its id.")


def example_sections(dataset: Dataset, splits: Strings, found: Audit) -> list[Section]:
    if (faces := dataset.faces) is None:
        return []
    manifest = dataset.manifest

    def gallery(group: Indices) -> Gallery:
        # Copies from two labels and two splits come first, so that the few shown bear out the finding.
        telling = [group[np.unique(column[group], return_index=True)[1][:2]] for column in (manifest.labels, splits)]
        rows = np.sort(list(dict.fromkeys(np.concatenate([*telling, group])))[:_COPIES_PER_GROUP])
        captions = [f"{manifest.classes[manifest.labels[row]]}\n{splits[row]}" for row in rows]
        return Gallery(f"{len(group):,} copies", list(map(Picture.of, faces[rows], manifest.ids[rows], captions)))

    findings = {
        "Examples of duplicates across splits": [rows for rows in found.duplicates if len(set(splits[rows])) > 1],
        "Examples of duplicates within a split": [rows for rows in found.duplicates if len(set(splits[rows])) == 1],
        "Examples of conflicting labels": found.conflicts,
    }
    return [
        Section(title, [Row([gallery(rows) for rows in groups[:_EXAMPLE_GROUPS]])])
        for title, groups in findings.items()
        if groups
    ]

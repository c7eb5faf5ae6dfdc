"""What can spoil a score before any training: repeated images, labels that disagree, shared people, blank images."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ferlab.data.dataset import Dataset, Faces
from ferlab.data.manifest import SPLITS, Indices, Manifest, Strings

_CHUNK_BYTES = 2**24


@dataclass(frozen=True)
class Overlap:
    """How many of a split's items (its rows, or its subjects) other splits have too."""

    count: int
    distinct: int
    elsewhere: int  # in any other split
    also_in: dict[str, int]  # by other split


@dataclass(frozen=True)
class Audit:
    images: dict[str, Overlap]  # by split
    subjects: dict[str, Overlap]  # by split; empty where no subject is known
    duplicates: list[Indices]  # the rows of each image that occurs more than once
    conflicts: list[Indices]  # those groups whose labels differ
    shared_subjects: dict[str, list[str]]  # the splits of each subject that has several
    blank: Indices


def audit(dataset: Dataset, splits: Strings) -> Audit:
    manifest = dataset.manifest
    duplicates = _duplicate_groups(dataset.image_hashes)
    known = manifest.subjects != ""
    memberships = set(zip(manifest.subjects[known], splits[known], strict=True))
    subjects, their_splits = np.array(sorted(memberships), dtype=object).reshape(-1, 2).T
    return Audit(
        images=_overlaps(dataset.image_hashes, splits),
        subjects=_overlaps(subjects, their_splits),
        duplicates=duplicates,
        conflicts=[rows for rows in duplicates if np.ptp(manifest.labels[rows])],
        shared_subjects={subjects[rows[0]]: split_names(their_splits[rows]) for rows in _duplicate_groups(subjects)},
        blank=np.empty(0, np.int64) if dataset.faces is None else _blank_rows(dataset.faces),
    )


def class_counts(manifest: Manifest, splits: Strings) -> dict[str, dict[str, int]]:
    """By split, then class, as in `Manifest.official_counts`."""
    counts = {}
    for split in split_names(splits):
        tally = np.bincount(manifest.labels[splits == split], minlength=len(manifest.classes))
        counts[split] = dict(zip(manifest.classes, tally.tolist(), strict=True))
    return counts


def split_names(splits: Strings) -> list[str]:
    """Train, val and test in that order, and "fold 2" before "fold 10"."""
    present = set(splits)
    others = sorted(present.difference(SPLITS), key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(9), name))
    return [*(split for split in SPLITS if split in present), *others]


def _overlaps(items: NDArray[Any], splits: Strings) -> dict[str, Overlap]:
    names = split_names(splits)
    distinct, codes = np.unique(items, return_inverse=True)
    members = [codes[splits == name] for name in names]
    occurs = np.zeros((len(distinct), len(names)), bool)
    for position, own in enumerate(members):
        occurs[own, position] = True
    overlaps = {}
    for position, (name, own) in enumerate(zip(names, members, strict=True)):
        found = occurs[own]  # (items of this split, splits)
        also_in = {
            other: count for other, count in zip(names, found.sum(axis=0).tolist(), strict=True) if other != name
        }
        overlaps[name] = Overlap(len(own), int(occurs[:, position].sum()), int((found.sum(axis=1) > 1).sum()), also_in)
    return overlaps


def _duplicate_groups(items: NDArray[Any]) -> list[Indices]:
    """The positions of each repeated item, in the order of first appearance."""
    _, codes, counts = np.unique(items, return_inverse=True, return_counts=True)
    groups: dict[int, list[int]] = {}
    for row in np.flatnonzero(counts[codes] > 1).tolist():
        groups.setdefault(codes[row], []).append(row)
    return [np.array(rows) for rows in groups.values()]


def _blank_rows(faces: Faces) -> Indices:
    count, channels = faces.shape[0], faces.shape[-1]
    step = math.ceil(_CHUNK_BYTES / math.prod(faces.shape[1:]))
    blank = np.zeros(count, bool)
    for start in range(0, count, step):
        rows = np.arange(start, min(start + step, count))
        values = faces[rows].reshape(len(rows), -1)
        blank[rows] = (values[:, channels:] == values[:, :-channels]).all(axis=1)  # each pixel equals the one before
    return np.flatnonzero(blank)

"""Dealing rows into parts. Written here, so that a split stays the same whatever library versions are installed."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ferlab.data.manifest import Indices, Strings


def linked_groups(subjects: Strings, image_hashes: Indices) -> Indices:
    """Number the groups that rows form by sharing a subject or an image, directly or through other rows."""
    count = len(subjects)
    known = np.flatnonzero(subjects != "")
    rows = np.concatenate([np.arange(count), known])
    first_alike = np.concatenate([_first_alike(image_hashes), known[_first_alike(subjects[known])]])
    links = coo_array((np.ones(len(rows)), (rows, first_alike)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)


def deal(groups: Indices, labels: Indices, parts: int, seed: int) -> Indices:
    """Give each row one of `parts` parts, keeping groups whole and each class spread as evenly as they allow."""
    rng = np.random.RandomState(seed)  # the one generator whose stream NumPy has frozen
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    counts = np.zeros((len(sizes), labels.max() + 1))  # (groups, classes)
    np.add.at(counts, (groups, labels), 1)
    shares = counts / np.maximum(counts.sum(0), 1)
    shuffled = rng.permutation(len(sizes))

    part_of_group = np.empty(len(sizes), np.int64)
    held, part_sizes = np.zeros((parts, counts.shape[1])), np.zeros(parts)
    several = shuffled[sizes[shuffled] > 1]
    for group in several[np.argsort(-sizes[several], kind="stable")]:
        # To the part that has least of this group's classes so far; rounded, so that ties fall alike on every CPU.
        part = np.lexsort((part_sizes, (held @ shares[group]).round(12)))[0]
        part_of_group[group] = part
        held[part] += shares[group]
        part_sizes[part] += sizes[group]

    singles = shuffled[sizes[shuffled] == 1]
    by_class = singles[np.argsort(counts[singles].argmax(1), kind="stable")]
    part_of_group[by_class] = np.resize(np.argsort(part_sizes, kind="stable"), len(by_class))
    return part_of_group[groups]


def _first_alike(values: Strings | Indices) -> Indices:
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    return first[inverse]

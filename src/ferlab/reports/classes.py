"""The section on each class: the confusion matrix, and the figures that follow from it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ferlab.reports.blocks import ABSENT, Cell, Confusion, Row, Section, Table


def confusion_counts(predictions: pd.DataFrame, classes: Sequence[str]) -> NDArray[np.int64]:
    """(K, K) counts by label, then prediction."""
    positions, size = pd.Index(classes), len(classes)
    pairs = [positions.get_indexer(predictions[column]) for column in ("label", "prediction")]
    # A name outside `classes` has position -1, which this refuses instead of counting it in the wrong cell.
    return np.bincount(np.ravel_multi_index(pairs, (size, size)), minlength=size**2).reshape(size, size)


def classes_section(counts: NDArray[np.int64], classes: Sequence[str], samples: str) -> Section:
    rows: list[list[str | Cell]] = [
        [name, f"{count:,}", _share(hits, count), _share(hits, predicted), _share(2 * hits, count + predicted)]
        for name, hits, count, predicted in zip(classes, counts.diagonal(), counts.sum(1), counts.sum(0), strict=True)
    ]
    blocks = [Confusion(classes, counts.tolist()), Table(["Class", "Samples", "Recall", "Precision", "F1"], rows)]
    note = f"{samples} by label (rows) and prediction (columns). A cell shows its percentage of the row, and its count."
    return Section("Classes", [Row(blocks)], note)


def _share(part: int, whole: int) -> Cell:
    return Cell(f"{part / whole:.1%}", bar=part / whole) if whole else Cell(ABSENT)

"""The proof that a borrowed checkpoint has not seen the rows that a run holds out."""

from pathlib import Path

import numpy as np

from ferlab.data.dataset import Dataset
from ferlab.data.splits import Split
from ferlab.errors import UserError
from ferlab.recognizers.checkpoint import Checkpoint, Provenance
from ferlab.runs.borrowing import borrow, file_of
from ferlab.runs.stage import Stage

# Data sets repeat a few of their images (FER2013 8%). Beyond this share it is the same rows under other names.
DUPLICATE_SHARE = 0.5


def vetted(path: Path, stage: Stage) -> Checkpoint:
    """Check it against every split of the run, and give the one for this stage. No file is loaded twice."""
    own, on_test = borrow(path, stage.fold), stage.config.split_protocol().select_on_test
    for split in stage.data.splits.each:
        checkpoint = own if file_of(path, split.fold) == file_of(path, stage.fold) else borrow(path, split.fold)
        _refuse_seen(path, checkpoint.provenance, stage.dataset, split, on_test=on_test)
    return own


def _refuse_seen(path: Path, provenance: Provenance, dataset: Dataset, split: Split, *, on_test: bool) -> None:
    """`on_test` is a protocol that selects on test anyway, and says so."""
    trained = "trained", provenance.trained_rows, provenance.trained_images
    selected = "selected", provenance.validated_rows, provenance.validated_images
    checks = [(trained, "test", split.test), (trained, "validation", split.val)]
    checks += [] if on_test else [(selected, "test", split.test)]
    for (verb, keys, images), role, rows in checks:
        same, alike = np.isin(dataset.row_keys[rows], keys).sum(), np.isin(dataset.image_hashes[rows], images).sum()
        if seen := alike if alike > DUPLICATE_SHARE * len(rows) else same:
            raise UserError(
                f"{path} was {verb} on {seen:,} of this run's {len(rows):,} {role} rows, so its score would be "
                "too good. Train it with the same data set, protocol, split_seed and fold, and with refit=false."
            )

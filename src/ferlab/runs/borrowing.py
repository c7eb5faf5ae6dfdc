"""Finished checkpoints that a run builds on, and the proof that they have not seen the rows it holds out."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ferlab.data.dataset import Dataset
from ferlab.data.manifest import Indices
from ferlab.data.splits import Split
from ferlab.errors import UserError
from ferlab.files import read_json
from ferlab.recognizers.checkpoint import Checkpoint, Provenance, load_checkpoint
from ferlab.runs.folder import BEST, RECORD

if TYPE_CHECKING:
    from ferlab.runs.stage import Stage

# Data sets repeat a few of their images (FER2013 8%). Beyond this share it is the same rows under other names.
DUPLICATE_SHARE = 0.5


def borrow(path: Path, fold: int | None) -> Checkpoint:
    """Open a checkpoint, or a run's folder; of a cross-validated run, the same fold's."""
    record = (path if path.is_dir() else path.parent) / RECORD
    if record.is_file() and not read_json(record)["finished"]:
        raise UserError(f"{path} has not finished. First run: {read_json(record)['command']}")
    return load_checkpoint(_file(path, fold))


def vetted(path: Path, stage: "Stage") -> Checkpoint:
    """Check it against every split of the run, and give the one for this stage."""
    own = borrow(path, stage.fold)
    for split in stage.data.splits.each:
        checkpoint = own if _file(path, split.fold) == _file(path, stage.fold) else borrow(path, split.fold)
        on_test = stage.config.split_protocol().select_on_test
        _refuse_seen(path, checkpoint.provenance, stage.dataset, split, on_test=on_test)
    return own


def _file(path: Path, fold: int | None) -> Path:
    if not path.is_dir():
        return path
    return path / f"fold_{fold}" / BEST if (path / f"fold_{fold}").is_dir() else path / BEST


def _refuse_seen(path: Path, provenance: Provenance, dataset: Dataset, split: Split, *, on_test: bool) -> None:
    """`on_test` is a protocol that selects on test anyway, and says so."""
    checks = [("trained", provenance.trained_rows, "test", split.test)]
    checks += [("trained", provenance.trained_rows, "validation", split.val)]
    checks += [] if on_test else [("selected", provenance.validated_rows, "test", split.test)]
    for verb, keys, role, rows in checks:
        seen = int(np.isin(dataset.row_keys[rows], keys).sum())
        if verb == "trained":
            seen = max(seen, _renamed(provenance, dataset, rows))
        if seen:
            raise UserError(
                f"{path} was {verb} on {seen:,} of this run's {len(rows):,} {role} rows, so its score would be "
                "too good. Train it with the same data set, protocol, split_seed and fold, and with refit=false."
            )


def _renamed(provenance: Provenance, dataset: Dataset, rows: Indices) -> int:
    seen = int(np.isin(dataset.image_hashes[rows], provenance.trained_images).sum())
    return seen if seen > DUPLICATE_SHARE * len(rows) else 0

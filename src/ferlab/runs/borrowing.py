"""Opening the finished checkpoints that a run builds on."""

from pathlib import Path

from ferlab.errors import UserError
from ferlab.recognizers.checkpoint import Checkpoint, load_checkpoint
from ferlab.runs.folder import BEST, RECORD, read_record


def borrow(path: Path, fold: int | None) -> Checkpoint:
    """Open a checkpoint, or a run's folder; of a cross-validated run, the same fold's."""
    folder = path if path.is_dir() else path.parent
    if (folder / RECORD).is_file() and not (record := read_record(folder))["finished"]:
        raise UserError(f"{path} has not finished. First run: {record['command']}")
    return load_checkpoint(file_of(path, fold))


def file_of(path: Path, fold: int | None) -> Path:
    if not path.is_dir():
        return path
    return path / f"fold_{fold}" / BEST if (path / f"fold_{fold}").is_dir() else path / BEST

"""A run's folder: finding it, owning it, and refusing one that holds another run."""

import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ferlab.errors import UserError, listing
from ferlab.files import read_json

FORMAT = 1
RECORD, CONFIG, REPORT = "run.json", "config.yaml", "report.html"
BEST, LAST = "best.ckpt", "last.ckpt"
METRICS, PREDICTIONS, HISTORY = "metrics.json", "predictions.csv", "history.csv"
OUTPUTS = Path("outputs")
# What a run would write over.
OWN_FILES = (CONFIG, REPORT, BEST, LAST, METRICS, PREDICTIONS, HISTORY, "fold_0")
RECORD_TYPES = {"finished": bool, "command": str, "code": list, "notices": list, "settings": dict}


def folder_name(*words: str) -> str:
    """Without the equals signs and commas that would break a later `checkpoint=` override."""
    return re.sub(r"[^\w.-]+", "_", "-".join(words))


def best_checkpoints(folder: Path) -> list[Path]:
    """A run's own, or each fold's."""
    return sorted([*folder.glob(BEST), *folder.glob(f"fold_*/{BEST}")])


def refuse_file(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UserError(f"output_dir={folder} is a file. Name a folder.")


def locked(folder: Path) -> AbstractContextManager[Any]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(folder / ".lock", blocking=False).acquire()
    except Timeout:
        raise UserError(f"Another process is working in {folder}. Wait for it, or name another output_dir.") from None


@contextmanager
def owning(folder: Path, settings: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Lock the folder for the run with these settings, and give what its record holds so far."""
    refuse_file(folder)
    earlier_record(folder, settings)  # before the lock file, so that a refusal leaves no trace
    with locked(folder):
        yield earlier_record(folder, settings)


def read_record(folder: Path) -> dict[str, Any]:
    with suppress(ValueError, KeyError, TypeError):
        record = read_json(folder / RECORD)
        if (version := record["format"]) != FORMAT and "identity" in record:
            raise UserError(f"{folder} has run format {version}, and this ferlab reads {FORMAT}. Upgrade ferlab.")
        if all(isinstance(record[key], kind) for key, kind in RECORD_TYPES.items()) and record["code"]:
            return record
    raise UserError(f"{folder / RECORD} is damaged, or not ferlab's. Restore it, or use another folder.")


def earlier_record(folder: Path, settings: Mapping[str, Any]) -> dict[str, Any]:
    if not (folder / RECORD).exists():
        if taken := [name for name in OWN_FILES if (folder / name).exists()]:
            raise UserError(f"{folder} is not a run's folder, yet it has a {taken[0]}. Name another output_dir.")
        return {}
    record = read_record(folder)
    earlier = record["settings"]
    if earlier == settings:
        return record
    if not record["finished"] and not any(path for kept in ("*.ckpt", METRICS) for path in folder.rglob(kept)):
        return {}  # it stopped before it had anything to lose
    changed = [key for key in {**earlier, **settings} if earlier.get(key) != settings.get(key)]
    differences = [f"{key}: {earlier.get(key, 'unset')} there, {settings.get(key, 'unset')} here" for key in changed]
    raise UserError(
        f"{folder} holds a different run:\n{listing(differences)}\n"
        f"Name another output_dir, or continue that run with: {record['command']}"
    )

"""A run's folder: finding it, owning it, and refusing one that holds another run."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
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


def folder_name(*words: str) -> str:
    """Without the equals signs and commas that would break a later `checkpoint=` override."""
    return re.sub(r"[^\w.-]+", "_", "-".join(words))


@contextmanager
def owning(folder: Path, settings: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Lock the folder for the run with these settings, and give what its record holds so far."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"output_dir={folder} is a file. Name a folder.")
    earlier_record(folder, settings)  # before the lock file, so that a refusal leaves no trace
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(f"Another process is training in {folder}. Wait for it, or name another output_dir.") from None
    try:
        yield earlier_record(folder, settings)
    finally:
        lock.release()


def earlier_record(folder: Path, settings: Mapping[str, Any]) -> dict[str, Any]:
    if not (folder / RECORD).exists():
        if taken := [name for name in OWN_FILES if (folder / name).exists()]:
            raise UserError(f"{folder} is not a run's folder, yet it has a {taken[0]}. Name another output_dir.")
        return {}
    try:
        record = read_json(folder / RECORD)
        version, earlier = record["format"], record["settings"]
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{folder / RECORD} is not ferlab's. Name another output_dir.") from None
    if version != FORMAT:
        raise UserError(f"{folder} has run format {version}, and this ferlab reads {FORMAT}. Upgrade ferlab.")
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

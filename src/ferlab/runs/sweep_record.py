"""sweep.json: every job that was asked of a sweep's folder, so that a report can show failed and missing ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from filelock import FileLock
from pydantic import Field
from pydantic.dataclasses import dataclass

from ferlab.errors import UserError
from ferlab.files import read_json, write_json

FORMAT = 1
SWEEP_RECORD = "sweep.json"


@dataclass
class SweepJob:
    folder: Annotated[str, Field(pattern=r"^[^/\\:]+$")]  # a name, so that no record sends a job outside the sweep's
    overrides: list[str]
    settings: dict[str, Any]  # as in run.json
    error: str | None = None  # why its latest attempt failed


def read_sweep(folder: Path) -> list[SweepJob]:
    """In the order in which they were first asked for. Empty if the folder is not a sweep's."""
    path = folder / SWEEP_RECORD
    if not path.exists():
        return []
    try:
        record = read_json(path)
        if record["format"] != FORMAT:
            raise UserError(f"{path} has format {record['format']}, and this ferlab reads {FORMAT}. Upgrade ferlab.")
        return [SweepJob(**job) for job in record["jobs"]]
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged, or not ferlab's. Move it away, and repeat the sweep.") from None


@contextmanager
def editing_sweep(folder: Path) -> Iterator[dict[str, SweepJob]]:
    """The jobs by folder name, to change in place. Other processes wait, so none loses what another wrote."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / f".{SWEEP_RECORD}.lock"):
        jobs = {job.folder: job for job in read_sweep(folder)}
        yield jobs
        write_json(folder / SWEEP_RECORD, {"format": FORMAT, "jobs": [asdict(job) for job in jobs.values()]})

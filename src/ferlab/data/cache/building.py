"""Writing an entry: a file of faces, one of their records, and a note of how many rows are safely on disk.

Plain writes fill the files. Writing through a memory map would meet a full disk with SIGBUS.
"""

import math
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from ferlab import console, files
from ferlab.data.cache.framing import judge_framing
from ferlab.data.cache.preparation import Recipe
from ferlab.data.cache.store import require_space
from ferlab.data.cache.workers import prepare_all
from ferlab.data.manifest import Manifest
from ferlab.faces.landmarks import NOTICE

FACES, RECORDS, NOTE = "faces.bin", "records.bin", "note.json"
SAVE_SECONDS = 5.0


@dataclass(kw_only=True)
class Note:
    cropped: bool
    facts: dict[str, str]
    rows: int = 0
    problems: list[tuple[int, str]] = field(default_factory=list)


def build(folder: Path, manifest: Manifest, recipe: Recipe) -> None:
    """Fill the folder, going on from where an earlier attempt stopped."""
    row_bytes = {FACES: math.prod(recipe.face_shape), RECORDS: recipe.record_type.itemsize}
    note = _earlier_note(folder, row_bytes) or _first_note(manifest)
    require_space(folder, (len(manifest) - note.rows) * sum(row_bytes.values()))
    if recipe.landmark_model:
        console.err.print(NOTICE)
    with (
        _appending(folder / FACES, note.rows * row_bytes[FACES]) as faces,
        _appending(folder / RECORDS, note.rows * row_bytes[RECORDS]) as records,
        _progress_bar() as progress,
        closing(prepare_all(replace(manifest, cropped=note.cropped), recipe, folder / FACES, note.rows)) as chunks,
    ):
        bar = progress.add_task(f"Caching {manifest.name}", total=len(manifest), completed=note.rows)
        saved = time.monotonic()
        for chunk in chunks:
            records.write(chunk.records.tobytes())
            note.problems += [(note.rows + row, problem) for row, problem in chunk.problems.items()]
            note.rows += len(chunk.records)
            progress.update(bar, completed=note.rows)
            if note.rows == len(manifest) or time.monotonic() - saved >= SAVE_SECONDS:
                for stream in (faces, records):
                    stream.flush()
                    os.fsync(stream.fileno())
                files.write_json(folder / NOTE, vars(note))
                saved = time.monotonic()


def _earlier_note(folder: Path, row_bytes: dict[str, int]) -> Note | None:
    try:
        note = Note(**files.read_json(folder / NOTE))
        whole = all((folder / name).stat().st_size >= note.rows * size for name, size in row_bytes.items())
    except (FileNotFoundError, ValueError, TypeError):
        return None
    return note if whole else None


def _first_note(manifest: Manifest) -> Note:
    if manifest.cropped is not None:
        return Note(cropped=manifest.cropped, facts={})
    cropped, evidence = judge_framing(manifest)
    return Note(cropped=cropped, facts={"images": evidence})


@contextmanager
def _appending(path: Path, keep: int) -> Iterator[BinaryIO]:
    with path.open("ab") as stream:
        stream.truncate(keep)
        yield stream


def _progress_bar() -> Progress:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console.err, transient=True, disable=not console.err.is_terminal)

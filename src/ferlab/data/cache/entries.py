"""Finding a data set's prepared faces in the cache, building them if need be, and dropping what they outdate.

An entry is the folder `faces/NAME/REQUEST-STATE`. REQUEST is a hash of what was asked for: which images, prepared
how. STATE is a hash of what that was made from: the image files, the code and the format. An entry gets its name
by a rename once it is whole, and its faces never change after that, so reading needs no lock.
"""

import json
import re
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ferlab import files
from ferlab.data.cache import framing
from ferlab.data.cache.building import FACES, NOTE, RECORDS, Note, build
from ferlab.data.cache.code import code_digest
from ferlab.data.cache.faces import FaceFile, Faces
from ferlab.data.cache.keys import digest, file_states
from ferlab.data.cache.preparation import Recipe
from ferlab.data.cache.store import FORMAT, cache_folder, writing
from ferlab.data.manifest import Manifest

_PARTIAL = ".partial"
_SOURCES = "sources.json"
_WATCHED_SOURCES = 1000  # they only decide when an entry is cleared away, never whether it is used


@dataclass(frozen=True)
class Entry:
    faces: Faces
    records: NDArray[np.void]
    note: Note


def open_entry(manifest: Manifest, recipe: Recipe) -> Entry:
    shelf = cache_folder() / "faces" / re.sub(r"[^a-z0-9]", "_", manifest.name.lower())[:40]
    folder = shelf / f"{_request(manifest, recipe)}-{_state(manifest, recipe)}"
    sources = _describe(list(manifest.sources[:_WATCHED_SOURCES]))
    entry = _load(folder, manifest, recipe)
    if entry is None:
        with writing(shelf / "lock", manifest.name):
            entry = _load(folder, manifest, recipe) or _build(folder, manifest, recipe)
    # An edited label file leaves the faces as they were. Say so, or the next build would clear them away.
    with suppress(OSError):  # the cache may be read-only
        if not (folder / _SOURCES).is_file() or (folder / _SOURCES).read_text() != sources:
            files.write_text(folder / _SOURCES, sources)
    return entry


def _request(manifest: Manifest, recipe: Recipe) -> str:
    images = manifest.paths if manifest.pixels is None else manifest.pixels
    return digest(images, manifest.boxes, manifest.landmarks, manifest.cropped, asdict(recipe))


def _state(manifest: Manifest, recipe: Recipe) -> str:
    images = [] if manifest.paths is None else manifest.paths.tolist()
    model = [str(recipe.landmark_model)] if recipe.landmark_model else []
    # `framing` imports all the code that has a say in the pixels.
    return digest(FORMAT, code_digest(framing), file_states(images + model))


def _load(folder: Path, manifest: Manifest, recipe: Recipe) -> Entry | None:
    """None if it is missing or cut short, as a cleaner of scratch disks leaves it."""
    try:
        entry = Entry(
            Faces([FaceFile(folder / FACES, recipe.face_shape)]),
            np.fromfile(folder / RECORDS, recipe.record_type),
            Note(**files.read_json(folder / NOTE)),
        )
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
        return None
    return entry if len(entry.faces) == len(entry.records) == len(manifest) else None


def _build(folder: Path, manifest: Manifest, recipe: Recipe) -> Entry:
    partial = folder.with_suffix(_PARTIAL)
    request = folder.name.partition("-")[0]
    for other in folder.parent.glob("*-*"):  # first, as the new entry may need the room
        if other != partial and (other.suffix == _PARTIAL or other.name.startswith(request) or _is_outdated(other)):
            shutil.rmtree(other, ignore_errors=True)  # Windows keeps files that a job has mapped
    partial.mkdir(exist_ok=True)
    build(partial, manifest, recipe)
    partial.rename(folder)
    entry = _load(folder, manifest, recipe)
    if entry is None:
        raise OSError(f"{folder} was removed as soon as it was written.")
    return entry


def _describe(sources: list[str]) -> str:
    return json.dumps({"paths": sources, "state": digest(file_states(sources))})


def _is_outdated(folder: Path) -> bool:
    try:
        sources = files.read_json(folder / _SOURCES)
    except (OSError, ValueError):
        return False
    states = file_states(sources["paths"])
    # Sources that are all out of reach may lie on another machine that shares this cache.
    return bool(states.any()) and digest(states) != sources["state"]

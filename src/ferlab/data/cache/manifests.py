"""A reader's result, kept until its files or its code change.

A stored manifest is one file: a line of JSON, then the numeric arrays, which are memory-mapped. Being one file,
it is replaced in one step and read without a lock.
"""

import inspect
import json
import mmap
import os
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ferlab import files
from ferlab.data.cache.code import code_digest
from ferlab.data.cache.keys import digest, file_states
from ferlab.data.cache.store import FORMAT, cache_folder, writing
from ferlab.data.manifest import Manifest
from ferlab.parts import Spec, prepare

_ALIGNMENT = 64
_WATCHED_IMAGES = 1000


def open_manifest(spec: Spec, key: str = "dataset") -> Manifest:
    """Run the reader that the spec describes, unless its result is stored and still holds."""
    read = prepare(key, spec)
    code = code_digest(inspect.getmodule(read.func))
    if code is None:  # typed into a notebook, where an edit would go unnoticed
        return read()
    arguments = {
        name: _absolute(value) if name == "root" or isinstance(value, Path) else value
        for name, value in read.keywords.items()
    }
    file = cache_folder() / "manifests" / digest(spec["_target_"], arguments)
    version = digest(FORMAT, code, list(Manifest.__dataclass_fields__))
    if (manifest := _load(file, version)) is not None:
        return manifest
    with writing(file.with_suffix(".lock"), str(arguments.get("root") or "the data set")):
        if (manifest := _load(file, version)) is not None:  # another job got here first
            return manifest
        return _read_and_store(read, arguments.get("root"), file, version)


def _absolute(path: str | Path | None) -> str | None:
    return None if path is None else os.path.abspath(os.path.expanduser(path))


def _read_and_store(read: partial[Manifest], root: str | None, file: Path, version: str) -> Manifest:
    started = time.time_ns()
    manifest = read()
    places = sorted({*_watched_images(manifest), *([root] if root else [])}.difference(manifest.sources))
    states = file_states([*manifest.sources, *places])
    changed = states[:, 2]
    if ((started <= changed) & (changed <= time.time_ns())).any():
        return manifest  # changed while it was being read, so it may describe neither state
    _store(file, manifest, {"version": version, "places": places, "state": digest(states)})
    return _load(file, version, check_files=False) or manifest


def _watched_images(manifest: Manifest) -> list[str]:
    """The images' folders, where one that comes or goes shows, and a sample, as readers judge size and colour by one.

    Every image is checked where the faces are cached. Checking all here too would double the time of an open.
    """
    if manifest.paths is None:
        return []
    sample = np.linspace(0, len(manifest) - 1, min(len(manifest), _WATCHED_IMAGES), dtype=int)
    return [*{os.path.dirname(path) for path in manifest.paths}, *manifest.paths[sample]]


def _store(file: Path, manifest: Manifest, header: dict[str, Any]) -> None:
    columns = manifest.columns()
    arrays = {name: np.ascontiguousarray(column) for name, column in columns.items() if column.dtype.kind not in "OU"}
    contents = {
        "fields": {name: value for name, value in vars(manifest).items() if name not in columns},
        "strings": {name: column.tolist() for name, column in columns.items() if name not in arrays},
        "arrays": {name: (array.dtype.str, array.shape) for name, array in arrays.items()},
    }
    with files.replacing(file) as stream:
        stream.write(json.dumps(header | contents, default=lambda number: number.item()).encode() + b"\n")
        for array in arrays.values():
            stream.write(bytes(-stream.tell() % _ALIGNMENT))
            stream.write(array.reshape(-1).view(np.uint8).data)


def _load(file: Path, version: str, *, check_files: bool = True) -> Manifest | None:
    """None if there is none, or it is outdated or damaged."""
    try:
        with file.open("rb") as stream:
            header = json.loads(stream.readline())
            offset = stream.tell()
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        if header["version"] != version:
            return None
        if check_files and header["state"] != digest(file_states(header["fields"]["sources"] + header["places"])):
            return None
        fields: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in header["fields"].items()
        }
        fields |= {name: np.array(strings, dtype=object) for name, strings in header["strings"].items()}
        for name, (dtype, shape) in header["arrays"].items():
            offset += -offset % _ALIGNMENT
            array = np.ndarray(shape, dtype, mapped, offset)
            offset += array.nbytes
            # The small columns are copied, so that they are writable, as torch expects.
            fields[name] = array if name == "pixels" else array.copy()
        return Manifest(**fields)
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None

"""AffectNet (Mollahosseini, Hasani and Mahoor, 2017). Its test set is unpublished, so its validation set is ours."""

import io
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ferlab.data.manifest import Manifest
from ferlab.data.readers.folders import Folder, forward, stem
from ferlab.data.readers.locate import Layout, locate
from ferlab.data.readers.records import Record, read_records
from ferlab.data.readers.samples import Samples, counts
from ferlab.data.readers.text import RowFault, number, numbered, packed
from ferlab.errors import UserError

_EMOTIONS = ("neutral", "happiness", "sadness", "surprise", "fear", "disgust", "anger", "contempt")
_LABELS = dict(enumerate((*_EMOTIONS, "none", "uncertain", "no face")))
_TRAINING_COUNTS = (74874, 134415, 25459, 14090, 6378, 3803, 24882, 3750)
_BOX = ("face_x", "face_y", "face_width", "face_height")
_COLUMNS = ("subdirectory_filepath", *_BOX, "facial_landmarks", "expression", "valence", "arousal")
_BROKEN = {
    "2/9db2af5a1da8bd77355e8c6a655da519a899ecc42641bf254107bfc0.jpg",  # not in the archives
    "103/29a31ebf1567693f4644c8ba3476ca9a72ee07fe67a5860d98707a0a.jpg",  # empty
    "994/8fb7a123f36ae89be4bf72e9fa77d1434a29135f3342f62fb55c7aee.jpg",  # skipped by other loaders
}
_IMAGES = tuple(
    f"{outer}Manually_Annotated_Images"
    for outer in ("Manually_Annotated_Images/", "", "Manually_Annotated/", "Manually_Annotated_compressed/")
)
_LISTS = "Manually_Annotated_file_lists"
_MAX_NPY_BYTES = 4096


def _lists(top: Folder) -> dict[str, str]:
    """The full release's csv of each split."""
    if not (images := top.folder(*_IMAGES)):
        return {}
    places = [place for place in (top.folder(f"{_LISTS}/{_LISTS}", _LISTS), top, images.parent, images) if place]
    found = {}
    for split, name in (("train", "training.csv"), ("test", "validation.csv")):
        if path := next(filter(None, (place.file(*packed(name)) for place in places)), None):
            found[split] = path
    return found


def _sets(top: Folder) -> dict[str, tuple[Folder, Folder]]:
    """The newer release's images and annotations of each split."""
    found = {}
    for split, name in (("train", "train_set"), ("test", "val_set")):
        folder = top.folder(f"{name}/{name}", name)
        if folder and (images := folder.folder("images")) and (annotations := folder.folder("annotations")):
            found[split] = images, annotations
    return found


LAYOUT = Layout(
    title="AffectNet",
    source="Ask its authors for it at http://mohammadmahoor.com/affectnet/.",
    tree="""
        Manually_Annotated_Images/1/*.jpg ... with Manually_Annotated_file_lists/training.csv and validation.csv
        or train_set/images/0.jpg ... with train_set/annotations/0_exp.npy ..., and the same in val_set/
        Other people's excerpts in class folders are not AffectNet's splits: read those with dataset=folder.
    """,
    # A train_set folder that holds another is only what unpacking has added.
    is_top=lambda folder: _lists(folder) or (folder.name.lower() not in ("train_set", "val_set") and _sets(folder)),
    is_part=lambda name: (
        name in ("train_set", "val_set", "images", "annotations") or name.startswith("manually_") or name.isdecimal()
    ),
)


def read(*, root: Path, classes: Literal[7, 8]) -> Manifest:
    samples = Samples("affectnet", locate(root, LAYOUT))
    wanted = _EMOTIONS[:classes]
    lists, sets = _lists(samples.top), _sets(samples.top)
    if lists and sets:
        raise UserError(f"{samples.top.path} holds both of AffectNet's releases. Move each to a folder of its own.")
    for split, path in lists.items():
        _add_list(samples, path, split, wanted)
    for split, (images, annotations) in sets.items():
        _add_set(samples, images, annotations, split, wanted)
    manifest = samples.manifest(
        cropped=not lists,
        facts={"form": "full release (csv)" if lists else "newer release (npy)", "classes": str(classes)},
        official_counts=counts(wanted, train=_TRAINING_COUNTS[:classes], test=[500] * classes),
    )
    for split in {*lists, *sets}.difference(manifest.splits):
        raise UserError(f"{lists.get(split) or sets[split][1].path} gives no usable sample. Unpack it again.")
    return manifest


def _add_list(samples: Samples, path: str, split: str, wanted: tuple[str, ...]) -> None:
    images = samples.top.folder(*_IMAGES)
    assert images
    for record in read_records(samples.source(path), _COLUMNS[:7], implied=_COLUMNS):
        with samples.at(record.origin):
            relative = forward(record["subdirectory_filepath"])
            if relative in _BROKEN:
                samples.excluded["known broken image"] += 1
            elif label := _wanted_label(samples, record["expression"], wanted):
                box, landmarks = _box(record), _landmarks(record["facial_landmarks"])
                samples.add_file(relative, images.join(relative), label, split, box=box, landmarks=landmarks)


def _add_set(samples: Samples, images: Folder, annotations: Folder, split: str, wanted: tuple[str, ...]) -> None:
    part = images.parent.name
    unlabelled = {stem(name): name for name in images.images}
    for name in annotations.files:
        if name.endswith("_exp.npy"):
            id = name.removesuffix("_exp.npy")
            path = images.join(unlabelled.pop(id, f"{id}.jpg"))
            with samples.at(f"{part}/{annotations.name}/{name}"):
                if label := _wanted_label(samples, _scalar_in(samples.source(annotations.join(name))), wanted):
                    samples.add(f"{part}/{id}", label, split, path=path)
    samples.problems += [f"{part}/{images.name}/{name}: no {id}_exp.npy labels it" for id, name in unlabelled.items()]


def _wanted_label(samples: Samples, cell: str, wanted: tuple[str, ...]) -> str | None:
    label = numbered(cell, _LABELS)
    if label in wanted:
        return label
    samples.excluded[f"labelled {label}"] += 1
    return None


def _box(record: Record) -> tuple[float, ...] | None:
    cells = [record[column] for column in _BOX]
    if any(map(_is_null, cells)):
        return None
    left, top, width, height = map(number, cells)
    return left, top, left + width, top + height


def _landmarks(cell: str) -> NDArray[np.float32] | None:
    try:
        return None if _is_null(cell) else np.array(cell.rstrip(";").split(";"), dtype=np.float32).reshape(68, 2)
    except ValueError:
        raise RowFault("facial_landmarks must be 136 numbers joined by semicolons") from None


def _is_null(cell: str) -> bool:
    return cell.lower() in ("", "null", "nan")


def _scalar_in(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return _parsed_scalar(file.read(_MAX_NPY_BYTES))
    except (OSError, ValueError, EOFError):
        raise RowFault("not a .npy file with one value") from None


@lru_cache(maxsize=64)  # the files have a handful of contents between them, and numpy parses a header slowly
def _parsed_scalar(content: bytes) -> str:
    return str(np.lib.format.read_array(io.BytesIO(content)).astype(str).item())

"""Collects a reader's samples, and the faults of the rows that gave none, into a manifest."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ferlab.data.manifest import Manifest
from ferlab.data.readers.folders import Folder, stem
from ferlab.data.readers.text import RowFault
from ferlab.emotions import ordered
from ferlab.errors import UserError, listing

_SPLIT_SPELLINGS = {
    "train": ("train", "training"),
    "val": ("val", "valid", "validation", "dev", "publictest"),
    "test": ("test", "testing", "privatetest"),
}
_SPLITS = {spelling: split for split, spellings in _SPLIT_SPELLINGS.items() for spelling in spellings}


class Samples:
    def __init__(self, name: str, top: Folder) -> None:
        self.name = name
        self.top = top
        self.files: list[str] = []  # the label files read
        self.problems: list[str] = []
        self.excluded: Counter[str] = Counter()
        self._rows: dict[str, _Row] = {}
        self._origin = ""

    def source(self, path: str) -> str:
        """Note a file that is about to be read."""
        self.files.append(path)
        return path

    @contextmanager
    def at(self, origin: str) -> Iterator[None]:
        """Samples added inside come from `origin`, and a `RowFault` inside becomes one of the problems."""
        self._origin = origin
        try:
            yield
        except RowFault as fault:
            self.problems.append(f"{origin}: {fault}")
        finally:
            self._origin = ""

    def add(self, id: str, label: str, split: str = "", subject: str = "", **extras: Any) -> None:
        """The extras are `path`, `pixels` or `features`, and where known `votes`, `box`, `landmarks`, `alias`."""
        if id in self._rows:
            raise RowFault(f"{id} is listed already at {self._rows[id].origin}")
        self._rows[id] = _Row(label, split, subject, self._origin, **extras)

    def add_file(self, relative: str, path: str, label: str, split: str = "", subject: str = "", **extras: Any) -> None:
        """Add an image under an id made of its relative path."""
        id = stem(relative)
        if id in self._rows and self._rows[id].path != path:  # a.jpg beside a.png
            id = f"{relative}/{id.rpartition('/')[2]}"
        self.add(id, label, split, subject, path=path, **extras)

    @property
    def paths(self) -> list[str]:
        return [row.path for row in self._rows.values() if row.path]

    def manifest(self, *, voted: Sequence[str] = (), **description: Any) -> Manifest:
        """`voted` names the classes that each sample's votes are for, in their order."""
        if not self._rows:
            reasons = [*self.problems, *(f"{count:,} left out: {why}" for why, count in self.excluded.items())]
            raise UserError(f"No usable samples in {self.top.path}.\n{listing(reasons)}".strip())
        column = dict(zip(_Row._fields, zip(*self._rows.values(), strict=True), strict=True))
        classes = ordered([*column["label"], *voted])
        position = {name: at for at, name in enumerate(classes)}
        return Manifest(
            name=self.name,
            classes=classes,
            ids=np.array(list(self._rows), dtype=object),
            labels=np.array([position[label] for label in column["label"]], dtype=np.int64),
            splits=np.array(column["split"], dtype=object),
            subjects=np.array(column["subject"], dtype=object),
            paths=_stacked(column["path"], object),
            pixels=_stacked(column["pixels"], np.uint8),
            features=_stacked(column["features"], np.float64),
            distributions=_distributions(column["votes"], voted, classes) if voted else None,
            boxes=_stacked(column["box"], np.float32),
            landmarks=_stacked(column["landmarks"], np.float32),
            aliases=_stacked(column["alias"], object),
            origins=np.array(column["origin"], dtype=object) if any(column["origin"]) else None,
            problems=tuple(self.problems),
            excluded=dict(self.excluded),
            sources=tuple(dict.fromkeys([*self.files, *self.top.listed])),
            **description,
        )


class _Row(NamedTuple):
    label: str
    split: str
    subject: str
    origin: str
    path: str | None = None
    pixels: ArrayLike | None = None
    features: ArrayLike | None = None
    votes: ArrayLike | None = None
    box: ArrayLike | None = None
    landmarks: ArrayLike | None = None
    alias: str | None = None


def split_named(name: str) -> str | None:
    """The split that a folder or cell names: "Training", "val_set" and "PrivateTest" all name one."""
    return _SPLITS.get(re.sub(r"[\s_-]", "", name.lower()).removesuffix("set"))


def split_in(cell: str) -> str:
    if split := split_named(cell):
        return split
    raise RowFault(f"unknown split {cell[:40]!r}: expected train, val or test")


def checked_votes(votes: list[float]) -> list[float]:
    if min(votes) < 0 or not sum(votes) > 0:
        raise RowFault("votes must not be negative or all zero")
    return votes


def most_voted(votes: Sequence[float], classes: Iterable[str]) -> str:
    """A tie goes to the class that comes first in a model's outputs, as it would in an arg-max of the distribution."""
    most = max(votes)
    return ordered(name for name, count in zip(classes, votes, strict=True) if count == most)[0]


def counts(classes: Iterable[str], **by_split: Sequence[int]) -> dict[str, dict[str, int]]:
    """A data set's published counts, as the manifest holds them."""
    names = list(classes)
    return {split: dict(zip(names, numbers, strict=True)) for split, numbers in by_split.items()}


def _stacked(values: Sequence[Any], dtype: DTypeLike) -> NDArray[Any] | None:
    known = next((value for value in values if value is not None), None)
    if known is None:
        return None
    unknown = np.full(np.shape(known), np.nan)
    return np.array([unknown if value is None else value for value in values], dtype=dtype)


def _distributions(votes: Sequence[Any], voted: Sequence[str], classes: tuple[str, ...]) -> NDArray[np.float64]:
    shares = np.zeros((len(votes), len(classes)))
    shares[:, [classes.index(name) for name in voted]] = votes
    return shares / shares.sum(axis=1, keepdims=True)

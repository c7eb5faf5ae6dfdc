"""Trees in which an image's class is the name of its folder."""

import os
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ferlab.data.readers.folders import Folder
from ferlab.data.readers.samples import Samples, split_named
from ferlab.emotions import EMOTIONS, class_name


class Filed(NamedTuple):
    relative: str  # to the data set's top folder, with forward slashes
    path: str
    label: str

    @property
    def name(self) -> str:
        return self.relative.rpartition("/")[2]


def is_emotion(name: str) -> bool:
    return class_name(name) in EMOTIONS


def has_emotion_folders(folder: Folder) -> bool:
    return any(is_emotion(child.name) for child in folder.folders)


def split_folders(folder: Folder) -> list[tuple[str, Folder]]:
    return [(split, child) for child in folder.folders if (split := split_named(child.name))]


def filed_images(samples: Samples, parent: Folder, known: Collection[str] | None = None) -> Iterator[Filed]:
    """The images in the class folders under `parent`. A folder of a class that is not `known` is a problem."""
    for folder in parent.folders:
        label = class_name(folder.name)
        prefix = os.path.relpath(folder.path, samples.top.path).replace(os.sep, "/")
        for name in folder.walk_images():
            if known is None or label in known:
                yield Filed(f"{prefix}/{name}", folder.join(name), label)
            else:
                samples.problems.append(f"{prefix}/{name}: unknown label {folder.name!r}")

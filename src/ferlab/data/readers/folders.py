"""Folders as a reader sees them: listed once, in a fixed order, without what archivers and desktops leave behind."""

import os
import posixpath
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from ferlab.errors import UserError

# Wider than what can be decoded, so that a phone's .heic is reported rather than passed over.
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff"),
    *(".webp", ".gif", ".pgm", ".ppm", ".jp2", ".avif", ".heic", ".heif"),
)
_LITTER = (".", "__MACOSX", "~$", "@eaDir", "lost+found")  # "~$" is Excel's lock file, "@eaDir" a NAS's thumbnails
T = TypeVar("T")


class Folder:
    """Paths are strings, since pathlib costs seconds over 300,000 files. Names are looked up in any case."""

    def __init__(self, path: str | Path, listed: dict[str, "Folder"] | None = None) -> None:
        self.path = absolute(path)
        self.name = os.path.basename(self.path)
        self.listed = {} if listed is None else listed  # shared by every folder reached from this one

    @cached_property
    def _entries(self) -> tuple[list[str], list[str]]:
        if self.path in self.listed:
            return self.listed[self.path]._entries
        files: list[str] = []
        folders: list[str] = []
        try:
            with os.scandir(self.path) as entries:
                for entry in entries:
                    if not entry.name.startswith(_LITTER):
                        (folders if entry.is_dir() else files).append(entry.name)
        except OSError as error:
            raise UserError(f"{self.path} cannot be listed: {error.strerror}.") from None
        self.listed[self.path] = self
        return sorted(files), sorted(folders)

    @property
    def files(self) -> list[str]:
        return self._entries[0]

    @cached_property
    def folders(self) -> list["Folder"]:
        return [Folder(self.join(name), self.listed) for name in self._entries[1]]

    @property
    def parent(self) -> "Folder":
        return Folder(os.path.dirname(self.path), self.listed)

    @cached_property
    def images(self) -> list[str]:
        return [name for name in self.files if name.lower().endswith(IMAGE_SUFFIXES)]

    def __len__(self) -> int:
        return sum(map(len, self._entries))

    def __bool__(self) -> bool:
        return True  # an empty folder is still one that was found

    def join(self, name: str) -> str:
        return f"{self.path}{os.sep}{name}"

    def file(self, *names: str) -> str | None:
        """The path of the first of these files that is here."""
        return next((self.join(found) for name in names if (found := _look_up(self._file_index, name))), None)

    def folder(self, *routes: str) -> "Folder | None":
        """The first of these folders, such as "Image/aligned", that is here."""
        for route in routes:
            first, _, rest = route.partition("/")
            child = _look_up(self._folder_index, first)
            if child and (found := child.folder(rest) if rest else child):
                return found
        return None

    def resolve(self, relative: str) -> str:
        """The path of a file that a list names, as the disk spells it. A missing one is the cache's to report."""
        route, _, name = relative.rpartition("/")
        holder = self.folder(route) if route else self
        return (holder and holder.file(name)) or os.path.normpath(self.join(relative))

    @cached_property
    def _file_index(self) -> dict[str, str]:
        return _index(self.files, self.files)

    @cached_property
    def _folder_index(self) -> dict[str, "Folder"]:
        return _index(self._entries[1], self.folders)

    def walk_images(self, _above: tuple[str, ...] = ()) -> Iterator[str]:
        """Every image at any depth, as a relative path with forward slashes."""
        real = os.path.realpath(self.path)
        if real in _above:
            raise UserError(f"{self.path} is a link to a folder that contains it. Remove the link.")
        yield from self.images
        for child in self.folders:
            yield from (f"{child.name}/{name}" for name in child.walk_images((*_above, real)))


def absolute(path: str | Path) -> str:
    return os.path.abspath(os.path.expanduser(path))


def stem(path: str) -> str:
    """The path without its extension."""
    return os.path.splitext(path)[0]


def forward(path: str) -> str:
    """A listed path with forward slashes and no "./", whichever system it was typed on."""
    return posixpath.normpath(path.replace("\\", "/"))


def _index(names: list[str], values: list[T]) -> dict[str, T]:
    return dict(zip(map(folded, names), values, strict=True)) | dict(zip(names, values, strict=True))


def _look_up(index: dict[str, T], name: str) -> T | None:
    return index.get(name) or index.get(folded(name))


def folded(name: str) -> str:
    # macOS stores accents in file names decomposed, and a spreadsheet stores them composed.
    return unicodedata.normalize("NFC", name).lower()

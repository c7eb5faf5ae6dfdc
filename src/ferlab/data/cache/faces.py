"""Reading prepared faces from the cache."""

import math
import mmap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ferlab.data.manifest import Indices

FaceShape = tuple[int, int, int]  # size, size, channels
LARGE_BYTES = 256_000_000  # a smaller file soon sits in memory, where advice would only cost a system call a face
_CAN_ADVISE = hasattr(mmap, "MADV_WILLNEED")  # not on Windows


class FaceFile:
    """One file of faces, back to back."""

    def __init__(self, path: Path, face_shape: FaceShape) -> None:
        self.path, self.face_shape = path, face_shape
        # Mapped at once: a map outlives its file, so a job carries on when another one drops the entry as outdated.
        with path.open("rb") as stream:
            self._mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        self._faces = np.frombuffer(self._mapped, np.uint8).reshape(-1, *face_shape)
        self._advised = _CAN_ADVISE and len(self._mapped) > LARGE_BYTES
        if self._advised:
            # By default each miss also reads its neighbours, which in a cache larger than memory are never used.
            self._mapped.madvise(mmap.MADV_RANDOM)

    def __len__(self) -> int:
        return len(self._faces)

    def __reduce__(self) -> tuple[Any, ...]:
        return FaceFile, (self.path, self.face_shape)

    def read(self, rows: Indices) -> NDArray[np.uint8]:
        if self._advised:
            # Ask for the whole batch first, so that the disk serves it in parallel and not a page at a time.
            length = math.prod(self.face_shape)
            for start in (rows * length).tolist():
                into_page = start % mmap.PAGESIZE
                self._mapped.madvise(mmap.MADV_WILLNEED, start - into_page, length + into_page)
        return self._faces.take(rows, axis=0)


class Faces:
    """Prepared faces by row number, in memory maps. Pickles as paths, so workers share the pages."""

    def __init__(self, files: Sequence[FaceFile], positions: Indices | None = None) -> None:
        self._files = tuple(files)
        self._starts = np.cumsum([0, *map(len, files)])
        # Each row's place among the faces of all the files.
        self._positions = np.arange(self._starts[-1]) if positions is None else positions
        self.shape = (len(self._positions), *files[0].face_shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Indices | slice | int) -> NDArray[np.uint8]:
        """A fresh, contiguous (len(rows), size, size, channels)."""
        positions = self._positions[rows]
        flat = np.ravel(positions)
        if len(self._files) == 1:
            faces = self._files[0].read(flat)
        else:
            faces = np.empty((len(flat), *self.shape[1:]), np.uint8)
            for file, start in zip(self._files, self._starts, strict=False):
                here = (start <= flat) & (flat < start + len(file))
                faces[here] = file.read(flat[here] - start)
        return faces.reshape(*np.shape(positions), *self.shape[1:])

    def take(self, rows: Indices) -> Self:
        return type(self)(self._files, self._positions[rows])

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        starts = np.cumsum([0, *(part._starts[-1] for part in parts[:-1])])
        positions = [part._positions + start for part, start in zip(parts, starts, strict=True)]
        return cls([file for part in parts for file in part._files], np.concatenate(positions))

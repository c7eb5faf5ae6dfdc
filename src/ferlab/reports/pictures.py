"""Faces on a page."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ferlab.reports.blocks import Block

_LARGEST_SIDE = 96  # pixels kept, which bounds the page's size whatever the size of the faces
LARGE_SIDE = 192  # for a face with something drawn on it


@dataclass(frozen=True)
class Picture:
    source: str  # a data URL
    name: str  # shown under the pointer
    caption: str

    @classmethod
    def of(cls, face: NDArray[np.uint8], name: str, caption: str = "", *, large: bool = False) -> Self:
        image = Image.fromarray(face[..., 0] if face.shape[-1] == 1 else face)
        image.thumbnail((LARGE_SIDE if large else _LARGEST_SIDE,) * 2)
        image.save(file := io.BytesIO(), "PNG")
        return cls(f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}", name, caption)


@dataclass(frozen=True)
class Gallery(Block):
    title: str
    pictures: Sequence[Picture]
    large: bool = False

"""What `input=` names, as a list of pictures and videos that are not opened yet."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from ferlab.data.readers.folders import IMAGE_SUFFIXES, Folder
from ferlab.errors import UserError
from ferlab.faces.images import ImageError, Pixels, read_image, to_pixels

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg"),
    *(".wmv", ".flv", ".mts", ".m2ts", ".ts", ".3gp"),
)
Given = str | os.PathLike[str] | np.ndarray | Image.Image
Input = Given | Sequence[Given]
_CHANNELS = (1, 3, 4)


class Source(NamedTuple):
    name: str  # the path as the user began it, or an image's place in the list
    content: str | int | np.ndarray | Image.Image  # a path, a camera's number, or the image
    relative: str = ""  # the path within the folder that the user named
    problem: str | None = None

    @property
    def is_camera(self) -> bool:
        return isinstance(self.content, int)

    @property
    def is_video(self) -> bool:
        return self.content.lower().endswith(VIDEO_SUFFIXES) if isinstance(self.content, str) else self.is_camera

    def read(self) -> Pixels:
        if isinstance(self.content, np.ndarray):
            rgba = self.content.shape[2:] == (4,)
            return to_pixels(Image.fromarray(self.content)) if rgba else np.atleast_3d(self.content)
        if isinstance(self.content, Image.Image):
            try:
                return to_pixels(self.content)
            except (OSError, ImageError) as error:
                raise ImageError(f"Image {self.name}: {error}") from None
        if self.problem:
            raise ImageError(self.problem)
        return read_image(str(self.content))


def list_sources(input: Input) -> list[Source]:
    is_stack = isinstance(input, np.ndarray) and input.ndim > 2 and (input.ndim > 3 or input.shape[2] not in _CHANNELS)
    several = is_stack or (isinstance(input, Sequence) and not isinstance(input, str | bytes))
    sources = []
    for place, given in enumerate(input if several else [input]):  # type: ignore[arg-type]
        if isinstance(given, np.ndarray):
            sources.append(Source(str(place), _checked(given)))
        elif isinstance(given, Image.Image):
            sources.append(Source(str(place), given))
        elif isinstance(given, str | os.PathLike):
            sources += _named(os.path.expanduser(given))
        else:
            raise UserError(f"The input should be a path, an array or a PIL image, not {type(given).__name__}.")
    return sources


def _checked(array: np.ndarray) -> np.ndarray:
    if array.dtype != np.uint8 or not array.size or not (array.ndim == 2 or array.shape[2:] in ((1,), (3,), (4,))):
        raise UserError(
            "An image should be uint8 of shape (height, width), or (height, width, 3) in RGB order, "
            f"not {array.dtype} of shape {array.shape}."
        )
    return array


def _named(path: str) -> list[Source]:
    if os.path.isdir(path):
        if found := list(_walk(Folder(path), path, "", ())):
            return found
        raise UserError(f"{path} holds no picture or video, at any depth.")
    if os.path.exists(path):
        return [Source(path, path, Path(path).name)]
    if camera := re.fullmatch(r"webcam|(?:webcam:)?(\d{1,3})", path):
        return [Source(path, int(camera[1] or 0), "webcam")]
    raise UserError(f"{path} does not exist. The input is a photo, a folder, a video or webcam.")


def _walk(folder: Folder, root: str, within: str, above: tuple[str, ...]) -> Iterator[Source]:
    if (real := os.path.realpath(folder.path)) in above:  # a link back up, to files that are listed already
        return
    try:
        names = [name for name in folder.files if name.lower().endswith(IMAGE_SUFFIXES + VIDEO_SUFFIXES)]
    except UserError as error:
        yield Source(folder.path, folder.path, within, problem=str(error))
        return
    for name in names:
        path = os.path.join(root, within, name)
        yield Source(path, path, os.path.join(within, name))
    for child in folder.folders:
        yield from _walk(child, root, os.path.join(within, child.name), (*above, real))

"""The files that `output=` names. Their endings say what they hold, and none of them may be an input."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import groupby, product
from pathlib import Path

from PIL import Image

from ferlab.errors import UserError
from ferlab.faces.images import Pixels
from ferlab.files import replacing
from ferlab.inference.drawing import annotate
from ferlab.inference.overwriting import CopiesFolder, refuse_to_overwrite
from ferlab.inference.readings import Reading
from ferlab.inference.records import Writer, csv_records, json_records
from ferlab.inference.sources import Source
from ferlab.inference.video import CODECS, VideoWriter

RECORDS = {".json": json_records, ".csv": csv_records}
PICTURES = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG", ".webp": "WEBP", ".bmp": "BMP"}
PAGE = ".html"
_QUALITY = 92


class Outputs:
    def __init__(self, paths: Sequence[Path], sources: Sequence[Source], also_read: Sequence[Path]) -> None:
        self.records, self.pages = [], []
        self._annotated: dict[str, list[Path]] = {}  # by the source's name
        self._folders: dict[Path, CopiesFolder] = {}  # by the copy's path
        for path in paths:
            if path.is_dir() or not path.suffix:
                folder = CopiesFolder(path)
                for source in sources:
                    self._annotated.setdefault(source.name, []).append(copy := path / _copy_name(source))
                    self._folders[copy] = folder
            elif path.suffix.lower() in RECORDS:
                self.records.append(path)
            elif path.suffix.lower() == PAGE:
                if not any(source.is_video for source in sources):
                    raise UserError(f"output={path} would be a timeline, and the input has no video.")
                self.pages.append(path)
            else:
                self._annotated.setdefault(_only_source(path, sources).name, []).append(path)
        written = [*self.records, *self.pages, *(path for each in self._annotated.values() for path in each)]
        _refuse_repeats(written)
        read = [source.content for source in sources if isinstance(source.content, str)]
        refuse_to_overwrite(written, [*read, *also_read])
        for copy, folder in self._folders.items():
            folder.refuse_to_replace(copy)

    def write(self, readings: Iterable[Reading], classes: Sequence[str]) -> Iterator[Reading]:
        """Pass the readings on. A file gets its name once it is whole, and none is made if nothing could be read."""
        with ExitStack() as files:
            writers: list[Writer] = []
            for _, of_source in groupby(readings, lambda reading: reading.source.name):
                for reading in self._annotate(of_source):
                    if not writers and not reading.problem:
                        opening = (RECORDS[path.suffix.lower()](path, classes) for path in self.records)
                        writers = [files.enter_context(records) for records in opening]
                    for write, face in product(writers, reading.faces):
                        write(face)
                    yield reading

    def _annotate(self, of_source: Iterable[Reading]) -> Iterator[Reading]:
        with ExitStack() as files:
            videos: list[VideoWriter] = []
            for reading in of_source:
                if reading.pixels is not None and (paths := self._annotated.get(reading.source.name)):
                    drawn = annotate(reading.pixels, reading.faces)
                    if video := reading.video:
                        videos = videos or [files.enter_context(VideoWriter(path, video.rate, drawn)) for path in paths]
                        for writer in videos:
                            writer.write(drawn)
                    else:
                        _save(drawn, paths)
                        self._note(paths)
                yield reading
        self._note(writer.path for writer in videos)

    def _note(self, written: Iterable[Path]) -> None:
        for path in filter(self._folders.__contains__, written):
            self._folders[path].note(path)


def _save(picture: Pixels, paths: Sequence[Path]) -> None:
    for path in paths:
        with replacing(path) as file:
            Image.fromarray(picture).save(file, PICTURES[path.suffix.lower()], quality=_QUALITY, compress_level=3)


def _copy_name(source: Source) -> str:
    writable, usual = (CODECS, ".mp4") if source.is_video else (PICTURES, ".png")
    return source.relative if source.relative.lower().endswith(tuple(writable)) else source.relative + usual


def _only_source(path: Path, sources: Sequence[Source]) -> Source:
    suffix = path.suffix.lower()
    if suffix not in PICTURES | CODECS:
        known = ", ".join([*RECORDS, PAGE, *PICTURES, *CODECS])
        raise UserError(f"output={path} should end in one of {known}, or be a folder.")
    if len(sources) > 1:
        raise UserError(f"output={path} is one file, and there are {len(sources):,} inputs. Name a folder.")
    kind, endings = ("video", CODECS) if sources[0].is_video else ("picture", PICTURES)
    if suffix not in endings:
        raise UserError(f"The input is a {kind}, so its annotated copy should end in one of {', '.join(endings)}.")
    return sources[0]


def _refuse_repeats(paths: Sequence[Path]) -> None:
    seen = set()
    for path in paths:
        if (whole := os.path.abspath(path)) in seen:
            raise UserError(f"Two results would be written to {path}. Give each its own name or folder.")
        seen.add(whole)

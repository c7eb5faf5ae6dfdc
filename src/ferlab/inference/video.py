"""Reading a video file or a camera frame by frame, and writing a video."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, Self

import cv2

from ferlab.errors import UserError
from ferlab.faces.images import Pixels
from ferlab.inference.sources import Source

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}  # OpenCV's wheels cannot write H.264
_USUAL_RATE = 30.0  # for a camera or file that states none
_SLACK_SECONDS, _SLACK_SHARE = 0.5, 0.05  # the length that a container states is an estimate


class Frame(NamedTuple):
    number: int
    time: float  # seconds
    pixels: Pixels


class Video:
    """Once its frames are used up, `problem` says whether they ended too soon."""

    def __init__(self, source: Source) -> None:
        _quieten()
        self._source = source
        if isinstance(source.content, int):
            self._capture = cv2.VideoCapture(source.content)
        elif os.path.isfile(path := _for_opencv(str(source.content))):
            self._capture = cv2.VideoCapture(path, cv2.CAP_FFMPEG)
            self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # as a phone holds it
        else:  # such as a pipe, which would be waited on for ever
            self._capture = cv2.VideoCapture()
        rate, count = self._capture.get(cv2.CAP_PROP_FPS), self._capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self.rate = rate if 0 < rate < 1000 else _USUAL_RATE
        self.length = int(count) if count > 0 and not source.is_camera else None  # frames
        self.size = int(self._capture.get(cv2.CAP_PROP_FRAME_HEIGHT)), int(self._capture.get(cv2.CAP_PROP_FRAME_WIDTH))
        self.problem: str | None = None

    def frames(self) -> Iterator[Frame]:
        number, seconds, start = 0, 0.0, None
        try:
            while (read := self._capture.read())[0]:
                now = time.monotonic() if self._source.is_camera else self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                start = now if start is None else start
                seconds = now - start if now - start > seconds or not number else seconds + 1 / self.rate
                yield Frame(number, seconds, cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB))  # type: ignore[arg-type]
                number += 1
        finally:
            self._capture.release()
        self.problem = self._shortfall(number, seconds + 1 / self.rate)

    def _shortfall(self, count: int, seconds: float) -> str | None:
        if self._source.is_camera:
            return "the camera stopped" if count else "no such camera, or it is in use or not permitted"
        if not count:
            return "not a video in a known format, or damaged or unreadable"
        stated = (self.length or 0) / self.rate
        if stated - max(seconds, count / self.rate) > max(_SLACK_SECONDS, _SLACK_SHARE * stated):
            return f"only {seconds:.1f} of its {stated:.1f} seconds can be decoded"
        return None


class VideoWriter:
    """The file takes its name once it is whole."""

    def __init__(self, path: Path, rate: float, like: Pixels) -> None:
        self.path, self._count, self._size = path, 0, (like.shape[1], like.shape[0])
        path.parent.mkdir(parents=True, exist_ok=True)
        self._cleanup = ExitStack()
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(".partial", ".", path.parent))
        self._partial = _for_opencv(os.path.join(folder, f"video{path.suffix.lower()}"))
        codec = cv2.VideoWriter.fourcc(*CODECS[path.suffix.lower()])
        self._writer = cv2.VideoWriter(self._partial, cv2.CAP_FFMPEG, codec, round(rate, 2), self._size)

    def write(self, pixels: Pixels) -> None:
        self._writer.write(cv2.cvtColor(cv2.resize(pixels, self._size), cv2.COLOR_RGB2BGR))
        self._count += 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._cleanup:
            self._writer.release()
            if failure:
                return
            written = cv2.VideoCapture(self._partial, cv2.CAP_FFMPEG)  # OpenCV's writer reports no error
            count = sum(iter(written.grab, False))
            written.release()
            if count < self._count:
                raise UserError(
                    f"Only {count} of {self._count} frames could be written to {self.path}. Is the disk full?"
                )
            os.replace(self._partial, self.path)


def _for_opencv(path: str) -> Any:
    """Absolute, so that FFmpeg takes no name for a URL, and in bytes, as a name need not be valid UTF-8."""
    return os.fsencode(os.path.abspath(path))


def _quieten() -> None:
    """FFmpeg and OpenCV print their own accounts of a bad file, which `problem` gives in a line."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)

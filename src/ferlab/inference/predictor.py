"""Photos, crops and video in, faces with calibrated probabilities out."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ferlab.errors import UserError, listing
from ferlab.faces.heads import Head
from ferlab.faces.images import ImageError, Pixels
from ferlab.inference.cutting import Cutter, stacked
from ferlab.inference.models import BUNDLED, open_model
from ferlab.inference.parallel import ahead
from ferlab.inference.sources import Input, Source, list_sources
from ferlab.inference.tracking import groups, track
from ferlab.inference.video import Video

LEAST_FACE = 16  # pixels. Halving the smallest face takes four times the time and memory
_MOST_THREADS = 8  # each holds a decoded photo
_JOB_BYTES = 150_000  # so that crops are classified in batches, and photos one at a time
_LEAST_BYTES = 1000  # that a picture counts as


@dataclass(slots=True)
class Face:
    source: str
    frame: int | None  # this, `time` and `track` are None in a picture
    time: float | None  # seconds
    track: int | None
    box: tuple[int, int, int, int]  # left, top, right, bottom, within the upright picture
    tilt: int  # degrees clockwise, which were undone before the face was read
    emotion: str
    probabilities: dict[str, float]

    @property
    def confidence(self) -> float:
        return self.probabilities[self.emotion]


@dataclass(slots=True)
class Reading:
    """A picture or a frame with its faces, or else a problem."""

    source: Source
    pixels: Pixels | None = None
    faces: list[Face] = field(default_factory=list)
    problem: str | None = None
    is_crop: bool = False
    video: Video | None = None
    frame: int | None = None
    time: float | None = None


Sighting = tuple[Reading, Head | None, int | None]  # the last is the track


class Predictor:
    """`checkpoint` is a .ckpt or an exported .onnx; by default the bundled model.

    `cropped` says whether the pictures are face crops already; by default those up to 128 pixels are.
    `min_face` is the side in pixels of the smallest face to look for.
    """

    def __init__(
        self,
        checkpoint: str | Path | None = None,
        *,
        cropped: bool | None = None,
        min_face: int | None = None,
        landmark_model: str | Path | None = None,
        threads: int | None = None,
    ) -> None:
        if min_face is not None and min_face < LEAST_FACE:
            raise UserError(f"min_face={min_face}: it should be at least {LEAST_FACE} pixels.")
        self._threads = threads or min(cv2.getNumberOfCPUs(), _MOST_THREADS)
        self.path = BUNDLED if checkpoint is None else Path(checkpoint).expanduser()
        self.model = open_model(self.path)
        self.cutter = Cutter(
            self.model.preprocessings,
            landmarks=self.model.uses_landmarks,
            landmark_model=None if landmark_model is None else Path(landmark_model),
            cropped=cropped,
            smallest=min_face,
        )

    def predict(self, input: Input) -> list[Face]:
        """Every face, the largest of a picture first. An unreadable file is an error here: `stream` passes it on."""
        sources = list_sources(input)
        if any(source.is_camera for source in sources):
            raise UserError('A webcam has no end. Loop over Predictor().stream("webcam").')
        faces, problems = [], []
        for reading in self.read(sources):
            faces += reading.faces
            problems += [reading.problem] if reading.problem else []
        if problems:
            raise UserError(f"Cannot read:\n{listing(problems)}")
        return faces

    def stream(self, input: Input) -> Iterator[Reading]:
        return self.read(list_sources(input))

    def read(self, sources: Sequence[Source]) -> Iterator[Reading]:
        for are_videos, run in groupby(sources, lambda source: source.is_video):
            if are_videos:
                for source in run:
                    yield from self._read_video(source)
            elif len(jobs := list(_jobs(run))) == 1:
                yield from self._read_pictures(jobs[0], partial(ahead, threads=self._threads))
            else:
                for readings in ahead(self._read_pictures, jobs, self._threads):
                    yield from readings

    def _read_pictures(self, sources: list[Source], each: Callable[..., Any] = map) -> list[Reading]:
        readings, sightings = [], []
        for source in sources:
            try:
                pixels = source.read()
                heads = self.cutter.heads(pixels, each)
            except ImageError as error:
                readings.append(Reading(source, problem=str(error)))
                continue
            readings.append(Reading(source, pixels))
            sightings += [(readings[-1], head, None) for head in heads]
        self._classify(sightings)
        return readings

    def _read_video(self, source: Source) -> Iterator[Reading]:
        try:
            video = Video(source)
            for group in self._tracked(video):
                readings, sightings = [], []
                for frame, heads in group:
                    readings.append(Reading(source, frame.pixels, video=video, frame=frame.number, time=frame.time))
                    sightings += [(readings[-1], heads[number], number) for number in sorted(heads)]
                self._classify(sightings)
                yield from readings
        except ImageError as error:
            yield Reading(source, problem=str(error))
            return
        if video.problem:
            yield Reading(source, problem=video.problem)

    def _tracked(self, video: Video) -> Iterator[list[tuple[Any, Any]]]:
        if self.cutter.is_crop(*video.size):
            return ([(frame, {1: None}) for frame in group] for group in groups(video.frames(), video.rate))
        return track(video.frames(), video.rate, self.cutter.smallest, self._threads)

    def _classify(self, sightings: Sequence[Sighting]) -> None:
        if not sightings:
            return
        pictures: list[Any] = [reading.pixels for reading, _, _ in sightings]
        faces = [self.cutter.cut(pixels, head) for pixels, (_, head, _) in zip(pictures, sightings, strict=True)]
        probabilities, classes = self.model.probabilities(*stacked(faces)), self.model.classes
        if not np.isfinite(probabilities).all():
            raise UserError(f"{self.path} gives probabilities that are not numbers. Its training has diverged.")
        rows = zip(sightings, pictures, probabilities.argmax(1).tolist(), probabilities.tolist(), strict=True)
        for (reading, head, number), pixels, best, row in rows:
            reading.is_crop, by_name = head is None, dict(zip(classes, row, strict=True))
            place = reading.source.name, reading.frame, reading.time, number, _box(pixels, head)
            reading.faces.append(Face(*place, round(head.turn) if head else 0, classes[best], by_name))


def _box(picture: Pixels, head: Head | None) -> tuple[int, int, int, int]:
    height, width = picture.shape[:2]
    if head is None:
        return 0, 0, width, height
    left, top, right, bottom = map(round, head.box.tolist())
    return max(left, 0), max(top, 0), min(right, width), min(bottom, height)


def _jobs(sources: Iterable[Source]) -> Iterator[list[Source]]:
    job, total = [], 0
    for source in sources:
        job.append(source)
        total += max(_bytes(source.content), _LEAST_BYTES)
        if total >= _JOB_BYTES:
            yield job
            job, total = [], 0
    if job:
        yield job


def _bytes(content: Any) -> int:
    if isinstance(content, str):
        return os.path.getsize(content) if os.path.isfile(content) else 0
    return content.size if isinstance(content, np.ndarray) else content.width * content.height

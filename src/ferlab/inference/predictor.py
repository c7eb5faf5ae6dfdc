"""Photos, crops and video in, faces with calibrated probabilities out."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from ferlab.errors import UserError, listing
from ferlab.faces.heads import Head
from ferlab.faces.images import ImageError, Pixels
from ferlab.inference.cutting import Cutter, stacked
from ferlab.inference.models import BUNDLED, open_model
from ferlab.inference.parallel import ahead
from ferlab.inference.readings import Face, Reading
from ferlab.inference.sources import Input, Source, list_sources
from ferlab.inference.tracking import groups, track
from ferlab.inference.video import Frame, Video

LEAST_FACE = 16  # pixels. Halving the smallest face takes four times the time and memory
_MOST_THREADS = 8  # each holds a decoded photo
_JOB_BYTES = 150_000  # so that crops are classified in batches, and photos one at a time
_LEAST_BYTES = 1000  # that a picture counts as


class _Sighting(NamedTuple):
    reading: Reading
    face: Face
    inputs: list[np.ndarray]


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
            pixels = None
            try:
                reading = Reading(source, pixels := source.read())
                sightings += [self._sight(reading, head, None) for head in self.cutter.heads(pixels, each)]
            except ImageError as error:
                reading = Reading(source, problem=str(error) if pixels is None else f"{source.name}: {error}")
            readings.append(reading)
        self._classify(sightings)
        return readings

    def _read_video(self, source: Source) -> Iterator[Reading]:
        video = Video(source)
        try:
            for group in self._tracked(video):
                readings, sightings = [], []
                for frame, heads in group:
                    readings.append(Reading(source, frame.pixels, video=video, frame=frame.number, time=frame.time))
                    sightings += [self._sight(readings[-1], heads[number], number) for number in sorted(heads)]
                self._classify(sightings)
                yield from readings
        except ImageError as error:
            video.problem = str(error)
        if video.problem:
            yield Reading(source, problem=f"{source.name}: {video.problem}")

    def _tracked(self, video: Video) -> Iterator[Sequence[tuple[Frame, Mapping[int, Head | None]]]]:
        if self.cutter.is_crop(*video.size):
            return ([(frame, {1: None}) for frame in group] for group in groups(video.frames(), video.rate))
        return track(video.frames(), video.rate, self.cutter.smallest, self._threads)

    def _sight(self, reading: Reading, head: Head | None, track: int | None) -> _Sighting:
        assert reading.pixels is not None
        reading.is_crop, tilt = head is None, round(head.turn) if head else 0
        face = Face(reading.source.name, reading.frame, reading.time, track, _box(reading.pixels, head), tilt, "", {})
        return _Sighting(reading, face, self.cutter.cut(reading.pixels, head))

    def _classify(self, sightings: Sequence[_Sighting]) -> None:
        """In one batch. Each face gets its emotion, and joins its reading."""
        if not sightings:
            return
        probabilities = self.model.probabilities(*stacked([each.inputs for each in sightings]))
        if not np.isfinite(probabilities).all():
            raise UserError(f"{self.path} gives probabilities that are not numbers. Its training has diverged.")
        for (reading, face, _), row in zip(sightings, probabilities.tolist(), strict=True):
            face.probabilities = dict(zip(self.model.classes, row, strict=True))
            face.emotion = self.model.classes[row.index(max(row))]
            reading.faces.append(face)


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

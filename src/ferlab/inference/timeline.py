"""Each tracked face's probabilities over a video, in memory that does not grow with the frames."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ferlab.inference.readings import Face

_MOST_STEPS = 400


@dataclass
class Track:
    start: float  # seconds
    end: float
    chosen: NDArray[np.int64]  # frames, by emotion
    steps: dict[int, NDArray[np.float64]] = field(default_factory=dict)  # sums of probabilities, then of time and 1

    def points(self) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.float64]]:
        """The steps in which the face was seen, with their mean times and mean probabilities."""
        sums = np.array(list(self.steps.values()))
        return np.array(list(self.steps)), sums[:, -2] / sums[:, -1], sums[:, :-2] / sums[:, -1:]


class Timeline:
    def __init__(self, name: str, classes: Sequence[str]) -> None:
        self.name, self.classes = name, tuple(classes)
        self.tracks: dict[int, Track] = {}
        self.frames, self.seconds, self._step_frames = 0, 0.0, 1

    @property
    def steps(self) -> int:
        return -(-self.frames // self._step_frames)

    def add(self, time: float, faces: Sequence[Face]) -> None:
        """The next frame."""
        if self.frames == _MOST_STEPS * self._step_frames:
            self._halve()
        step = self.frames // self._step_frames
        for face in faces:
            assert face.track is not None
            track = self.tracks.setdefault(face.track, Track(time, time, np.zeros(len(self.classes), np.int64)))
            track.end = time
            track.chosen[self.classes.index(face.emotion)] += 1
            track.steps[step] = track.steps.get(step, 0) + np.array([*face.probabilities.values(), time, 1])
        self.frames, self.seconds = self.frames + 1, time

    def _halve(self) -> None:
        self._step_frames *= 2
        for track in self.tracks.values():
            merged: dict[int, NDArray[np.float64]] = defaultdict(lambda: np.zeros(len(self.classes) + 2))
            for step, sums in track.steps.items():
                merged[step // 2] += sums
            track.steps = dict(merged)

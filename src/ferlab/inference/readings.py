"""What a prediction gives."""

from dataclasses import dataclass, field

from ferlab.faces.images import Pixels
from ferlab.inference.sources import Source
from ferlab.inference.video import Video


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

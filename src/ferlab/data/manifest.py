"""What a reader returns: a row per sample, with classes by name and no image decoded yet."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Strings = NDArray[np.object_]
Indices = NDArray[np.int64]
SPLITS = ("train", "val", "test")


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """N samples of K classes. Every array has one entry per sample; one of `paths`, `pixels`, `features` is set."""

    name: str
    classes: tuple[str, ...]  # as `emotions.ordered` gives them
    ids: Strings  # unique; the part after the last "/" is the file's stem where there is a file
    labels: Indices  # positions in `classes`
    splits: Strings  # one of SPLITS, or "" throughout where the data set has no split
    subjects: Strings  # "" where unknown

    paths: Strings | None = None  # absolute
    pixels: NDArray[np.uint8] | None = None  # (N, height, width, channels)
    features: NDArray[np.float64] | None = None  # (N, width)

    distributions: NDArray[np.float64] | None = None  # (N, K), each row summing to 1
    boxes: NDArray[np.float32] | None = None  # (N, 4): left, top, right, bottom in the image; NaN where unknown
    landmarks: NDArray[np.float32] | None = None  # (N, 68 or 5, 2): x, y in the image; NaN where unknown
    origins: Strings | None = None  # "labels.csv:12", the line that lists the sample, for messages
    aliases: Strings | None = None  # "fer0034656": what published lists call a sample, if not its id; may repeat

    cropped: bool | None = True  # whether the images are face crops already; None leaves it to the detector
    image_size: int | None = None  # the data set's own side in pixels
    channels: int = 3
    synthetic: bool = False
    facts: dict[str, str] = field(default_factory=dict)  # release, label rule, ...: recorded with every score
    official_counts: dict[str, dict[str, int]] = field(default_factory=dict)  # by split, then class
    problems: tuple[str, ...] = ()  # "labels.csv:12: unknown label 9": rows left out, which stop a run by default
    excluded: dict[str, int] = field(default_factory=dict)  # rows that the data set's own rules leave out, by reason
    sources: tuple[str, ...] = ()  # label files read and folders listed: a change to one outdates the manifest

    def __len__(self) -> int:
        return len(self.ids)

    def columns(self) -> dict[str, NDArray[Any]]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def take(self, rows: Indices) -> Self:
        taken: dict[str, Any] = {name: column[rows] for name, column in self.columns().items()}
        return replace(self, **taken)

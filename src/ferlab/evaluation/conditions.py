"""What is done to a face before it is scored. The seed and the sample's id alone decide the details."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ferlab.data.cache.keys import digest
from ferlab.faces.corruption import CORRUPTIONS
from ferlab.faces.images import Pixels, Points
from ferlab.faces.occlusion import occlude


@dataclass(frozen=True)
class Condition:
    occlusion: str = ""
    corruption: str = ""
    level: str = ""

    @property
    def name(self) -> str:
        if self.occlusion:
            return f"occlusion/{self.occlusion}"
        return f"corruption/{self.corruption}_{self.level}" if self.corruption else "clean"

    def __call__(
        self, face: Pixels, landmarks: Points | None, *, seed: int, id: str
    ) -> tuple[Pixels, NDArray[np.bool_]]:
        """The changed face, and the pixels that an occluder covers. Only occlusion needs the landmarks."""
        rng = np.random.default_rng(int(digest([seed, self.name, id]), 16))
        if self.occlusion:
            assert landmarks is not None
            return occlude(face, landmarks, kind=self.occlusion, pool="test", rng=rng)
        if self.corruption:
            corrupt, strengths = CORRUPTIONS[self.corruption]
            face = corrupt(face, strengths[self.level], rng)
        return face, np.zeros(face.shape[:2], bool)


CLEAN = Condition()


def conditions_named(occlusions: Sequence[str], corruptions: Sequence[str]) -> list[Condition]:
    corrupted = [Condition(corruption=name, level=level) for name in corruptions for level in CORRUPTIONS[name][1]]
    return [CLEAN, *(Condition(occlusion=kind) for kind in occlusions), *corrupted]

"""The built-in data set: drawn faces, so that everything can be tried before any real data is at hand."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ferlab.data.drawing import DRAWN_EMOTIONS, draw_faces
from ferlab.data.manifest import Indices, Manifest, Strings

_SIZE = 48
_HELD_OUT = 0.15  # share of the subjects in val, and again in test
_BATCH = 256  # faces drawn at once: their curves stay in the processor's cache


def read(
    *, subjects: Annotated[int, Field(ge=3, le=5000)], images_per_subject: Annotated[int, Field(ge=1, le=100)]
) -> Manifest:
    rng = np.random.default_rng(0)
    rows = np.arange(subjects * images_per_subject)
    people, takes = np.divmod(rows, images_per_subject)
    mixtures = _mixtures(rows % len(DRAWN_EMOTIONS), rng)

    pixels = np.empty((len(rows), _SIZE, _SIZE, 1), np.uint8)
    landmarks = np.empty((len(rows), 68, 2), np.float32)
    for start in rows[::_BATCH]:
        batch = slice(start, start + _BATCH)
        pixels[batch], landmarks[batch] = draw_faces(people[batch], mixtures[batch], size=_SIZE, rng=rng)

    names = np.array([f"s{person:03d}" for person in people], dtype=object)
    return Manifest(
        name="demo",
        classes=DRAWN_EMOTIONS,
        ids=np.array([f"{name}_{take:02d}" for name, take in zip(names, takes, strict=True)], dtype=object),
        labels=mixtures.argmax(axis=1),
        splits=_splits(subjects)[people],
        subjects=names,
        pixels=pixels,
        distributions=mixtures,
        landmarks=landmarks,
        image_size=_SIZE,
        channels=1,
        synthetic=True,
        facts={"form": f"synthetic: drawn faces of {subjects:,} subjects", "labels": "the strongest emotion drawn"},
    )


def _mixtures(leading: Indices, rng: np.random.Generator) -> NDArray[np.float64]:
    """Each face shows its leading emotion, thinned by neutrality and by one other emotion."""
    count, pure = len(leading), np.eye(len(DRAWN_EMOTIONS))
    other = (leading + rng.integers(1, len(pure), count)) % len(pure)
    blend = rng.uniform(0, 0.5, (count, 1))
    intensity = rng.uniform(0.65, 1, (count, 1))
    shown = (1 - blend) * pure[leading] + blend * pure[other]
    return intensity * shown + (1 - intensity) * pure[DRAWN_EMOTIONS.index("neutral")]


def _splits(subjects: int) -> Strings:
    held_out = max(1, round(_HELD_OUT * subjects))
    return np.array(["train"] * (subjects - 2 * held_out) + ["val"] * held_out + ["test"] * held_out, dtype=object)

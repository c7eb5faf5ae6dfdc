"""The numbers behind a drawn face: who it is, what its muscles do, and how it is photographed.

Lengths are in halves of the image's side, and shades run from 0 (black) to 1. Every trait is an (N, 1) column, so
that it broadcasts along the points of a curve.
"""

from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from ferlab.data.manifest import Indices

Floats = NDArray[np.float64]
Traits = SimpleNamespace

_MUSCLES = ("inner_brow", "outer_brow", "frown", "stare", "squint", "sneer", "smile", "stretch", "gape", "press")
# fmt: off
_EXPRESSIONS = {  # after the action units of Ekman and Friesen's prototypes
    "neutral":   ( 0.0,  0.0,  0.0,  0.0,  0.0,  0.0,  0.0,  0.0,  0.0,  0.0),
    "happiness": ( 0.1,  0.2,  0.0,  0.0,  0.7,  0.0,  1.3,  0.9,  0.5,  0.0),
    "sadness":   ( 1.0, -0.7,  0.2, -0.7,  0.0,  0.0, -1.1,  0.0, -0.1,  0.0),
    "surprise":  ( 1.2,  1.4,  0.0,  1.2, -0.4,  0.0,  0.0, -0.9,  1.4,  0.0),
    "fear":      ( 1.3, -0.1,  0.6,  1.2,  0.0,  0.0, -0.7,  1.0,  0.7,  0.0),
    "disgust":   (-0.5, -0.4,  0.4, -0.6,  1.0,  1.3, -0.6,  0.0,  0.1,  0.0),
    "anger":     (-1.3,  0.5,  1.2,  0.1,  0.3,  0.0, -0.4, -0.4, -0.2,  1.0),
}
# fmt: on
DRAWN_EMOTIONS = tuple(_EXPRESSIONS)
_RESTING_SPREAD = 0.12  # of a subject's muscles at rest: some people always look a little glum
_MUSCLE_SPREAD = 0.08  # between two images of one subject with one mixture

_LOOKS = {
    "cheek": (0.6, 0.72),
    "chin": (0.76, 0.86),
    "taper": (0.72, 1.1),
    "skin": (0.48, 0.9),
    "hair": (0.0, 1.0),
    "hair_volume": (0.04, 0.16),
    "hair_length": (-1.2, 1.3),
    "hairline": (-0.76, -0.64),
    "parting": (-0.8, 0.8),
    "beard": (0.0, 1.0),
    "glasses": (0.0, 1.0),
    "shirt": (0.1, 0.9),
    "eye_spacing": (0.27, 0.32),
    "eye_width": (0.125, 0.15),
    "eye_height": (0.062, 0.08),
    "iris": (0.05, 0.3),
    "brow_height": (0.2, 0.23),
    "brow_weight": (0.025, 0.045),
    "brow_arch": (0.015, 0.045),
    "nose_length": (0.28, 0.34),
    "nose_width": (0.1, 0.14),
    "mouth_width": (0.22, 0.26),
    "lips": (0.04, 0.062),
    "expressiveness": (0.9, 1.15),
}
_SCENES = {
    "yaw": (-0.11, 0.11),
    "pitch": (-0.05, 0.05),
    "roll": (-0.17, 0.17),  # radians
    "zoom": (0.92, 1.06),
    "shift_x": (-0.06, 0.06),
    "shift_y": (-0.07, 0.03),
    "gaze": (-0.25, 0.25),
    "backdrop": (0.55, 1.0),
    "exposure": (0.88, 1.15),
    "light_x": (-0.25, 0.25),
    "light_y": (-0.15, 0.05),
    "grain": (0.005, 0.025),
}


def traits(subjects: Indices, mixtures: Floats, rng: np.random.Generator | None) -> Traits:
    """Without `rng`, the faces are frontal and show their mixtures exactly."""
    people, person = np.unique(subjects, return_inverse=True)
    # A generator for each subject, so that a number means the same person whoever else is drawn.
    births = [np.random.default_rng(subject) for subject in people]
    looks = _columns(_LOOKS, np.array([birth.random(len(_LOOKS)) for birth in births])[person])
    resting = np.array([birth.normal(0, _RESTING_SPREAD, len(_MUSCLES)) for birth in births])[person]

    muscles = resting + looks["expressiveness"] * (mixtures @ np.array(list(_EXPRESSIONS.values())))
    scenes = np.full((len(subjects), len(_SCENES)), 0.5)
    if rng is not None:
        muscles += rng.normal(0, _MUSCLE_SPREAD, muscles.shape)
        scenes = rng.random(scenes.shape)
    return Traits(**looks, **_columns(_SCENES, scenes), **dict(zip(_MUSCLES, muscles.T[..., None], strict=True)))


def _columns(ranges: dict[str, tuple[float, float]], shares: Floats) -> dict[str, Floats]:
    low, high = np.array(list(ranges.values())).T
    return dict(zip(ranges, (low + shares * (high - low)).T[..., None], strict=True))

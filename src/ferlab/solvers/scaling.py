"""The ways that EDL-LRL may scale its features."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from ferlab.solvers.admm import Matrix

Scaling = Literal["none", "center", "standard", "sqrt"]


@dataclass(frozen=True)
class Scaler:
    """(x − mean) / scale, after a signed square root if `root`, which evens out the noise of histogram bins."""

    root: bool
    centres: bool  # and so needs an intercept. The paper has neither.
    mean: Matrix
    scale: Matrix

    @classmethod
    def fit(cls, scaling: Scaling, features: Matrix) -> Self:
        root, width = scaling == "sqrt", features.shape[1]
        if scaling == "none":
            return cls(root, False, np.zeros(width), np.ones(width))
        features = signed_root(features) if root else features
        mean, scale = features.mean(0), features.std(0) if scaling == "standard" else np.ones(width)
        # Rounding leaves a constant feature a tiny deviation, which must not be blown up to 1.
        return cls(root, True, mean, np.where(np.ptp(features, axis=0) > 0, scale, np.inf))

    def __call__(self, features: Matrix) -> Matrix:
        scaled = (signed_root(features) if self.root else features) - self.mean
        scaled /= self.scale
        return scaled


def signed_root(features: Matrix) -> Matrix:
    return np.copysign(np.sqrt(np.abs(features)), features)

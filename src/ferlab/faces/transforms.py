"""Per-image filters and the user's training transforms: the only module that imports Albumentations."""

import os
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from ferlab.faces.images import Pixels


@cache
def _albumentations() -> ModuleType:
    """Imported on first use, because it loads torch and takes over a second."""
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # or the import asks PyPI for a newer version
    import albumentations

    return albumentations


@cache
def _filter(name: str, **arguments: Any) -> Any:
    return getattr(_albumentations(), name)(p=1, **arguments)


def equalize(image: Pixels) -> Pixels:
    """Flatten the histogram. In a colour image only the luminance changes, so that skin keeps its hue."""
    return np.atleast_3d(_filter("Equalize", by_channels=image.shape[2] == 1)(image=image)["image"])


def median_filter(image: Pixels, side: int) -> Pixels:
    return np.atleast_3d(_filter("MedianBlur", blur_limit=(side, side))(image=image)["image"])

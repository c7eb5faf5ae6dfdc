"""Per-image filters and the user's training transforms: the only module that imports Albumentations."""

import inspect
import os
import warnings
from collections.abc import Mapping, Sequence
from functools import cache
from types import ModuleType
from typing import Any

import cv2
import numpy as np
from pydantic import ValidationError

from ferlab.errors import UserError, guess
from ferlab.faces.alignment import MIRRORED, is_mirrored
from ferlab.faces.images import Pixels, Points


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


class ImageTransforms:
    """The user's transforms in order, each described like `{"name": "RandomBrightnessContrast", "p": 0.5}`."""

    def __init__(self, specs: Sequence[Mapping[str, Any]]) -> None:
        self._specs = list(specs)
        if self._specs:
            library = _albumentations()
            self._plain = library.Compose([_transform(spec) for spec in specs])
            keep_all = library.KeypointParams("xy", remove_invisible=False, check_each_transform=False)
            with warnings.catch_warnings(action="ignore"):  # it warns when no transform moves points
                self._with_points = library.Compose([_transform(spec) for spec in specs], keypoint_params=keep_all)

    def __reduce__(self) -> tuple[Any, ...]:
        # Built anew from the specs, so that a worker's import of Albumentations also goes through this module.
        return ImageTransforms, (self._specs,)

    def __call__(self, image: Pixels, seed: int, landmarks: Points | None = None) -> tuple[Pixels, Points | None]:
        """The seed alone decides the result. Landmarks follow the image, and are renumbered if it is mirrored."""
        if not self._specs:
            return image, landmarks
        if landmarks is None or not np.isfinite(landmarks).all():
            return self._apply(self._plain, image, seed)[0], landmarks
        changed, points = self._apply(self._with_points, image, seed, keypoints=landmarks.copy())
        if np.shape(points) != landmarks.shape:
            raise self._refusal("lose or repeat landmarks, as distortions and reflecting borders do. Leave those out")
        moved = np.asarray(points, np.float32)
        return changed, moved if is_mirrored(moved) == is_mirrored(landmarks) else moved[MIRRORED]

    def _apply(self, pipeline: Any, image: Pixels, seed: int, **targets: Any) -> tuple[Pixels, Any]:
        pipeline.set_random_seed(int(seed) % 2**64)
        cv2.setRNGSeed(int(seed) % 2**31)  # some noise is drawn by OpenCV
        try:
            result = pipeline(image=image.copy(), **targets)  # some transforms write in place
        except Exception as error:  # such as a colour transform on a grey face; the kinds vary
            raise self._refusal(f"fail on a face of shape {image.shape}: {_first_line(error)}") from error
        changed = np.atleast_3d(result["image"])
        if changed.shape != image.shape or changed.dtype != np.uint8:
            raise self._refusal(
                f"turn uint8 {image.shape} into {changed.dtype} {changed.shape}, and must keep both: "
                "image_size sets the size, and the model does the normalising"
            )
        return np.ascontiguousarray(changed), result.get("keypoints")

    def _refusal(self, reason: str) -> UserError:
        return UserError(f"The transforms [{', '.join(spec['name'] for spec in self._specs)}] {reason}.")


def _transform(spec: Mapping[str, Any]) -> Any:
    if not isinstance(spec, Mapping) or "name" not in spec:
        raise UserError(f"A transform is written like {{name: RandomBrightnessContrast, p: 0.5}}, not {spec!r}.")
    name, arguments = str(spec["name"]), {key: value for key, value in spec.items() if key != "name"}
    kind = _transform_class(name)
    parameters = inspect.signature(kind).parameters
    if unknown := [str(key) for key in arguments if key not in parameters]:  # the library would only warn
        raise UserError(f"{name} has no argument {', '.join(unknown)}. Its arguments: {', '.join(parameters)}.")
    if "transforms" in arguments:  # OneOf and its like
        arguments["transforms"] = [_transform(inner) for inner in arguments["transforms"]]
    if issubclass(kind, _albumentations().BasicTransform) and "InitSchema" in vars(kind):
        arguments["strict"] = True  # or some wrong values are quietly replaced by the defaults
    try:
        return kind(**arguments)
    except (ValueError, TypeError, NotImplementedError) as error:
        raise UserError(f"{name}: {_first_line(error)}.") from None


def _transform_class(name: str) -> type:
    library = _albumentations()
    kinds = {
        known: kind
        for known, kind in vars(library).items()
        if isinstance(kind, type) and issubclass(kind, library.BasicTransform | library.BaseCompose)
    }
    if name not in kinds:
        raise UserError(f"Albumentations has no transform {name}.{guess(name, kinds)}")
    return kinds[name]


def _first_line(error: Exception) -> str:
    if isinstance(error.__cause__, ValidationError):
        first = error.__cause__.errors()[0]
        return ": ".join([*map(str, first["loc"][:1]), first["msg"].removeprefix("Value error, ").rstrip(".")])
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")

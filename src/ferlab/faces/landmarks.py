"""68 landmarks with dlib's ensemble of regression trees (Kazemi and Sullivan 2014), in the iBUG 300-W order."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import dlib
import numpy as np

from ferlab.errors import UserError
from ferlab.faces.cropping import cut_box, square
from ferlab.faces.detection import detector_box
from ferlab.faces.images import Box, Pixels, Points, resize, to_grey

DEBIAN_MODEL = Path("/usr/share/dlib/shape_predictor_68_face_landmarks.dat")
NOTICE = "dlib's 68-point landmark model was trained on iBUG 300-W, whose licence excludes commercial use."
_SIDE = 200  # dlib rounds its points to whole pixels, which is too coarse on a face of 48
_MARGIN = 50


def find_landmark_model(named: Path | None) -> Path:
    """The file that the user named, or else Debian's."""
    path = DEBIAN_MODEL if named is None else Path(named).expanduser().absolute()
    if path.is_file():
        return path
    cause = "Landmarks need dlib's 68-point model" if named is None else f"landmark_model={named} is not a file"
    raise UserError(
        f"{cause}. Install libdlib-data (Debian, Ubuntu), or unpack http://dlib.net/files/{DEBIAN_MODEL.name}.bz2 "
        f"and name it with landmark_model=FILE. {NOTICE}"
    )


def find_landmarks(image: Pixels, box: Box, model: Path) -> Points:
    """(68, 2) for the face in the box. There are always 68, whatever the box holds."""
    side = _SIDE + 2 * _MARGIN
    # The model was trained on the detector's own boxes. From a wider one it can take the chin for the mouth.
    surroundings = cut_box(image, square(detector_box(square(box)), side / _SIDE))
    view = resize(to_grey(surroundings.pixels), side, side)[..., 0]
    predictor = _predictor(model, model.stat().st_ctime_ns)
    shape = predictor(view, dlib.rectangle(_MARGIN, _MARGIN, _MARGIN + _SIDE - 1, _MARGIN + _SIDE - 1))
    if shape.num_parts != 68:
        raise UserError(f"landmark_model={model} gives {shape.num_parts} points. Name dlib's {DEBIAN_MODEL.name}.")
    return surroundings.to_image(np.array([(point.x, point.y) for point in shape.parts()], np.float32), side)


@lru_cache(maxsize=1)
def _predictor(model: Path, changed: int) -> Any:
    """`changed` is there so that a replaced file is loaded again."""
    try:
        return dlib.shape_predictor(str(model))
    except (RuntimeError, MemoryError):  # dlib reads lengths from the file and allocates them
        raise UserError(f"landmark_model={model} is not a dlib landmark model. If it is a .bz2, unpack it.") from None

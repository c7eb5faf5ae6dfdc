"""From a picture to a prepared face. The cache and prediction both go this way, so they cannot drift apart."""

from dataclasses import dataclass
from pathlib import Path

from ferlab.faces.cropping import box_around, check_fits, cut_aligned, cut_box, whole
from ferlab.faces.detection import largest_face
from ferlab.faces.images import Box, Pixels, Points
from ferlab.faces.landmarks import find_landmark_model, find_landmarks
from ferlab.faces.preprocessing import Preprocessing


@dataclass(frozen=True)
class Face:
    pixels: Pixels  # (size, size, channels)
    landmarks: Points | None  # (68, 2) in `pixels`
    found: bool  # False if the detector saw no face, and the whole picture stands in


def extract_face(
    image: Pixels,
    preprocessing: Preprocessing,
    *,
    cropped: bool,
    box: Box | None = None,
    points: Points | None = None,
    landmarks: bool = False,
    landmark_model: Path | None = None,
) -> Face:
    """`box` and `points` (68 or 5) are what is known of the face, and dlib supplies only what is missing.

    `cropped` says that the picture is a face already. `landmarks` asks for 68 points.
    """
    if cropped and box is None and points is None and not (landmarks or preprocessing.align):
        return Face(preprocessing(image), None, True)
    if points is not None:
        check_fits(image, box_around(points), "the face that its landmarks mark")
    if box is not None:
        check_fits(image, box, "its box")
    elif cropped:
        box = whole(image)
    else:
        box = largest_face(image) if points is None else box_around(points)
    found = box is not None
    box = whole(image) if box is None else box

    aligns = preprocessing.align and found
    all_points = points if points is not None and len(points) == 68 else None
    if all_points is None and (landmarks or (aligns and points is None)):
        all_points = find_landmarks(image, box, find_landmark_model(landmark_model))
    anchors = all_points if points is None else points
    crop = cut_aligned(image, anchors, preprocessing.size) if aligns and anchors is not None else cut_box(image, box)
    in_face = None if all_points is None else crop.to_face(all_points, preprocessing.size)
    return Face(preprocessing(crop.pixels), in_face, found)

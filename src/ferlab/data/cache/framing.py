"""Telling a data set of face crops from one of photos, for readers that cannot know."""

from contextlib import suppress

import numpy as np

from ferlab.data.cache.preparation import source_image
from ferlab.data.manifest import Manifest
from ferlab.faces.detection import largest_face
from ferlab.faces.images import ImageError, Pixels

SAMPLE = 40
_FILLS = 0.65  # a face's side over the picture's longer side
_THUMBNAIL = 128  # pixels. So small a picture is a crop even if the detector misses its face, as it does in 1 of 3
# A crop taken for a photo is only searched in vain, but a photo taken for a crop is trained on whole.
_MAJORITY = 0.9


def judge_framing(manifest: Manifest) -> tuple[bool, str]:
    """Whether the images are crops, and the evidence in words."""
    votes = []
    # Not at even steps, which could keep landing on one kind of image in a set that alternates.
    for row in np.random.default_rng(0).permutation(len(manifest))[:SAMPLE]:
        with suppress(ImageError):  # reported when the faces are prepared
            votes.append(_is_crop(source_image(manifest, row)))
    crops, photos = votes.count(True), votes.count(False)
    cropped = crops > 0 and crops >= _MAJORITY * (crops + photos)
    verdict = "face crops, used whole" if cropped else "photos, with faces to be found"
    return cropped, f"{verdict} (of {len(votes)} sampled, {crops} look like crops and {photos} like photos)"


def _is_crop(image: Pixels) -> bool | None:
    longer = max(image.shape[:2])
    box = largest_face(image)
    if box is None:
        return True if longer <= _THUMBNAIL else None
    return bool(box[2] - box[0] >= _FILLS * longer)

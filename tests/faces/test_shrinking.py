import cv2
import numpy as np
import pytest

from ferlab.faces.images import resize
from ferlab.faces.shrinking import shrinks_faster
from tests.faces.builders import noise


@pytest.mark.parametrize(
    ("shape", "size", "is_ours"),
    [
        ((224, 224), (100, 100), True),
        ((131, 457), (48, 100), True),
        ((200, 251), (100, 100), True),  # one whole factor
        ((100, 101), (100, 100), True),
        ((300, 200), (100, 100), False),
        ((90, 300), (100, 100), False),  # one side grows
    ],
)
def test_the_pixels_are_opencvs(shape, size, is_ours):
    crop = noise(500, 500, 3)[7 : 7 + shape[0], 5 : 5 + shape[1]]
    difference = resize(crop, *size).astype(int) - cv2.resize(crop, size, interpolation=cv2.INTER_AREA)
    assert shrinks_faster(crop, *size) == is_ours
    # Equal on x86. Where a compiler fuses multiplying and adding, a rare tie may round the other way.
    assert abs(difference).max() <= 1
    assert np.mean(difference != 0) < 0.002

import pickle

import numpy as np
import pytest

from ferlab.errors import UserError
from ferlab.faces.transforms import ImageTransforms
from tests.faces.builders import all_points, five_points, noise, spot_centres, spots

SPECS = [
    {"name": "Affine", "rotate": [-20, 20], "p": 1},
    {"name": "GaussNoise", "p": 1},
    {"name": "OneOf", "p": 1, "transforms": [{"name": "CoarseDropout"}, {"name": "RandomBrightnessContrast"}]},
]
POINTS = all_points(five_points())


@pytest.mark.parametrize("channels", [1, 3])
def test_the_seed_alone_decides_the_result(channels):
    image, transforms = noise(24, 24, channels), ImageTransforms(SPECS)
    forwards = [transforms(image, seed)[0].tobytes() for seed in range(8)]
    copy = pickle.loads(pickle.dumps(transforms))
    backwards = [copy(image, seed, POINTS / 9)[0].tobytes() for seed in reversed(range(8))]
    assert forwards == backwards[::-1]
    assert len(set(forwards)) == 8
    assert np.array_equal(image, noise(24, 24, channels))


def test_landmarks_follow_the_image():
    marked = [36, 42, 48]
    image, moved = ImageTransforms(SPECS[:1])(spots(POINTS[marked]), 3, POINTS)
    assert np.allclose(spot_centres(image), moved[marked], atol=0.2)
    assert not np.allclose(moved, POINTS, atol=1)


def test_a_flip_renumbers_the_landmarks():
    _, flipped = ImageTransforms([{"name": "HorizontalFlip", "p": 1}])(noise(200, 201, 1), 0, POINTS)
    assert np.allclose(flipped, POINTS, atol=1e-3)  # the face is symmetric about the middle column


def test_unknown_landmarks_stay_unknown():
    _, points = ImageTransforms(SPECS)(noise(24, 24, 1), 0, POINTS * np.nan)
    assert np.isnan(points).all()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"name": "GausNoise"}, "Did you mean GaussNoise"),
        ({"name": "GaussNoise", "var_limit": 3}, "no argument var_limit.*std_range"),
        ({"name": "GaussNoise", "p": 2}, "GaussNoise: p: "),
        ({"name": "Resize"}, "height"),
        ("GaussNoise", "written like"),
    ],
)
def test_a_wrong_description_is_refused(spec, message):
    with pytest.raises(UserError, match=message):
        ImageTransforms([spec])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"name": "Normalize"}, "float32"),
        ({"name": "Resize", "height": 8, "width": 8}, "image_size"),
        ({"name": "ISONoise", "p": 1}, "fail on a face of shape"),
        ({"name": "Affine", "scale": 0.5, "border_mode": 2, "p": 1}, "repeat landmarks"),
    ],
)
def test_a_transform_that_does_not_suit_the_faces_is_refused(spec, message):
    with pytest.raises(UserError, match=message):
        ImageTransforms([spec])(noise(24, 24, 1), 0, POINTS / 9)

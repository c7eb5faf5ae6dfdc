import numpy as np
import pytest
from scipy import ndimage

from ferlab.errors import UserError
from ferlab.faces.preprocessing import Preprocessing
from tests.faces.builders import noise

LUMA = [0.299, 0.587, 0.114]


@pytest.mark.parametrize("shape", [(30, 50), (8, 8, 1), (40, 10, 3), (16, 16, 3)])
@pytest.mark.parametrize("channels", [1, 3])
def test_any_crop_gets_the_asked_shape(shape, channels):
    face = Preprocessing(size=16, channels=channels, equalize=True, median=3)(noise(*shape))
    assert (face.shape, face.dtype) == ((16, 16, channels), np.uint8)


def test_a_face_of_the_right_shape_is_copied_untouched():
    crop = noise(16, 16, 3)
    face = Preprocessing(size=16, channels=3)(crop)
    assert np.array_equal(face, crop)
    assert not np.shares_memory(face, crop)


def test_shrinking_averages_the_luminance_over_areas():
    crop = noise(32, 32, 3)
    expected = (crop @ LUMA).reshape(8, 4, 8, 4).mean(axis=(1, 3))
    assert np.allclose(Preprocessing(size=8, channels=1)(crop)[..., 0], expected, atol=1)


def test_equalisation_follows_the_cumulative_histogram():
    crop = noise(32, 32, 1) // 4 + 50
    below = np.cumsum(np.bincount(crop.ravel()))
    expected = 255 * (below[crop] - below[crop.min()]) / (crop.size - below[crop.min()])
    assert np.allclose(Preprocessing(size=32, channels=1, equalize=True)(crop), expected, atol=0.51)


def test_equalisation_keeps_the_hue():
    crop = noise(32, 32, 1) // 4 + np.array([90, 60, 50], np.uint8)
    face = Preprocessing(size=32, channels=3, equalize=True)(crop).astype(int)
    assert np.ptp(face @ LUMA) > 200
    assert np.median(face[..., 0] - face[..., 1]) == pytest.approx(30, abs=2)


def test_the_median_filter_matches_scipy():
    crop = noise(16, 16, 3)
    expected = ndimage.median_filter(crop, (5, 5, 1), mode="nearest")
    assert np.array_equal(Preprocessing(size=16, channels=3, median=5)(crop), expected)


def test_a_black_image_stays_black():
    assert not Preprocessing(size=8, channels=1, equalize=True, median=3)(np.zeros((8, 8), np.uint8)).any()


@pytest.mark.parametrize(("setting", "key"), [({"median": 4}, "preprocess.median=4"), ({"size": 0}, "image_size=0")])
def test_bad_settings_are_named(setting, key):
    with pytest.raises(UserError, match=key):
        Preprocessing(**{"size": 8, "channels": 1} | setting)


@pytest.mark.parametrize("crop", [noise(8, 8) / 255, noise(3, 8, 8), noise(0, 8)])
def test_what_is_no_image_is_refused(crop):
    with pytest.raises(UserError, match="grey or RGB"):
        Preprocessing(size=8, channels=1)(crop)

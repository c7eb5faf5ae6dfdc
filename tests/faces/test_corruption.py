import io

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from ferlab.data.drawing import draw_face
from ferlab.faces.corruption import CORRUPTIONS, DARK_NOISE, blur, jpeg, low_light, noise

GREY = draw_face("anger", size=64)[0]
COLOUR = (GREY * np.array([1, 0.7, 0.4])).astype(np.uint8)


@pytest.mark.parametrize("face", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize("name", CORRUPTIONS)
def test_strong_departs_further_than_mild(name, face):
    corrupt, levels = CORRUPTIONS[name]
    mild, strong = (corrupt(face, levels[level], np.random.default_rng(0)) for level in ("mild", "strong"))
    assert (strong.shape, strong.dtype) == (face.shape, np.uint8)
    assert 0 < abs(mild - face.astype(int)).mean() < abs(strong - face.astype(int)).mean()


def test_blur_agrees_with_scipy():
    expected = gaussian_filter(COLOUR.astype(float), (3.2, 3.2, 0), mode="mirror")
    assert abs(blur(COLOUR, 0.05, None) - expected).max() < 2


def test_jpeg_agrees_with_pillow():
    Image.fromarray(COLOUR).save(file := io.BytesIO(), "JPEG", quality=25)
    assert abs(jpeg(COLOUR, 25, None).astype(int) - np.asarray(Image.open(file))).mean() < 0.5


def test_noise_has_its_deviation_and_saturates():
    flat, rng = np.full((100, 100, 1), 120, np.uint8), np.random.default_rng(0)
    noisy, dark = noise(flat, 25, rng), low_light(flat, 0.25, rng)
    assert (noisy.mean(), noisy.std(), dark.mean(), dark.std()) == pytest.approx((120, 25, 30, DARK_NOISE), rel=0.03)
    assert noise(flat * 0, 10, rng).max() < 60

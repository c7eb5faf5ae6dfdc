from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from ferlab.faces.cropping import cut_box
from ferlab.faces.heads import find_heads, follow, upright
from ferlab.faces.images import read_image, resize, to_grey
from tests.inference.builders import turned

NOSE = (114, 117)


@pytest.fixture(scope="module")
def photo(real_data):
    return to_grey(read_image(real_data / "photos/astronaut.png"))[:240, 110:340]


def face_of(photo):
    (head,) = find_heads(photo, 80)
    return head, resize(cut_box(*upright(photo, head)).pixels, 16, 16).ravel()


@pytest.mark.parametrize("degrees", [-65, -25, 20, 45])
def test_a_tilted_head_is_measured_and_turned_upright(photo, degrees):
    (straight, expected), (head, face) = face_of(photo), face_of(np.atleast_3d(turned(photo, NOSE, degrees)))
    assert straight.turn == 0
    assert head.turn - straight.tilt == pytest.approx(degrees, abs=8)
    assert abs(head.centre - complex(*NOSE)) < 10
    assert np.corrcoef(face, expected)[0, 1] > 0.7


def test_a_large_photo_gives_its_own_pixels(photo):
    (small,), (large,) = find_heads(photo, 80), find_heads(np.atleast_3d(cv2.resize(photo, None, fx=5, fy=5)), 400)
    assert np.allclose(large.box / 5, small.box, atol=10)


def test_threads_find_the_same(photo):
    with ThreadPoolExecutor(3) as pool:
        assert find_heads(photo, 80, each=pool.map) == find_heads(photo, 80)


def test_a_head_is_followed_until_it_is_gone(photo):
    (head,) = find_heads(photo, 80)
    assert abs(follow(np.roll(photo, 15, axis=1), head).centre - head.centre - 15) < 6
    assert follow(np.zeros_like(photo), head) is None

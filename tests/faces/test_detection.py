import cv2
import numpy as np
import pytest

from ferlab.faces.detection import find_faces, largest_face
from ferlab.faces.images import read_image
from tests.faces.builders import noise

ASTRONAUT_NOSE = (224, 118)


def centre(box):
    return (box[:2] + box[2:]) / 2


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 3000, 3), (48, 48, 1), (200, 150, 3)])
def test_noise_of_any_shape_has_no_face(shape):
    assert find_faces(noise(*shape), tilted=True).shape == (0, 4)
    assert largest_face(noise(*shape)) is None


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("astronaut.png", 1),
        ("astronaut_exif6.jpg", 1),
        ("grace_hopper.jpg", 1),
        ("apollo11_crew.jpg", 3),
        ("no_face_cat.png", 0),
        ("no_face_rocket.jpg", 0),
    ],
)
@pytest.mark.parametrize("tilted", [False, True])
def test_faces_in_real_photos_are_counted(real_data, name, count, tilted):
    assert len(find_faces(read_image(real_data / "photos" / name), tilted=tilted)) == count


@pytest.mark.parametrize("scale", [0.5, 1, 6])
def test_the_box_is_in_the_photos_own_pixels(real_data, scale):
    photo = cv2.resize(read_image(real_data / "photos/astronaut.png"), None, fx=scale, fy=scale)
    box = largest_face(photo) / scale
    assert np.allclose(centre(box), ASTRONAUT_NOSE, atol=12)
    assert 90 < box[2] - box[0] < 130


def test_a_badge_is_no_face_at_any_scale(real_data):
    photo = read_image(real_data / "photos/astronaut.png")
    assert {len(find_faces(photo, smallest)) for smallest in range(50, 110, 4)} == {1}


def test_the_largest_face_comes_first(real_data):
    small, large = (read_image(real_data / "photos" / name)[:512] for name in ("astronaut.png", "grace_hopper.jpg"))
    both = np.hstack([small, large])
    assert [centre(box)[0] > 512 for box in find_faces(both)] == [True, False]
    assert centre(largest_face(both))[0] > 512


def test_a_leaning_head_is_found_on_request(real_data):
    turn = cv2.getRotationMatrix2D(ASTRONAUT_NOSE, 55, 1)
    photo = cv2.warpAffine(read_image(real_data / "photos/astronaut.png"), turn, (512, 300))
    assert not len(find_faces(photo))
    (box,) = find_faces(photo, tilted=True)
    assert np.allclose(centre(box), ASTRONAUT_NOSE, atol=15)

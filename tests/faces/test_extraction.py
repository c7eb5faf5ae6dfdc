import bz2

import cv2
import numpy as np
import pytest

from ferlab.errors import UserError
from ferlab.faces import landmarks
from ferlab.faces.alignment import MIRRORED, eyes_and_mouth
from ferlab.faces.detection import find_faces
from ferlab.faces.extraction import extract_face
from ferlab.faces.images import ImageError, read_image
from ferlab.faces.preprocessing import Preprocessing
from tests.faces.builders import all_points, five_points, needs_landmark_model, noise, spot_centres, spots

PLAIN, ALIGNED = Preprocessing(size=50, channels=3), Preprocessing(size=50, channels=3, align=True)
USUAL_PLACES = np.array([(0.316, 0.397), (0.684, 0.397), (0.5, 0.775)]) * 50 - 0.5


def box(*edges):
    return np.array(edges, np.float32)


def test_a_given_box_is_cut_exactly():
    image = noise(100, 120, 3)
    assert np.array_equal(
        extract_face(image, PLAIN, cropped=False, box=box(30, 10, 80, 60)).pixels, image[10:60, 30:80]
    )


def test_a_box_past_the_edge_repeats_the_edge():
    image = noise(45, 120, 3)
    face = extract_face(image, PLAIN, cropped=False, box=box(-10, 0, 40, 50))
    assert np.array_equal(face.pixels, np.pad(image[:, :40], ((0, 5), (10, 0), (0, 0)), "edge"))


@pytest.mark.parametrize(
    "known",
    [
        {"box": box(60, 60, 30, 30)},
        {"box": box(0.2, 0.2, 0.8, 0.8)},
        {"box": box(90, 90, 900, 900)},
        {"points": five_points() / 200},
        {"points": five_points() * 1000},
    ],
)
def test_annotations_that_do_not_fit_the_image_are_refused(known):
    with pytest.raises(ImageError):
        extract_face(noise(100, 100, 3), ALIGNED, cropped=False, **known)


@pytest.mark.parametrize("form", [lambda five: five, lambda five: five[[1, 0, 2, 4, 3]], all_points])
@pytest.mark.parametrize(("side", "degrees"), [(40, 0), (100, 25), (150, -100)])
def test_alignment_brings_eyes_and_mouth_to_their_places(form, side, degrees):
    five = five_points(side=side, degrees=degrees)
    image = spots([five[0], five[1], five[3:].mean(axis=0)])
    face = extract_face(image, ALIGNED, cropped=False, points=form(five))
    assert np.allclose(spot_centres(face.pixels), USUAL_PLACES, atol=0.1)


@pytest.mark.parametrize("preprocessing", [PLAIN, ALIGNED])
@pytest.mark.parametrize(
    "where", [{"cropped": True}, {"cropped": False}, {"cropped": False, "box": box(40, -8, 170, 160)}]
)
def test_landmarks_land_on_what_they_marked(preprocessing, where):
    points = all_points(five_points(degrees=15))
    face = extract_face(spots(points[[36, 42, 48]], radius=4), preprocessing, points=points, **where)
    assert np.allclose(face.landmarks[[36, 42, 48]], spot_centres(face.pixels), atol=0.1)


def test_with_no_face_found_the_whole_picture_stands_in():
    image = noise(100, 100, 3)
    face = extract_face(image, ALIGNED, cropped=False)
    assert not face.found
    assert np.array_equal(face.pixels, PLAIN(image))


def test_a_missing_model_says_where_to_get_one(tmp_path, monkeypatch):
    monkeypatch.setattr(landmarks, "DEBIAN_MODEL", tmp_path / "absent.dat")
    with pytest.raises(UserError, match=r"libdlib-data.*landmark_model=.*commercial"):
        extract_face(noise(50, 50, 3), ALIGNED, cropped=True)


@pytest.mark.parametrize("content", [b"", bz2.compress(b"model"), b"<html>404</html>"])
def test_a_file_that_is_no_model_is_named(tmp_path, content):
    (tmp_path / "model.dat").write_bytes(content)
    with pytest.raises(UserError, match=r"model\.dat is not a dlib landmark model"):
        extract_face(noise(50, 50, 3), ALIGNED, cropped=True, landmark_model=tmp_path / "model.dat")


@needs_landmark_model
class TestRealFaces:
    @pytest.fixture
    def photo(self, real_data):
        return read_image(real_data / "photos/astronaut.png")

    def test_a_tilted_photo_aligns_like_an_upright_one(self, photo):
        tilted = cv2.warpAffine(photo, cv2.getRotationMatrix2D((224, 125), 20, 1), (512, 512))
        first, second = (extract_face(image, ALIGNED, cropped=False) for image in (photo, tilted))
        assert np.abs(first.landmarks - second.landmarks).mean() < 0.7
        assert np.corrcoef(first.pixels.ravel(), second.pixels.ravel())[0, 1] > 0.95

    def test_a_small_crop_gets_the_landmarks_of_the_full_photo(self, photo):
        face = extract_face(photo, PLAIN, cropped=False, landmarks=True)
        again = extract_face(face.pixels, PLAIN, cropped=True, landmarks=True)
        assert np.abs(face.landmarks - again.landmarks).mean() < 0.5

    def test_the_mirrored_order_is_what_dlib_sees_in_a_mirror(self, photo):
        face = extract_face(photo, Preprocessing(size=200, channels=3), cropped=False, landmarks=True)
        seen = landmarks.find_landmarks(face.pixels[:, ::-1], box(0, 0, 200, 200), landmarks.DEBIAN_MODEL)
        assert sorted(MIRRORED) == list(range(68))
        assert np.abs(seen - (face.landmarks[MIRRORED] * (-1, 1) + (199, 0)))[17:].max() < 8

    def test_small_faces_are_framed_as_usual(self, real_data):
        photo = read_image(real_data / "photos/apollo11_crew.jpg")
        faces = [extract_face(photo, PLAIN, cropped=False, box=found, landmarks=True) for found in find_faces(photo)]
        assert np.abs([eyes_and_mouth(face.landmarks) - USUAL_PLACES for face in faces]).max() < 6

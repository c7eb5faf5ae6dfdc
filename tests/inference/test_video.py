import itertools
import weakref
from collections import Counter

import cv2
import numpy as np
import pytest

import ferlab
from ferlab.faces.images import read_image
from ferlab.inference.predictor import Face, Predictor
from ferlab.inference.timeline import Timeline
from tests.inference.builders import CLASSES, Camera, brightness_model, film, flat


@pytest.mark.parametrize(("name", "frames", "tracks"), [("one_face.mkv", 73, [1]), ("two_faces.mp4", 56, [1, 2])])
def test_real_videos_give_their_counts_in_every_frame(real_data, name, frames, tracks):
    faces = ferlab.predict(real_data / "video" / name)
    assert [(face.frame, face.track) for face in faces] == list(itertools.product(range(frames), tracks))
    for track in tracks:
        lefts = [face.box[0] for face in faces if face.track == track]
        assert np.abs(np.diff(lefts)).max() < 25


def test_faces_that_come_go_and_come_back(real_data):
    head = cv2.resize(read_image(real_data / "photos/astronaut.png")[40:200, 150:300], None, fx=0.7, fy=0.7)
    left, right = [*range(6), *range(10, 18)], range(7, 14)  # neither begins on a frame that is searched
    frames = [flat(128, 120, 250, 3) for _ in range(18)]
    for start, numbers in ((5, left), (135, right)):
        for number in numbers:
            frames[number][4 : 4 + head.shape[0], start : start + head.shape[1]] = head
    faces = ferlab.predict(film("film.avi", frames, rate=12), min_face=60)
    assert [face.frame for face in faces if face.track == 1] == left
    assert [face.frame for face in faces if face.track != 1] == list(right)
    assert {(face.track, face.box[0] > 125) for face in faces} == {(1, False), (2, True)}
    assert [face.time for face in faces] == pytest.approx([face.frame / 12 for face in faces], abs=1e-3)


@pytest.mark.parametrize("cropped", [True, False])
def test_an_endless_stream_holds_few_frames(tmp_path, monkeypatch, cropped):
    camera = Camera(itertools.repeat(flat(0, 32, 32, 3)))
    monkeypatch.setattr(cv2, "VideoCapture", camera)
    stream = Predictor(brightness_model(tmp_path / "model.onnx"), cropped=cropped, threads=4).stream("webcam:2")
    frames = [weakref.ref(reading.pixels) for reading in itertools.islice(stream, 400)]
    assert Counter(frame() is None for frame in frames)[False] <= 40
    assert (camera.number, camera.released) == (2, False)
    assert camera.count <= 440
    stream.close()
    assert camera.released


def test_a_timeline_keeps_its_means_in_bounded_space():
    timeline, shares = Timeline("film", CLASSES), np.random.default_rng(0).random(1600)
    for frame, share in enumerate(shares):
        probabilities = dict(zip(CLASSES, (1 - share, share), strict=True))
        face = Face("film", frame, frame / 10, 1, (0, 0, 1, 1), 0, CLASSES[int(share > 0.5)], probabilities)
        timeline.add(frame / 10, [face] * (frame >= 400))
    steps, times, means = timeline.tracks[1].points()
    assert steps.tolist() == list(range(100, 400))
    assert np.allclose(times, (np.arange(400, 1600) / 10).reshape(-1, 4).mean(1))
    assert np.allclose(means[:, 1], shares[400:].reshape(-1, 4).mean(1))
    assert timeline.tracks[1].chosen[1] == (shares[400:] > 0.5).sum()

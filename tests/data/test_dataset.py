import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest

from ferlab.data.dataset import concatenate, open_dataset, shared_rows
from ferlab.errors import UserError
from ferlab.faces import landmarks
from ferlab.faces.images import read_image, resize
from ferlab.faces.preprocessing import Preprocessing
from tests.faces.builders import all_points, five_points, manifest_of, needs_landmark_model, noise, saved, strings

GREY = Preprocessing(size=16, channels=1)
PIXELS = noise(6, 16, 16, 1)


def opened(pixels=PIXELS, preprocessing=GREY, **fields):
    return open_dataset(manifest_of(len(pixels), pixels=pixels, **fields), preprocessing)


def test_a_table_of_pixels_and_its_files_are_the_same_data(tmp_path):
    table = opened()
    for folder, images in (("grey", PIXELS), ("rgb", PIXELS.repeat(3, axis=3))):
        files = open_dataset(saved(tmp_path / folder, images), GREY)
        assert np.array_equal(files.faces[np.arange(6)], PIXELS)
        assert np.array_equal(files.image_hashes, table.image_hashes)
        assert files.fingerprint == table.fingerprint
    assert len(set(table.image_hashes)) == 6


def test_shared_rows_are_those_that_every_preparation_kept():
    first, second = shared_rows([opened().take(np.array([0, 1, 3, 5])), opened().take(np.array([1, 2, 5]))])
    assert np.array_equal(first.faces[np.arange(len(first))], PIXELS[[1, 5]])
    assert first.fingerprint == second.fingerprint


def test_the_fingerprint_ignores_preprocessing():
    assert opened(preprocessing=Preprocessing(size=8, channels=3)).fingerprint == opened().fingerprint


def test_the_fingerprint_follows_every_kind_of_content():
    dataset = opened()
    changes = [
        {"ids": strings("abcdef")},
        {"labels": np.zeros(6, np.int64)},
        {"classes": ("neutral", "fear")},
        {"splits": strings(["train"] * 6)},
        {"subjects": strings("aabbcc")},
        {"distributions": np.full((6, 2), 0.5)},
        {"boxes": np.ones((6, 4), np.float32)},
    ]
    prints = [dataset.fingerprint, opened(PIXELS ^ 1).fingerprint, dataset.take(np.arange(5)).fingerprint]
    prints += [replace(dataset, manifest=replace(dataset.manifest, **change)).fingerprint for change in changes]
    assert len(set(prints)) == len(prints)


def test_row_keys_tell_duplicates_apart_and_survive_concatenation():
    dataset = opened(PIXELS[[0, 0, 1]])
    assert dataset.image_hashes[0] == dataset.image_hashes[1]
    assert len(set(dataset.row_keys)) == 3
    assert np.array_equal(concatenate([dataset, opened()]).row_keys[:3], dataset.row_keys)


def test_all_problems_come_in_one_message_or_are_skipped(tmp_path):
    origins = strings(f"labels.csv:{line}" for line in range(2, 8))
    boxes = np.full((6, 4), np.nan, np.float32)
    boxes[5] = 100, 100, 150, 150
    manifest = saved(tmp_path, PIXELS, origins=origins, boxes=boxes, problems=("labels.csv:9: unknown label 12",))
    (tmp_path / "001.png").unlink()
    (tmp_path / "003.png").write_text("oops")
    lines = r"labels.csv:9: unknown.*csv:3: \S*001.png: no such.*csv:5: \S*003.png: not an.*csv:7: \S*005.png: its box"
    with pytest.raises(UserError, match=f"(?s)4 problems.*{lines}.*skip_bad=true"):
        open_dataset(manifest, GREY)

    dataset = open_dataset(manifest, GREY, skip_bad=True)
    assert len(dataset.skipped) == 4
    assert dataset.manifest.ids.tolist() == ["set/0", "set/2", "set/4"]
    assert np.array_equal(dataset.faces[:], PIXELS[::2])


def test_skipping_everything_is_refused(tmp_path):
    manifest = saved(tmp_path / "set", PIXELS)
    shutil.rmtree(tmp_path / "set")
    with pytest.raises(UserError, match=r"(?s)no usable sample.*000\.png"):
        open_dataset(manifest, GREY, skip_bad=True)


def test_features_have_hashes_and_no_faces():
    dataset = open_dataset(manifest_of(3, features=np.array([[1.0, 2], [3, 4], [1, 2]])), GREY)
    assert dataset.faces is None
    assert (dataset.image_hashes == dataset.image_hashes[0]).tolist() == [True, False, True]
    assert concatenate([dataset, dataset.take(np.array([1]))]).manifest.features.shape == (4, 2)
    with pytest.raises(UserError, match="mine has 2 features, mine2 has faces of 16 x 16 x 1"):
        concatenate([dataset, opened()])


def test_images_with_no_face_are_kept_and_listed():
    dataset = opened(cropped=False)
    assert np.array_equal(dataset.faces[:], PIXELS)
    assert dataset.faceless == tuple(dataset.manifest.ids)
    assert dataset.take(np.array([4, 1])).faceless == ("set/4", "set/1")
    assert concatenate([opened(name="a"), dataset.take(np.array([2]))]).faceless == ("mine/set/2",)


def test_concatenation_unites_classes_by_name():
    first = opened(PIXELS[:2], name="a", distributions=np.array([[0.9, 0.1], [0.2, 0.8]]), facts={"rule": "votes"})
    second = opened(
        PIXELS[2:],
        name="b",
        classes=("fear", "anger"),
        distributions=np.tile([0.7, 0.3], (4, 1)),
        subjects=strings("ssts"),
        splits=strings(["train", "val", "test", "test"]),
    )
    both = concatenate([first, second.take(np.array([3, 0]))])
    manifest = both.manifest
    assert (manifest.name, manifest.classes, manifest.facts) == (
        "a+b",
        ("neutral", "fear", "anger"),
        {"a/rule": "votes"},
    )
    assert [manifest.classes[label] for label in manifest.labels] == ["neutral", "anger", "anger", "fear"]
    assert manifest.distributions[1:3].tolist() == [[0.2, 0, 0.8], [0, 0.7, 0.3]]
    assert manifest.ids.tolist() == ["a/set/0", "a/set/1", "b/set/3", "b/set/0"]
    assert manifest.subjects.tolist() == ["", "", "b/s", "b/s"]
    assert manifest.splits.tolist() == ["train", "train", "test", "train"]
    assert np.array_equal(both.faces[np.array([3, 0, 2])], PIXELS[[2, 0, 5]])
    assert np.array_equal(concatenate([both, both]).take(np.array([6, 1])).faces[:], PIXELS[[5, 1]])
    assert concatenate([first, opened()]).manifest.distributions is None


def test_a_data_set_pickles_without_its_pixels():
    pixels = noise(6, 64, 64, 1)
    dataset = opened(pixels, Preprocessing(size=64, channels=1)).take(np.array([5, 2]))
    sent = pickle.dumps(dataset)
    assert len(sent) < pixels[0].nbytes
    assert np.array_equal(pickle.loads(sent).faces[:], pixels[[5, 2]])


class TestLandmarks:
    own = np.stack([all_points(five_points((8, 8), 14))] * 6)
    partly_own = np.where(np.arange(6)[:, None, None] < 4, own, np.nan).astype(np.float32)

    def test_the_data_sets_own_need_no_model(self, tmp_path, monkeypatch):
        monkeypatch.setattr(landmarks, "DEBIAN_MODEL", tmp_path / "absent.dat")
        doubled = Preprocessing(size=32, channels=1)
        dataset = open_dataset(manifest_of(6, pixels=PIXELS, landmarks=self.own), doubled, landmarks=True)
        assert np.allclose(dataset.landmarks, 2 * self.own + 0.5)
        assert dataset.manifest.facts["landmarks"] == "the data set's own"
        with pytest.raises(UserError, match="landmark_model="):
            open_dataset(manifest_of(6, pixels=PIXELS, landmarks=self.partly_own), GREY, landmarks=True)

    def test_unasked_they_are_given_only_where_the_data_set_has_them(self):
        assert opened().landmarks is None
        both = concatenate([opened(landmarks=self.partly_own), opened(PIXELS[:1])])
        assert np.isnan(both.landmarks).all(axis=(1, 2)).tolist() == [False] * 4 + [True] * 3

    @needs_landmark_model
    def test_dlib_fills_the_gaps_when_asked(self, capsys):
        dataset = open_dataset(manifest_of(6, pixels=PIXELS, landmarks=self.partly_own), GREY, landmarks=True)
        assert np.allclose(dataset.landmarks[:4], self.own[:4])
        assert np.isfinite(dataset.landmarks).all()
        assert "commercial" in capsys.readouterr().err


class TestUnknownFraming:
    def test_thumbnails_are_crops(self):
        dataset = opened(cropped=None)
        assert (dataset.manifest.cropped, dataset.faceless) == (True, ())
        assert dataset.manifest.facts["images"].startswith("face crops")

    def test_photos_are_searched_and_crops_are_not(self, real_data, tmp_path):
        names = "astronaut.png", "grace_hopper.jpg", "no_face_cat.png"
        photos = [read_image(real_data / "photos" / name) for name in names]
        dataset = open_dataset(saved(tmp_path / "a", photos, cropped=None), Preprocessing(size=224, channels=3))
        assert (dataset.manifest.cropped, dataset.faceless) == (False, ("set/2",))

        crops = dataset.faces[:2]
        dataset = open_dataset(saved(tmp_path / "b", crops, cropped=None), Preprocessing(size=56, channels=3))
        assert dataset.manifest.cropped is True
        assert np.array_equal(dataset.faces[1], resize(crops[1], 56, 56))

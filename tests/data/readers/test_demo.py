from pathlib import Path

import dlib
import numpy as np
import pytest
import yaml
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from ferlab import parts
from ferlab.data.drawing import DRAWN_EMOTIONS, draw_face
from ferlab.data.manifest import SPLITS
from ferlab.data.readers.demo import read
from ferlab.emotions import ordered
from ferlab.errors import UserError

SPEC = yaml.safe_load((Path(__file__).parents[3] / "conf/dataset/demo.yaml").read_text())
del SPEC["prefers"]


@pytest.fixture(scope="module")
def demo():
    return parts.build("dataset", SPEC)


def test_rows_are_whole_and_marked_synthetic(demo):
    assert demo.synthetic
    assert demo.classes == ordered(demo.classes)
    assert demo.pixels.shape == (len(demo), 48, 48, 1)
    assert len(set(demo.ids)) == len({face.tobytes() for face in demo.pixels}) == len(demo)
    np.testing.assert_allclose(demo.distributions.sum(axis=1), 1)
    np.testing.assert_array_equal(demo.labels, demo.distributions.argmax(axis=1))
    assert np.bincount(demo.labels).min() > 0.1 * len(demo)


def test_reading_twice_gives_the_same_rows():
    first, second = (read(subjects=4, images_per_subject=7).columns() for _ in range(2))
    np.testing.assert_equal(first, second)


@pytest.mark.parametrize("subjects", [3, 4, 20])
def test_every_split_has_subjects_of_its_own(subjects):
    manifest = read(subjects=subjects, images_per_subject=2)
    counts = [len(set(manifest.subjects[manifest.splits == split])) for split in SPLITS]
    assert min(counts) >= 1
    assert sum(counts) == len(set(manifest.subjects)) == subjects


@pytest.mark.parametrize("setting", [{"subjects": 2}, {"subjects": 10**9}, {"images_per_subject": 0}])
def test_impossible_sizes_are_refused(setting):
    with pytest.raises(UserError, match=f"dataset.{next(iter(setting))}"):
        parts.build("dataset", SPEC | setting)


def test_a_linear_model_learns_it_only_in_part(demo):
    pixels, train = demo.pixels.reshape(len(demo), -1).astype(np.float32), demo.splits == "train"
    model = make_pipeline(PCA(100, whiten=True, random_state=0), LogisticRegression())
    model.fit(pixels[train], demo.labels[train])
    assert 0.4 < model.score(pixels[~train], demo.labels[~train]) < 0.75


def test_landmarks_run_in_ibug_order(demo):
    x, y = demo.landmarks.mean(axis=0).T
    for rightwards in np.s_[0:17, 17:27, 31:36, 36:40, 41:39:-1, 42:46, 47:45:-1, 48:55, 59:54:-1, 60:65, 67:64:-1]:
        assert (np.diff(x[rightwards]) > 0).all()
    for downwards in ([19, 37, 41], [24, 44, 46], [27, 28, 29, 30, 33, 51, 62, 66, 57, 8]):
        assert (np.diff(y[downwards]) > 0).all()


def test_landmarks_follow_the_pose(demo):
    rows = np.flatnonzero(demo.distributions[:, demo.classes.index("surprise")] > 0.7)

    def shade(points):
        x, y = demo.landmarks[rows][:, points].mean(axis=1).round().astype(int).T
        return demo.pixels[rows, y, x, 0]

    for dark in (np.s_[36:42], np.s_[42:48], [19], [24]):  # irises and brows, against the skin of the nose
        assert (shade(dark) < 0.8 * shade([29])).mean() > 0.95


@pytest.mark.parametrize("emotion", DRAWN_EMOTIONS)
def test_a_face_detector_sees_a_face_at_another_size(emotion):
    pixels, landmarks = draw_face(emotion, subject=1, size=160)
    (box,) = dlib.get_frontal_face_detector()(pixels[..., 0])
    assert all(box.contains(round(x), round(y)) for x, y in landmarks[27:48].tolist())

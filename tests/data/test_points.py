from dataclasses import replace

import numpy as np
import pytest

from ferlab import UserError
from ferlab.data.dataset import open_dataset
from ferlab.data.points import as_shares, open_with_landmarks
from ferlab.data.readers import demo
from ferlab.faces import landmarks
from ferlab.faces.alignment import MIRRORED, TEMPLATE, eyes_and_mouth
from ferlab.faces.mean_face import MEAN_FACE
from ferlab.faces.preprocessing import Preprocessing

DRAWN = demo.read(subjects=4, images_per_subject=7)
ALIGNED = Preprocessing(size=48, channels=1, align=True)


def test_the_mean_face_is_symmetric_and_aligned():
    np.testing.assert_allclose(MEAN_FACE[MIRRORED] * [-1, 1] + [1, 0], MEAN_FACE, atol=1e-6)
    assert np.abs(eyes_and_mouth(MEAN_FACE) @ [1, 1j] - TEMPLATE).max() < 0.01


@pytest.mark.parametrize("source", ["dlib", "template"])
def test_another_source_gives_the_same_faces_and_nearly_the_same_points(source):
    if source == "dlib" and not landmarks.DEBIAN_MODEL.exists():
        pytest.skip("libdlib-data is not installed")
    own, other = (open_with_landmarks(DRAWN, ALIGNED, source=each) for each in (None, source))
    assert np.abs(own.faces[:].astype(int) - other.faces[:]).max() <= 1
    assert 0.001 < np.abs(as_shares(own) - as_shares(other)).mean() < 0.04
    content = open_dataset(DRAWN, ALIGNED).fingerprint
    assert (own.fingerprint, other.fingerprint) == (f"{content}+dataset", f"{content}+{source}")


def test_with_no_points_and_no_model_the_template_stands_in(monkeypatch, tmp_path):
    monkeypatch.setattr(landmarks, "DEBIAN_MODEL", tmp_path / "absent.dat")
    bare, plain = replace(DRAWN, landmarks=None), replace(ALIGNED, align=False)
    dataset = open_with_landmarks(bare, plain, source=None)
    assert (dataset.landmark_source, dataset.manifest.facts["landmarks"]) == ("template", "the mean-face template")
    np.testing.assert_allclose(as_shares(dataset), np.tile(MEAN_FACE, (28, 1, 1)), atol=1e-6)
    with pytest.raises(UserError, match="libdlib-data"):
        open_with_landmarks(bare, plain, source="dlib")
    with pytest.raises(UserError, match=r"typo\.dat is not a file"):
        open_with_landmarks(bare, plain, source=None, landmark_model=tmp_path / "typo.dat")


def test_the_data_sets_own_must_be_complete():
    points = DRAWN.landmarks.copy()
    points[3] = np.nan
    with pytest.raises(UserError, match="1 of the 28 faces"):
        open_with_landmarks(replace(DRAWN, landmarks=points), ALIGNED, source="dataset")

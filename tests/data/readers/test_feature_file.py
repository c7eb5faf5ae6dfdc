import numpy as np
import pytest
from scipy.io import savemat
from scipy.spatial.distance import cdist
from scipy.stats import zscore

from ferlab.errors import UserError
from tests.data.readers.reading import names, read, shares

FILES = {
    "sjaffe": ("SJAFFE.mat", 213, 10, ["happiness", "sadness", "surprise", "anger", "disgust", "fear"]),
    "sbu3dfe": ("SBU_3DFE.mat", 2500, 100, ["happiness", "anger", "sadness", "disgust", "fear", "surprise"]),
}


def save(path, rows):
    path.parent.mkdir(exist_ok=True)
    savemat(
        path, {"features": np.arange(rows * 2.0).reshape(rows, 2), "labels": 0.1 + 0.4 * np.eye(6)[np.arange(rows) % 6]}
    )
    return path


@pytest.mark.parametrize("name", FILES)
def test_columns_map_by_name(tmp_path, name):
    file, rows, people, columns = FILES[name]
    path = save(tmp_path / "ldl" / file, rows)
    for root in (tmp_path, path):
        manifest = read(name, root)
        assert names(manifest)[:6] == columns
    assert (manifest.distributions.argmax(axis=1) == manifest.labels).all()
    assert (manifest.features[5].tolist(), len(set(manifest.subjects))) == ([10, 11], people)


def test_an_excerpt_has_no_subjects_and_another_set_is_refused(tmp_path):
    assert set(read("sjaffe", save(tmp_path / "SJAFFE.mat", 30)).subjects) == {""}
    with pytest.raises(UserError, match=r"is not SJAFFE\.mat"):
        read("sjaffe", save(tmp_path / "SBU_3DFE.mat", 2500))


def test_damage(tmp_path):
    path = tmp_path / "SJAFFE.mat"
    savemat(path, {"features": [[1.0], [np.nan], [1.0]], "labels": [[1] * 6, [1] * 6, [0] * 6]})
    assert [problem.split(": ")[0] for problem in read("sjaffe", path).problems] == ["SJAFFE.mat:2", "SJAFFE.mat:3"]
    savemat(path, {"features": np.ones((3, 2)), "labels": np.ones((3, 5))})
    with pytest.raises(UserError, match="6 columns"):
        read("sjaffe", path)
    for content in (b"", b"<html>" * 50, path.read_bytes()[:200]):
        path.write_bytes(content)
        with pytest.raises(UserError, match="not a MATLAB file"):
            read("sjaffe", path)


@pytest.mark.parametrize("name", FILES)
def test_real_nearest_neighbours_share_their_subject(real_data, name):
    manifest = read(name, real_data / name)
    distances = cdist(*[zscore(manifest.features[:1000])] * 2, "cityblock")
    np.fill_diagonal(distances, np.inf)
    nearest = distances.argmin(axis=1)

    def agreement(shift):
        subjects = np.roll(manifest.subjects[:1000], shift)
        return np.mean(subjects == subjects[nearest])

    assert agreement(0) > max(0.85, agreement(-1), agreement(1))


def test_real_columns(real_data):
    ratings = {"happiness": 2.87, "sadness": 2.52, "surprise": 2.10, "anger": 1.97, "disgust": 1.97, "fear": 2.06}
    expected = {name: rating / sum(ratings.values()) for name, rating in ratings.items()}
    assert shares(read("sjaffe", real_data / "sjaffe"), 0) == pytest.approx(expected, abs=1e-4)

    sbu = read("sbu3dfe", real_data / "sbu3dfe")
    by_pose = sbu.distributions.reshape(100, 25, 6).mean(axis=0)
    strongest = [sbu.classes[by_pose[row].argmax()] for row in (3, 7, 11, 15, 20, 24)]
    assert strongest == ["anger", "disgust", "fear", "happiness", "sadness", "surprise"]

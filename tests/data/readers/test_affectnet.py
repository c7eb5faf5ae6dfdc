import numpy as np
import pytest

from ferlab.errors import UserError
from tests.data import layouts
from tests.data.readers.reading import append, edit, labelled, read, sizes

LISTS = "Manually_Annotated_file_lists"


@pytest.mark.parametrize("build", [layouts.affectnet_full, layouts.affectnet_newer])
@pytest.mark.parametrize(("classes", "training"), [(8, 287_651), (7, 283_901)])
def test_validation_is_the_test_set_and_seven_classes_drop_contempt(tmp_path, build, classes, training):
    truth = build(tmp_path)
    manifest = read("affectnet", tmp_path, classes=classes)
    assert labelled(manifest) == {stem: name for stem, name in truth.items() if name in layouts.AFFECTNET[:classes]}
    assert (sizes(manifest), len(manifest.classes)) == ({"train": classes, "test": classes}, classes)
    assert sum(manifest.official_counts["train"].values()) == training
    assert (manifest.cropped, manifest.image_size) == (build is layouts.affectnet_newer, None)


def test_the_full_release_with_its_known_flaws(tmp_path):
    truth = layouts.affectnet_full(tmp_path)
    training, validation = tmp_path / LISTS / "training.csv", tmp_path / LISTS / "validation.csv"
    edit(training, lambda text: text.replace("2,4,30,32", "NULL,NULL,NULL,NULL", 1))
    append(training, "2/9db2af5a1da8bd77355e8c6a655da519a899ecc42641bf254107bfc0.jpg,1,1,9,9,NULL,1,0,0\n")
    append(training, "1/a.jpg,1,1,9,9,NULL,11,0,0\n1/b.jpg,1,1,9,9,1;2,1,0,0\n1/c.jpg,1,1\n")
    edit(validation, lambda text: text.partition("\n")[2])
    validation.rename(tmp_path / "validation.csv")
    manifest = read("affectnet", tmp_path)
    assert labelled(manifest) == truth
    assert np.isnan(manifest.boxes[0]).all()
    assert manifest.boxes[1].tolist() == [2, 4, 32, 36]
    assert manifest.landmarks[1, :2].tolist() == [[0, 0.25], [0.5, 0.75]]
    assert manifest.excluded == {
        "labelled none": 2,
        "labelled uncertain": 2,
        "labelled no face": 2,
        "known broken image": 1,
    }
    assert [problem.split(": ")[0] for problem in manifest.problems] == [f"training.csv:{n}" for n in (14, 15, 16)]


def test_the_newer_release_with_numbers_and_damage(tmp_path):
    truth = layouts.affectnet_newer(tmp_path)
    annotations = tmp_path / "train_set/annotations"
    np.save(annotations / "3_exp.npy", np.array([1]))
    (annotations / "6_exp.npy").write_bytes(b"")
    np.save(annotations / "9_exp.npy", np.array({"pickled": 1}))
    (annotations / "12_exp.npy").unlink()
    manifest = read("affectnet", tmp_path)
    assert labelled(manifest) == {stem: name for stem, name in truth.items() if stem not in ("6", "9", "12")}
    assert manifest.problems == (
        "train_set/annotations/6_exp.npy: not a .npy file with one value",
        "train_set/annotations/9_exp.npy: not a .npy file with one value",
        "train_set/images/12.jpg: no 12_exp.npy labels it",
    )


def test_an_emptied_list_is_not_an_absent_split(tmp_path):
    layouts.affectnet_full(tmp_path)
    edit(tmp_path / LISTS / "validation.csv", lambda text: text.partition("\n")[0])
    with pytest.raises(UserError, match=r"validation\.csv gives no usable sample"):
        read("affectnet", tmp_path)


def test_both_releases_in_one_folder_are_not_mixed(tmp_path):
    layouts.affectnet_full(tmp_path)
    layouts.affectnet_newer(tmp_path)
    with pytest.raises(UserError, match="both of AffectNet's releases"):
        read("affectnet", tmp_path)

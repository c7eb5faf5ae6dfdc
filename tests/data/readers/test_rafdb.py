import re
import shutil

import numpy as np
import pytest

from ferlab.errors import UserError
from tests.data import layouts
from tests.data.readers.reading import append, edit, labelled, read, shares, sizes

LABELS = "basic/EmoLabel/list_patition_label.txt"


def test_aligned_crops_take_no_annotations_of_the_originals(tmp_path):
    layouts.rafdb(tmp_path, original=True)
    (tmp_path / LABELS).rename(tmp_path / LABELS.replace("patition", "partition"))
    manifest = read("rafdb", tmp_path)
    assert sizes(manifest) == {"train": 14, "test": 7}
    assert (manifest.cropped, manifest.image_size, manifest.boxes, manifest.landmarks) == (True, 100, None, None)
    assert {split: sum(counts.values()) for split, counts in manifest.official_counts.items()} == {
        "train": 12_271,
        "test": 3_068,
    }


def test_originals_come_with_boxes_and_landmarks(tmp_path):
    truth = layouts.rafdb(tmp_path, original=True)
    (tmp_path / "basic/Annotation/boundingbox/train_00001_boundingbox.txt").unlink()
    layouts.write(tmp_path / "basic/Annotation/manual/test_0007_manu_attri.txt", "1 2\n")
    manifest = read("rafdb", tmp_path, images="original")
    assert labelled(manifest) == {stem.removesuffix("_aligned"): name for stem, name in list(truth.items())[:-1]}
    assert (manifest.cropped, manifest.image_size) == (False, None)
    assert np.isnan(manifest.boxes[0]).all()
    assert manifest.boxes[3].tolist() == [20.5, 30, 100, 133]
    assert manifest.landmarks[3].tolist() == [[40.5, 60], [80, 60], [60, 80], [45, 100], [75, 103]]
    assert manifest.problems == ("list_patition_label.txt:21: test_0007_manu_attri.txt: 2 numbers instead of 10",)


def test_images_still_packed_or_unpacked_a_level_deeper(tmp_path):
    truth = layouts.rafdb(tmp_path)
    (tmp_path / "basic/Image/aligned").rename(tmp_path / "crops")
    with pytest.raises(UserError, match=r"Unpack aligned\.zip"):
        read("rafdb", tmp_path)
    shutil.copytree(tmp_path / "crops", tmp_path / "basic/Image/aligned/aligned")
    assert labelled(read("rafdb", tmp_path)) == truth


def test_numbered_folders(tmp_path):
    truth = layouts.rafdb(tmp_path / "official")
    for path in (tmp_path / "official").rglob("*.jpg"):
        folder = tmp_path / "kaggle/DATASET" / path.name.split("_")[0] / str(layouts.RAFDB[truth[path.stem]])
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
    layouts.write(tmp_path / "kaggle/train_labels.csv", "image,label\n")
    for root in ("kaggle", "kaggle/DATASET/test/3"):
        manifest = read("rafdb", tmp_path / root)
        assert (labelled(manifest), sizes(manifest)) == (truth, {"train": 14, "test": 7})
    with pytest.raises(UserError, match="no originals"):
        read("rafdb", tmp_path / "kaggle", images="original")


def test_the_subset_option_chooses_between_basic_and_compound(tmp_path):
    truths = {subset: layouts.rafdb(tmp_path, subset=subset) for subset in ("basic", "compound")}
    for subset, truth in truths.items():
        assert labelled(read("rafdb", tmp_path, subset=subset)) == truth


@pytest.mark.parametrize(("have", "ask"), [("basic", "compound"), ("compound", "basic")])
def test_the_wrong_subset_is_refused(tmp_path, have, ask):
    layouts.rafdb(tmp_path, subset=have)
    with pytest.raises(UserError, match=r"dataset\.subset=compound"):
        read("rafdb", tmp_path / have, subset=ask)
    (tmp_path / have).rename(tmp_path / "unnamed")
    with pytest.raises(UserError, match=f"dataset.subset={have}"):
        read("rafdb", tmp_path, subset=ask)


def test_labels_counted_from_zero_are_refused(tmp_path):
    layouts.rafdb(tmp_path)
    edit(tmp_path / LABELS, lambda text: re.sub(r" (\d)", lambda match: f" {int(match[1]) - 1}", text))
    with pytest.raises(UserError, match="from 0"):
        read("rafdb", tmp_path)


def test_vote_distributions(tmp_path):
    truth = layouts.rafdb(tmp_path)
    lines = [f"{stem.removesuffix('_aligned')}.jpg 0.0 0.0 0.0 0.15 0.05 0.0 0.8 \n" for stem in list(truth)[1:]]
    layouts.write(tmp_path / "basic/EmoLabel/distribution_basic.txt", "".join(lines))
    manifest = read("rafdb", tmp_path)
    assert shares(manifest, 0) == pytest.approx({"happiness": 0.15, "sadness": 0.05, "neutral": 0.8})
    assert manifest.problems == ("list_patition_label.txt:1: train_00001 has no votes in distribution_basic.txt",)
    layouts.write(tmp_path / "basic/EmoLabel/distribution_basic.txt", "")
    with pytest.raises(UserError, match="no line with a file name and seven shares"):
        read("rafdb", tmp_path)


def test_faulty_rows_are_all_named(tmp_path):
    truth = layouts.rafdb(tmp_path)
    append(tmp_path / LABELS, "train_00090.jpg 9\ntrain_00091.jpg\ntrain_00001.jpg 2\n")
    manifest = read("rafdb", tmp_path)
    assert labelled(manifest) == truth
    assert manifest.problems == (
        "list_patition_label.txt:22: unknown label '9': expected 1 to 7",
        "list_patition_label.txt:23: expected a file name and a label",
        "list_patition_label.txt:24: train_00001_aligned is listed already at list_patition_label.txt:1",
    )

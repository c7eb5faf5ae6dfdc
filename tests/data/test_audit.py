import numpy as np
import pytest

from ferlab.data.audit import Overlap, audit, class_counts, split_names
from ferlab.data.cache import open_manifest
from ferlab.data.dataset import open_dataset
from ferlab.faces.preprocessing import Preprocessing
from tests.reports.datasets import BLANK_ROW, flawed_dataset


@pytest.fixture(scope="module")
def flawed():
    return flawed_dataset()


def test_duplicates_and_conflicts(flawed):
    found = audit(flawed, flawed.manifest.splits)
    assert [rows.tolist() for rows in found.duplicates] == [[0, 1, 6], [2, 4]]
    assert [rows.tolist() for rows in found.conflicts] == [[2, 4]]
    assert found.images == {
        "train": Overlap(count=4, distinct=3, elsewhere=3, also_in={"val": 1, "test": 2}),
        "val": Overlap(count=2, distinct=2, elsewhere=1, also_in={"train": 1, "test": 0}),
        "test": Overlap(count=2, distinct=2, elsewhere=1, also_in={"train": 1, "val": 0}),
    }


def test_unknown_subjects_are_not_one_shared_person(flawed):
    found = audit(flawed, flawed.manifest.splits)
    assert found.shared_subjects == {"bob": ["train", "test"]}
    assert found.subjects["train"] == Overlap(count=2, distinct=2, elsewhere=1, also_in={"val": 0, "test": 1})


@pytest.mark.parametrize("chunk_bytes", [1, 2000, 2**24])
def test_only_an_image_of_one_colour_is_blank(flawed, monkeypatch, chunk_bytes):
    monkeypatch.setattr("ferlab.data.audit._CHUNK_BYTES", chunk_bytes)
    assert audit(flawed, flawed.manifest.splits).blank.tolist() == [BLANK_ROW]


def test_folds_are_in_the_order_of_their_numbers():
    splits = np.array(["fold 10", "test", "fold 2", "train"], object)
    assert split_names(splits) == ["train", "test", "fold 2", "fold 10"]


def test_the_real_fer2013_has_its_known_flaws(real_data):
    manifest = open_manifest({"_target_": "ferlab.data.readers.fer2013.read", "root": str(real_data / "fer2013")})
    dataset = open_dataset(manifest, Preprocessing(size=48, channels=1))
    found = audit(dataset, manifest.splits)
    assert class_counts(manifest, manifest.splits) == manifest.official_counts
    assert found.images["test"].also_in == {"train": 288, "val": 44}
    assert found.images["val"].also_in["train"] == 280
    assert [overlap.count - overlap.distinct for overlap in found.images.values()] == [1236, 26, 17]
    assert (len(found.duplicates), len(found.conflicts), len(found.blank)) == (1516, 57, 12)

import base64
import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from ferlab.console import out
from ferlab.reports.inspection import inspect_dataset
from tests.reports.datasets import flawed_dataset
from tests.reports.pages import read_page

COUNTS = {
    "train": {"happiness": 3, "anger": 1},
    "val": {"happiness": 1, "anger": 1},
    "test": {"happiness": 1, "anger": 1},
}


@pytest.fixture
def inspect(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(out, "_width", 80)

    def printed_and_drawn(dataset, splits=None, augment=None):
        inspect_dataset(dataset, dataset.manifest.splits if splits is None else splits, augment, tmp_path / "page.html")
        return " ".join(capsys.readouterr().out.split()), read_page(tmp_path / "page.html")

    return printed_and_drawn


def test_every_finding_is_printed_and_drawn(inspect):
    dataset = flawed_dataset(problems=("labels.csv:9: unknown label",), excluded={"no majority": 3}, synthetic=True)
    printed, page = inspect(replace(dataset, faceless=("row2", "row3")))
    for finding in (
        "synthetic",
        "Samples of test that also occur in train: 1 of 2 (50.0%)",
        "conflicting labels: 1.",
        "Subjects in more than one split: 1.",
        "Blank images: 1.",
        "train 4 – 1 2 3 1",
        "no majority 3",
        "Skipped: 1",
        "No face found, used whole: 2",
    ):
        assert finding in printed
        assert finding in page.text
    assert "row2 (train, happiness) = row4 (val, anger)" in page.text
    assert "bob: train, test" in page.text
    conflict = page.sections()["Examples of conflicting labels"]
    assert [caption.text for caption in conflict.all("figcaption")] == ["happiness train", "anger val"]


def test_counts_are_held_against_the_official_ones(inspect):
    printed, _ = inspect(flawed_dataset(official_counts=COUNTS))
    assert "equal to the official" in printed
    assert "differ" not in printed

    printed, _ = inspect(flawed_dataset(official_counts=COUNTS | {"test": {"happiness": 1, "anger": 4, "fear": 2}}))
    assert "The counts differ from the official" in printed
    assert "happiness 3 1 1 anger 1 1 1 (4) fear 0 0 0 (2) Total 4 2 2 (7)" in printed


def test_folds_are_counted_and_a_wide_table_is_printed_in_parts(inspect):
    dataset = flawed_dataset(classes=("happiness", "a" * 30), splits=np.full(8, "", object))
    printed, page = inspect(dataset, np.array([f"fold {row}" for row in range(8)], object))
    assert page.sections()["Counts"].tables()[0][-1] == ["Total", "8"]
    assert page.sections()["The split that a run would use"].tables()[0][1] == ["happiness", *"11100110"]
    assert "Samples that also occur in another fold: 5." in printed
    assert "Class fold 5 fold 6 fold 7" in printed
    assert f"{'a' * 30} 0 0 1" in printed


def test_the_contact_sheet_shows_each_face_and_its_augmented_view(inspect):
    dataset = flawed_dataset()
    _, page = inspect(dataset, augment=lambda rows: dataset.faces[rows][:, 2:, :1:-1])
    faces = dataset.faces[np.arange(len(dataset))]
    galleries = [div for div in page.sections()["Faces"].all("div") if div.attributes.get("class") == "gallery"]
    assert [len(gallery.all("img")) for gallery in galleries] == [5, 5, 3, 3]
    for gallery in galleries:
        name, _, augmented = gallery.text.partition(", ")
        for image in gallery.all("img"):
            row = int(image.attributes["title"].removeprefix("row"))
            pixels = Image.open(io.BytesIO(base64.b64decode(image.attributes["src"].partition(",")[2])))
            np.testing.assert_array_equal(pixels, faces[row, 2:, :1:-1] if augmented else faces[row])
            assert dataset.manifest.classes[dataset.manifest.labels[row]] == name


def test_a_clean_feature_file_has_no_pictures_and_no_warnings(inspect):
    printed, page = inspect(flawed_dataset(pixels=None, features=np.eye(8), subjects=np.full(8, "", object)))
    assert list(page.sections()) == ["What was read", "Counts", "Duplicates"]
    assert "features 8" in printed
    assert "!" not in printed


def test_users_text_shows_as_typed(inspect):
    classes = ("[bold]:smile:[/red]", '"><script>怒り')
    ids = np.array([f"{classes[1]}{row}" for row in range(8)], object)
    printed, page = inspect(flawed_dataset(classes=classes, ids=ids, facts={classes[0]: classes[0]}))
    assert not page.all("script")
    for name in classes:
        assert name in printed
        assert name in page.text

import unicodedata

import numpy as np
import pytest

from ferlab.errors import UserError
from tests.data import layouts
from tests.data.readers.reading import labelled, read, sizes, stems

OWN = {"Bored": "bored", unicodedata.normalize("NFD", "Überrascht"): "überrascht", "困惑": "困惑"}


def test_classes_outside_the_emotions_from_a_root_too_high(tmp_path):
    truth = layouts.class_folders(tmp_path / "mine", OWN)
    manifest = read("folder", tmp_path)
    assert (labelled(manifest), sizes(manifest), manifest.cropped) == (truth, {"": 6}, None)


def test_spellings_merge_across_splits_and_a_lone_val_stays_val(tmp_path):
    layouts.class_folders(tmp_path / "Training", {"HAPPY": "happiness", "bored": "bored"})
    layouts.class_folders(tmp_path / "valid", {"happiness/take 2": "happiness", "Bored": "bored"}, per_class=1)
    manifest = read("folder", tmp_path, cropped=True)
    assert set(labelled(manifest).values()) == set(manifest.classes) == {"happiness", "bored"}
    assert (sizes(manifest), manifest.cropped) == ({"train": 4, "val": 2}, True)
    assert sizes(read("folder", tmp_path / "valid")) == {"": 2}


def test_one_stem_with_two_extensions(tmp_path):
    for name in ("a.jpg", "a.png"):
        layouts.save(tmp_path / "sad" / name, layouts.coded("sadness"))
    assert stems(read("folder", tmp_path)) == ["a", "a"]


def test_images_without_a_class_are_named(tmp_path):
    layouts.class_folders(tmp_path / "train", OWN)
    for name in ("test/unlabelled.png", "extra/sad/a.png"):
        layouts.save(tmp_path / name, layouts.coded("sadness"))
    problems = read("folder", tmp_path).problems
    assert [problem.split(": ")[0] for problem in problems] == ["extra/sad/a.png", "test/unlabelled.png"]


def test_neighbouring_folders_do_not_become_classes(tmp_path):
    truth = layouts.class_folders(tmp_path / "faces", {"happy": "happiness", "sad": "sadness"})
    layouts.class_folders(tmp_path, {"holiday": "bored", "scans": "bored"})
    assert labelled(read("folder", tmp_path)) == truth
    with pytest.raises(UserError, match="was not found"):
        read("folder", tmp_path / "holiday")


def test_a_link_in_a_circle(tmp_path):
    layouts.class_folders(tmp_path, {"sad": "sadness"})
    (tmp_path / "sad/again").symlink_to(tmp_path / "sad")
    with pytest.raises(UserError, match="Remove the link"):
        read("folder", tmp_path)


GREY, RED = np.full((8, 8, 3), 90, np.uint8), np.full((8, 8, 3), (200, 30, 30), np.uint8)


@pytest.mark.parametrize(
    ("last", "size", "last_size", "expected"),
    [
        (GREY, (48, 48), (48, 48), (48, 1)),
        (RED, (48, 48), (48, 48), (48, 3)),
        (GREY, (48, 48), (64, 64), (None, 1)),
        (GREY, (48, 40), (48, 40), (None, 1)),
        (RED, (129, 129), (129, 129), (None, 3)),
    ],
)
def test_size_and_channels_come_from_the_images(tmp_path, last, size, last_size, expected):
    layouts.write(tmp_path / "happy/broken.jpg", "not an image")
    layouts.save(tmp_path / "happy/a.jpg", GREY, size)
    layouts.save(tmp_path / "happy/b.png", GREY, size, "P" if last is RED else "RGBA")
    layouts.save(tmp_path / "sad/z.png", last, last_size)
    manifest = read("folder", tmp_path)
    assert (len(manifest), manifest.image_size, manifest.channels) == (4, *expected)

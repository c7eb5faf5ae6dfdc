import shutil

import pytest

from ferlab.errors import UserError
from tests.data import layouts
from tests.data.readers.reading import labelled, read, sizes, stems


@pytest.mark.parametrize(
    ("options", "frames"),
    [({}, {4, 5, 6}), ({"last_frames": 1}, {6}), ({"last_frames": 2, "neutral": True}, {1, 5, 6})],
)
def test_last_frames_and_neutral(tmp_path, options, frames):
    truth = layouts.ckplus(tmp_path, subjects=2, frames=6, landmarks=True)
    manifest = read("ckplus", tmp_path, **options)
    assert labelled(manifest) == {stem: name for stem, name in truth.items() if int(stem[-2:]) in frames}
    assert list(manifest.subjects) == [stem[:4] for stem in stems(manifest)]
    assert [points[67].tolist() for points in manifest.landmarks] == [[67, int(stem[-2:])] for stem in stems(manifest)]
    assert (set(manifest.splits), manifest.cropped, manifest.image_size, manifest.channels) == ({""}, False, None, 1)
    assert sum(manifest.official_counts[""].values()) == 327 * len(frames)


def test_the_first_frame_never_gets_the_emotion(tmp_path):
    layouts.ckplus(tmp_path, subjects=1, sequences=1, frames=3)
    assert stems(read("ckplus", tmp_path, last_frames=9)) == ["S001_001_00000002", "S001_001_00000003"]


def test_unlabelled_and_faulty_sequences(tmp_path):
    layouts.ckplus(tmp_path, subjects=1)
    shutil.rmtree(tmp_path / "Emotion/S001/001")
    next((tmp_path / "Emotion/S001/002").iterdir()).unlink()
    layouts.write(tmp_path / "Emotion/S001/003/S001_003_00000005_emotion.txt", "9.0000000e+00")
    (tmp_path / "cohn-kanade-images/S001/004/S001_004_00000005.png").unlink()
    manifest = read("ckplus", tmp_path, neutral=True)
    assert {stem[5:8] for stem in labelled(manifest)} == {"005", "006", "007"}
    assert manifest.excluded == {"sequence without an emotion label": 2}
    assert manifest.problems == (
        "Emotion/S001/003/S001_003_00000005_emotion.txt:1: unknown label '9.0000000e+00': expected 0 to 7",
        "Emotion/S001/004/S001_004_00000005_emotion.txt:1: the labelled frame S001_004_00000005.png is missing",
    )


def test_each_archive_unpacked_into_its_own_folder(tmp_path):
    layouts.ckplus(tmp_path, subjects=1, landmarks=True)
    expected = labelled(read("ckplus", tmp_path))
    outers = {
        "cohn-kanade-images": "extended-cohn-kanade-images",
        "Emotion": "Emotion_labels",
        "Landmarks": "Landmarks",
    }
    for inner, outer in outers.items():
        shutil.copytree(tmp_path / inner, tmp_path / "ck" / outer / inner)
    for root in ("ck", "ck/Emotion_labels/Emotion"):
        manifest = read("ckplus", tmp_path / root)
        assert (labelled(manifest), manifest.landmarks.shape) == (expected, (21, 68, 2))


def test_ck48_is_read_once_from_an_archive_that_holds_it_twice(tmp_path):
    truth = layouts.ck48(tmp_path)
    layouts.ck48(tmp_path / "ck")
    manifest = read("ckplus", tmp_path)
    assert (len(manifest), labelled(manifest), set(manifest.subjects)) == (42, truth, {"S001", "S002"})
    assert (manifest.cropped, manifest.image_size, manifest.channels) == (True, 48, 1)
    assert {stem[-2:] for stem in stems(read("ckplus", tmp_path, last_frames=1))} == {"11"}
    for options, message in (({"neutral": True}, "no neutral frames"), ({"last_frames": 4}, "fewer frames")):
        with pytest.raises(UserError, match=message):
            read("ckplus", tmp_path, **options)
    layouts.ck48(tmp_path / "ck", subjects=3)
    with pytest.raises(UserError, match="could be any of these"):
        read("ckplus", tmp_path)


def test_whole_frames_in_class_folders_are_not_taken_for_crops(tmp_path):
    layouts.save(tmp_path / "anger/S010_004_00000017.png", layouts.coded("anger"), (64, 49))
    manifest = read("ckplus", tmp_path)
    assert (manifest.cropped, manifest.image_size) == (None, None)


def test_csv(tmp_path):
    classes = [*layouts.FER2013, "contempt"]
    rows = [
        f"{at},{layouts.pixel_cell(layouts.coded(name))},{layouts.USAGES[at % 3]}\n" for at, name in enumerate(classes)
    ]
    layouts.write(tmp_path / "ckextended.csv", "emotion,pixels,Usage\n" + "".join(rows))
    manifest = read("ckplus", tmp_path)
    assert (list(labelled(manifest).values()), sizes(manifest)) == (classes, {"train": 3, "val": 3, "test": 2})
    assert "without subjects" in manifest.facts["form"]
    assert "neutral" not in read("ckplus", tmp_path / "ckextended.csv", neutral=False).classes

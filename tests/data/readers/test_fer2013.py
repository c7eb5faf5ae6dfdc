import bz2
import gzip
import lzma
import re
import tarfile
import zipfile

import numpy as np
import pytest

from ferlab.data.readers import text
from ferlab.errors import UserError
from tests.data import layouts
from tests.data.readers.reading import append, edit, labelled, read, sizes

KAGGLE = dict(zip(["angry", "disgust", "fear", "happy", "sad", "surprise", "neutral"], layouts.FER2013, strict=True))
PNG = dict(zip(["angry", "disgusted", "fearful", "happy", "sad", "surprised", "neutral"], layouts.FER2013, strict=True))


def test_pixels_are_row_major_and_usage_gives_the_split(tmp_path):
    picture = np.random.default_rng(0).integers(256, size=(48, 48), dtype=np.uint8)
    layouts.fer2013_csv(tmp_path, per_split=(3, 2, 1), image=lambda name: picture)
    manifest = read("fer2013", tmp_path)
    np.testing.assert_array_equal(manifest.pixels[0, :, :, 0], picture)
    assert list(manifest.splits) == ["train"] * 3 + ["val"] * 2 + ["test"]
    assert (manifest.image_size, manifest.channels, manifest.origins[0]) == (48, 1, "fer2013.csv:2")


@pytest.mark.parametrize("packing", [".csv.gz", ".csv.bz2", ".csv.xz", ".csv.zip", ".zip", ".tar.gz"])
def test_compressed(tmp_path, packing):
    truth = layouts.fer2013_csv(tmp_path)
    plain, target = tmp_path / "fer2013.csv", tmp_path / f"fer2013{packing}"
    if packing.endswith(".zip"):
        with zipfile.ZipFile(target, "w") as archive:
            archive.write(plain, "fer2013.csv")
            archive.writestr("__MACOSX/._fer2013.csv", "")
    elif packing == ".tar.gz":
        with tarfile.open(target, "w:gz") as archive:
            archive.add(plain, "fer2013/fer2013.csv")
    else:
        target.write_bytes({".gz": gzip, ".bz2": bz2, ".xz": lzma}[target.suffix].compress(plain.read_bytes()))
    plain.unlink()
    assert labelled(read("fer2013", tmp_path)) == truth
    target.write_bytes(target.read_bytes()[:-60])
    with pytest.raises(UserError, match="cannot be read"):
        read("fer2013", tmp_path)


def test_the_competition_files(tmp_path):
    truth = layouts.fer2013_csv(tmp_path)
    rows = [line.split(",") for line in (tmp_path / "fer2013.csv").read_text().splitlines()[1:]]
    (tmp_path / "fer2013.csv").unlink()
    layouts.write(tmp_path / "train.csv", "emotion,pixels\n" + "".join(f'{e},"{p}"\n' for e, p, _ in rows[:7]))
    layouts.write(tmp_path / "test.csv", f"pixels\n{rows[0][1]}\n")
    alone = read("fer2013", tmp_path)
    assert (labelled(alone), sizes(alone)) == (dict(list(truth.items())[:7]), {"": 7})
    assert "not the official split" in alone.facts["form"]
    with pytest.raises(UserError, match="no header with the columns emotion, pixels"):
        read("fer2013", tmp_path / "test.csv")

    icml = "emotion, Usage, pixels\n" + "".join(f"{e},{u},{p}\n" for e, p, u in rows)
    layouts.write(tmp_path / "icml_face_data.csv", icml)
    whole = read("fer2013", tmp_path)
    assert (labelled(whole), sizes(whole)) == (truth, {"train": 7, "val": 7, "test": 7})


def test_faulty_rows_are_all_named_and_keep_their_row_numbers(tmp_path):
    layouts.fer2013_csv(tmp_path, per_split=(1, 0, 0))
    good = layouts.pixel_cell(layouts.coded("anger"))
    rows = [f"9,{good},Training", "0,1 2 3,Training", f"0,{good}", "", f"0,256 {good[3:]},Training", f"0,{good},Tran"]
    append(tmp_path / "fer2013.csv", "\n".join([*rows, f"0,{good},PrivateTest"]))
    manifest = read("fer2013", tmp_path)
    assert list(manifest.ids) == ["0", "6"]
    assert manifest.problems == (
        "fer2013.csv:3: unknown label '9': expected 0 to 6",
        "fer2013.csv:4: 3 pixels instead of 2,304",
        "fer2013.csv:5: short row: 2 of 3 cells",
        "fer2013.csv:7: pixels must be whole numbers from 0 to 255",
        "fer2013.csv:8: unknown split 'Tran': expected train, val or test",
    )


def test_a_file_with_no_good_row_says_why(tmp_path):
    layouts.fer2013_csv(tmp_path)
    edit(tmp_path / "fer2013.csv", lambda text: re.sub(r"(?m)^\d", "x", text))
    with pytest.raises(UserError, match=r"(?s)No usable samples.*fer2013.csv:2: unknown label"):
        read("fer2013", tmp_path)


def test_size_limits(tmp_path, monkeypatch):
    with (tmp_path / "fer2013.csv").open("wb") as sparse:
        sparse.truncate(text.MAX_TEXT_BYTES + 1)
    with pytest.raises(UserError, match="more than 1,024 MB"):
        read("fer2013", tmp_path)
    layouts.write(tmp_path / "fer2013.csv", "x" * 2**21)
    with pytest.raises(UserError, match="a line of over"):
        read("fer2013", tmp_path)
    monkeypatch.setattr(text, "MAX_TEXT_BYTES", 2**20)
    (tmp_path / "big.csv.gz").write_bytes(gzip.compress(b"emotion,pixels\n" + (b" " * 999 + b"\n") * 2000))
    with pytest.raises(UserError, match="more than 1 MB"):
        read("fer2013", tmp_path / "big.csv.gz")


def test_kaggle_folders_split_their_test_folder_by_name(tmp_path):
    truth = layouts.class_folders(tmp_path / "train", KAGGLE, prefix="Training_")
    truth |= layouts.class_folders(tmp_path / "test", KAGGLE, prefix="PublicTest_")
    truth |= layouts.class_folders(tmp_path / "test", KAGGLE, prefix="PrivateTest_", per_class=1)
    manifest = read("fer2013", tmp_path)
    assert (labelled(manifest), sizes(manifest)) == (truth, {"train": 14, "val": 14, "test": 7})
    assert manifest.facts["form"] == "image folders"


@pytest.mark.parametrize(("held_out", "warning"), [("test", "merges PublicTest"), ("validation", "validation folder")])
def test_other_folder_forms_say_that_they_are_not_official(tmp_path, held_out, warning):
    truth = layouts.class_folders(tmp_path / "images/train", PNG)
    layouts.class_folders(tmp_path / "images" / held_out, PNG, per_class=1)
    manifest = read("fer2013", tmp_path)
    assert (labelled(manifest), sizes(manifest)) == (truth, {"train": 14, "test": 7})
    assert re.search(f"not the official split.*{warning}", manifest.facts["form"])

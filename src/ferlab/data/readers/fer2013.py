"""FER2013 (Goodfellow et al., 2013): 35,887 grey faces of 48 x 48 pixels, as a csv or as image folders."""

from pathlib import Path

from ferlab.data.manifest import Manifest
from ferlab.data.readers.class_folders import filed_images, has_emotion_folders, is_emotion, split_folders
from ferlab.data.readers.folders import Folder
from ferlab.data.readers.locate import Layout, locate, named_file
from ferlab.data.readers.pixel_csv import LABELS, SIDE, parse_pixels
from ferlab.data.readers.records import read_records
from ferlab.data.readers.samples import Samples, counts, split_in, split_named
from ferlab.data.readers.text import numbered, packed

FULL_CSVS = (*packed("fer2013.csv", "icml_face_data.csv"), "fer2013.tar.gz", "fer2013.zip")
_OFFICIAL = counts(
    LABELS.values(),
    train=(3995, 436, 4097, 7215, 4830, 3171, 4965),
    val=(467, 56, 496, 895, 653, 415, 607),
    test=(491, 55, 528, 879, 594, 416, 626),
)


def _has_image_folders(folder: Folder) -> bool:
    return any(has_emotion_folders(child) for _, child in split_folders(folder))


LAYOUT = Layout(
    title="FER2013",
    source="Get it from https://www.kaggle.com/c/challenges-in-representation-learning-facial-expression-"
    "recognition-challenge/data",
    tree="""
        fer2013.csv or icml_face_data.csv, plain or compressed (.gz, .bz2, .xz, .zip)
        or train/angry/*.jpg ... and test/angry/*.jpg ...
    """,
    is_top=lambda folder: folder.file(*FULL_CSVS, *packed("train.csv")) or _has_image_folders(folder),
    is_part=lambda name: split_named(name) or is_emotion(name),
)


def read(*, root: Path) -> Manifest:
    if path := named_file(root):
        return _read_csv(Samples("fer2013", Folder(path).parent), path)
    top = locate(root, LAYOUT)
    samples = Samples("fer2013", top)
    # The full csv is lossless and has all three splits. An archive named fer2013 may hold the folders beside it.
    csv = top.file(*packed("fer2013.csv", "icml_face_data.csv"))
    if not csv and _has_image_folders(top):
        return _read_folders(samples)
    return _read_csv(samples, str(csv or top.file(*FULL_CSVS, *packed("train.csv"))))


def _read_csv(samples: Samples, path: str) -> Manifest:
    records = read_records(samples.source(path), ("emotion", "pixels"))
    has_splits = "usage" in records.columns
    for row, record in enumerate(records):
        with samples.at(record.origin):
            label = numbered(record["emotion"], LABELS)
            split = split_in(record["usage"]) if has_splits else ""
            samples.add(str(row), label, split, pixels=parse_pixels(record["pixels"]))
    if has_splits:
        return _manifest(samples, "csv", _OFFICIAL)
    return _manifest(samples, "csv without a Usage column: not the official split", {"": _OFFICIAL["train"]})


def _read_folders(samples: Samples) -> Manifest:
    folders = split_folders(samples.top)
    named = {split for split, _ in folders}
    used = set()
    for folder_split, folder in folders:
        for image in filed_images(samples, folder, LABELS.values()):
            # Kaggle's JPEGs keep both test splits in one folder, and tell them apart by name: PublicTest_123.jpg.
            own_split = split_named(image.name.partition("_")[0])
            split = own_split if folder_split == "test" and own_split == "val" else folder_split
            used.add(split)
            held_out = split == "val" and "test" not in named
            samples.add_file(*image, "test" if held_out else split)
    if "test" not in named:
        return _manifest(samples, "image folders, not the official split: any validation folder is the test set", {})
    if "val" not in used:
        merged = {name: _OFFICIAL["val"][name] + count for name, count in _OFFICIAL["test"].items()}
        form = "image folders, not the official split: the test folder merges PublicTest and PrivateTest"
        return _manifest(samples, form, {"train": _OFFICIAL["train"], "test": merged})
    return _manifest(samples, "image folders", _OFFICIAL)


def _manifest(samples: Samples, form: str, official: dict[str, dict[str, int]]) -> Manifest:
    return samples.manifest(image_size=SIDE, channels=1, facts={"form": form}, official_counts=official)

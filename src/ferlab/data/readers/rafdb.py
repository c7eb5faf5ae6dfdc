"""RAF-DB (Li, Deng and Du, 2017): faces from the web, with 7 basic or 11 compound expressions."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ferlab.data.manifest import Manifest
from ferlab.data.readers.class_folders import filed_images, is_emotion, split_folders
from ferlab.data.readers.folders import Folder, stem
from ferlab.data.readers.locate import Layout, locate
from ferlab.data.readers.samples import Samples, checked_votes, counts, split_in, split_named
from ferlab.data.readers.text import RowFault, filled_lines, number, numbered, numbers_in
from ferlab.errors import UserError

Subset = Literal["basic", "compound"]
_CLASSES = {
    "basic": ("surprise", "fear", "disgust", "happiness", "sadness", "anger", "neutral"),
    "compound": (
        *("happily_surprised", "happily_disgusted", "sadly_fearful", "sadly_angry", "sadly_surprised"),
        *("sadly_disgusted", "fearfully_angry", "fearfully_surprised", "angrily_surprised", "angrily_disgusted"),
        "disgustedly_surprised",
    ),
}
_OFFICIAL = counts(
    _CLASSES["basic"], train=(1290, 281, 717, 4772, 1982, 705, 2524), test=(329, 74, 160, 1185, 478, 162, 680)
)
_LABEL_FILES = ("list_patition_label.txt", "list_partition_label.txt")  # the misspelling is the official one
_ALIGNED_SIDE = 100

_layout = partial(
    Layout,
    source="Ask its authors for it at http://www.whdeng.cn/RAF/model1.html, and unpack the zip files inside it too.",
    tree="""
        EmoLabel/list_patition_label.txt with Image/aligned/train_00001_aligned.jpg ...
            or with Image/original/train_00001.jpg ... and Annotation/
        or train/1/train_00012_aligned.jpg ... test/7/...
        These lie in basic/, or in compound/ for dataset.subset=compound.
    """,
    is_part=lambda name: (
        name in ("emolabel", "image", "aligned", "original", "annotation") or name.isdecimal() or split_named(name)
    ),
)


def read(*, root: Path, subset: Subset, images: Literal["aligned", "original"]) -> Manifest:
    top = locate(root, _layout(title=f"RAF-DB ({subset})", is_top=partial(_is_top, subset)))
    samples = Samples("rafdb", top)
    votes = _votes(samples) if subset == "basic" else {}
    if label_file := _find(top, *_LABEL_FILES):
        form = f"official, {images} images"
        _add_listed(samples, label_file, subset, images, votes)
    elif images == "aligned":
        form = "class folders, aligned images"
        _add_filed(samples, subset, votes)
    else:
        raise UserError(f"{top.path} is the class-folder form, which has no originals. Use dataset.images=aligned.")
    return samples.manifest(
        voted=_CLASSES[subset] if votes else (),
        cropped=images == "aligned",
        image_size=_ALIGNED_SIDE if images == "aligned" else None,
        facts={"form": form, "subset": subset},
        official_counts=_OFFICIAL if subset == "basic" else {},
    )


def _is_top(subset: Subset, folder: Folder) -> bool:
    if folder.name.lower() in set(_CLASSES) - {subset} or folder.name.lower() == "emolabel":
        return False
    return bool(_find(folder, *_LABEL_FILES)) or any(
        re.match(r"(train|test)_\d+_aligned", name)
        for _, split in split_folders(folder)
        for child in split.folders[:11]
        for name in child.images[:1]
    )


def _find(top: Folder, *names: str) -> str | None:
    labels = top.folder("EmoLabel")
    return (labels and labels.file(*names)) or top.file(*names)


def _add_listed(samples: Samples, label_file: str, subset: Subset, images: str, votes: dict[str, Any]) -> None:
    folder = _image_folder(samples.top, images)
    annotations = _annotation_folders(samples.top) if images == "original" else {}
    listed = list(_split_lines(samples.source(label_file)))
    _check_numbering({cells[-1] for _, cells in listed}, subset, label_file)
    labels = dict(enumerate(_CLASSES[subset], 1))
    for origin, cells in listed:
        with samples.at(origin):
            if len(cells) != 2:
                raise RowFault("expected a file name and a label")
            name = _photo(cells[0])
            file = f"{name}_aligned.jpg" if images == "aligned" else f"{name}.jpg"
            label, split = numbered(cells[1], labels), split_in(name.partition("_")[0])
            known = _annotations(samples, annotations, name) | _votes_of(name, votes)
            samples.add(stem(file), label, split, path=folder.resolve(file), **known)


def _add_filed(samples: Samples, subset: Subset, votes: dict[str, Any]) -> None:
    splits = split_folders(samples.top)
    _check_numbering({child.name for _, folder in splits for child in folder.folders}, subset, samples.top.path)
    by_number = {str(at): name for at, name in enumerate(_CLASSES[subset], 1)}
    # People make a validation folder by renaming the test one, so the file's name decides what is test.
    for folder_split, folder in splits:
        for image in filed_images(samples, folder, [*by_number, *by_number.values()]):
            with samples.at(image.relative):
                name = stem(image.name)
                split = "test" if name.startswith("test_") and folder_split == "val" else folder_split
                label = by_number.get(image.label, image.label)
                samples.add(name, label, split, path=image.path, **_votes_of(_photo(name), votes))


def _check_numbering(labels: set[str], subset: Subset, where: str) -> None:
    """A stray label is one row's problem, but these patterns mean that every label would be misread."""
    if "0" in labels and str(len(_CLASSES[subset])) not in labels:
        raise UserError(f"{where} counts its labels from 0, and RAF-DB from 1. Use the official files.")
    beyond_basic = len(labels & {"8", "9", "10", "11"})
    if subset == "basic" and beyond_basic > 2:
        raise UserError(f"{where} has labels above 7, as the compound set does. Use dataset.subset=compound.")
    if subset == "compound" and not beyond_basic and ("1" in labels or any(map(is_emotion, labels))):
        raise UserError(f"{where} has only the basic set's labels. Use dataset.subset=basic.")


def _image_folder(top: Folder, images: str) -> Folder:
    # Unpacking aligned.zip "into a folder" doubles the name.
    folder = top.folder(f"Image/{images}/{images}", f"Image/{images}", f"{images}/{images}", images)
    if folder is None or not folder.images:
        raise UserError(
            f"{top.join('Image')}/{images} is missing or has no images. Unpack {images}.zip in Image/, "
            f"or use dataset.images={'original' if images == 'aligned' else 'aligned'} if you have those."
        )
    return folder


def _annotation_folders(top: Folder) -> dict[str, Folder]:
    kinds = ("manual", "boundingbox")
    return {kind: found for kind in kinds if (found := top.folder(f"Annotation/{kind}/{kind}", f"Annotation/{kind}"))}


def _annotations(samples: Samples, folders: dict[str, Folder], name: str) -> dict[str, Any]:
    known: dict[str, Any] = {}
    if "manual" in folders and (path := folders["manual"].file(f"{name}_manu_attri.txt")):
        known["landmarks"] = np.reshape(numbers_in(samples.source(path), 10), (5, 2))  # gender, race and age follow
    if "boundingbox" in folders and (path := folders["boundingbox"].file(f"{name}_boundingbox.txt")):
        known["box"] = numbers_in(samples.source(path), 4)
    return known


def _votes(samples: Samples) -> dict[str, Any]:
    votes: dict[str, Any] = {}
    if not (path := _find(samples.top, "distribution_basic.txt")):
        return votes
    for origin, (name, *shares) in _split_lines(samples.source(path)):
        with samples.at(origin):
            if len(shares) != len(_CLASSES["basic"]):
                raise RowFault("expected a file name and seven shares")
            votes[_photo(name)] = checked_votes([number(share) for share in shares])
    if not votes:
        raise UserError(f"{path} has no line with a file name and seven shares. Restore it, or remove it.")
    return votes


def _votes_of(name: str, votes: dict[str, Any]) -> dict[str, Any]:
    if votes and name not in votes:
        raise RowFault(f"{name} has no votes in distribution_basic.txt")
    return {"votes": votes.get(name)}


def _split_lines(path: str) -> Iterator[tuple[str, list[str]]]:
    return ((origin, line.split()) for origin, line in filled_lines(path))


def _photo(file: str) -> str:
    """The name that a photo's image, aligned crop and annotations have in common: "train_00001"."""
    return stem(file).removesuffix("_aligned")

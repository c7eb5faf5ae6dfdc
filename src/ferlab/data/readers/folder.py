"""The user's own images in class folders, with or without split folders above them."""

from pathlib import Path

from ferlab.data.manifest import Manifest
from ferlab.data.readers.class_folders import filed_images, has_emotion_folders, is_emotion, split_folders
from ferlab.data.readers.folders import Folder
from ferlab.data.readers.locate import Layout, locate
from ferlab.data.readers.samples import Samples, split_named
from ferlab.data.readers.traits import sampled_traits


def _has_classes(folder: Folder) -> bool:
    if has_emotion_folders(folder):
        return True
    # A folder of data sets has folders with images too, and their names must not become classes.
    holds_a_data_set = any(has_emotion_folders(child) or split_folders(child) for child in folder.folders)
    return not holds_a_data_set and sum(bool(child.images) for child in folder.folders) > 1


def _has_splits(folder: Folder) -> bool:
    return any(_has_classes(child) for _, child in split_folders(folder))


def _is_top(folder: Folder) -> bool:
    if split_folders(folder):
        return _has_splits(folder)
    # Pointing at train/ means the data set around it. Pointing at val/ or test/ means just those images.
    is_inside = split_named(folder.name) == "train" and len(split_folders(folder.parent)) > 1
    return _has_classes(folder) and not is_inside


LAYOUT = Layout(
    title="A folder of class folders",
    source="Sort your images into one folder per class, or list them in a file and use dataset=table.",
    tree="""
        happy/*.jpg, sad/*.jpg ...
        or train/happy/*.jpg ..., with val/ and test/ alike where you have them
    """,
    is_top=_is_top,
    is_part=lambda name: is_emotion(name) or split_named(name) == "train",
)


def read(*, root: Path, cropped: bool | None) -> Manifest:
    top = locate(root, LAYOUT)
    samples = Samples("folder", top)
    splits = split_folders(top)
    for split, folder in splits or [("", top)]:
        for image in filed_images(samples, folder):
            samples.add_file(*image, split)
    used = set(samples.paths)
    place = "a class folder inside a split's folder" if splits else "a class folder"
    samples.problems += [f"{name}: not in {place}" for name in top.walk_images() if top.resolve(name) not in used]
    form = "split and class folders" if splits else "class folders"
    return samples.manifest(cropped=cropped, facts={"form": form}, **sampled_traits(samples.paths))

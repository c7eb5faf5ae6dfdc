"""FED-RO (Li, Zeng, Shan and Chen, 2019): 400 faces with real occlusions, for testing only."""

from pathlib import Path

from ferlab.data.manifest import Manifest
from ferlab.data.readers.class_folders import filed_images, has_emotion_folders, is_emotion
from ferlab.data.readers.folders import Folder, forward
from ferlab.data.readers.locate import Layout, locate, missing, only
from ferlab.data.readers.samples import Samples
from ferlab.data.readers.text import RowFault, filled_lines
from ferlab.emotions import EMOTIONS, class_name

_LIST = "occlusion_emotion_dataset.txt"
_OFFICIAL = {"neutral": 50, "happiness": 59, "sadness": 66, "surprise": 63, "fear": 58, "disgust": 51, "anger": 53}


def _is_top(folder: Folder) -> bool:
    names = (name for child in folder.folders if is_emotion(child.name) for name in child.images[:1])
    return bool(folder.file(_LIST) or folder.folder("neural")) or any(name.startswith("occ_img") for name in names)


LAYOUT = Layout(
    title="FED-RO",
    source="Ask its authors for it at https://github.com/mysee1989/PG-CNN.",
    tree=f"""
        anger/occ_img_134.jpg ... and disgust/, fear/, happy/, neural/, sad/, surprise/
        with or without {_LIST}
    """,
    is_top=_is_top,
    is_part=is_emotion,
)


def read(*, root: Path, cropped: bool | None) -> Manifest:
    top = locate(root, LAYOUT)
    holders = [top] if has_emotion_folders(top) else [child for child in top.folders if has_emotion_folders(child)]
    if not holders:
        raise missing(top.path, LAYOUT)
    samples = Samples("fedro", Folder(only([holder.path for holder in holders], LAYOUT.title), top.listed))
    if list_file := top.file(_LIST) or top.parent.file(_LIST):
        _add_listed(samples, list_file)
    else:
        for image in filed_images(samples, samples.top, EMOTIONS):
            samples.add_file(*image, "test")
    form = "listed images" if list_file else "class folders"
    return samples.manifest(cropped=cropped, facts={"form": form}, official_counts={"test": _OFFICIAL})


def _add_listed(samples: Samples, list_file: str) -> None:
    for origin, line in filled_lines(samples.source(list_file)):
        with samples.at(origin):
            relative = forward(line)
            label = class_name(relative.partition("/")[0])
            if label not in EMOTIONS:
                raise RowFault(f"unknown label in {line[:60]!r}: expected a path such as anger/occ_img_134.jpg")
            samples.add_file(relative, samples.top.resolve(relative), label, "test")
    if unlisted := set(map(samples.top.resolve, samples.top.walk_images())) - set(samples.paths):
        samples.excluded[f"not in {_LIST}"] = len(unlisted)

"""CK+ (Lucey et al., 2010): sequences from a neutral face to a peak expression, of which 327 have a label."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from pydantic import PositiveInt

from ferlab.data.manifest import Manifest
from ferlab.data.readers import pixel_csv
from ferlab.data.readers.class_folders import Filed, filed_images, is_emotion
from ferlab.data.readers.folders import Folder, stem
from ferlab.data.readers.locate import Layout, locate, named_file
from ferlab.data.readers.records import read_records
from ferlab.data.readers.samples import Samples, split_in
from ferlab.data.readers.text import RowFault, lines, numbered, numbers_in, packed
from ferlab.data.readers.traits import sampled_traits
from ferlab.emotions import EMOTIONS
from ferlab.errors import UserError

_LABELS = dict(enumerate(("neutral", "anger", "contempt", "disgust", "fear", "happiness", "sadness", "surprise")))
_SEQUENCES = {"anger": 45, "contempt": 18, "disgust": 59, "fear": 25, "happiness": 69, "sadness": 28, "surprise": 83}
_CK48_FRAMES = 3
_FRAME = re.compile(r"(?P<sequence>(?P<subject>S\d+)_\d+)_(?P<frame>\d+)", re.IGNORECASE)
_CSVS = packed("ckextended.csv")
# Each archive may have been unpacked into a folder of its own name.
_IMAGES = ("extended-cohn-kanade-images/cohn-kanade-images", "cohn-kanade-images")
_EMOTIONS = ("Emotion_labels/Emotion", "Emotion")
_LANDMARKS = ("Landmarks/Landmarks", "Landmarks")
_PARTS = {
    part.lower() for route in (*_IMAGES, *_EMOTIONS, *_LANDMARKS, "FACS_labels/FACS") for part in route.split("/")
}


def _is_official(folder: Folder) -> bool:
    return bool(folder.folder(*_IMAGES) and folder.folder(*_EMOTIONS))


def _filed_frames(folder: Folder) -> list[list[str]]:
    return [child.images for child in folder.folders if is_emotion(child.name) and any(map(_FRAME.match, child.images))]


LAYOUT = Layout(
    title="CK+",
    source="Ask its authors for it at https://www.jeffcohn.net/Resources/, and unpack the images and the labels.",
    tree="""
        cohn-kanade-images/S005/001/S005_001_00000011.png ... with Emotion/S005/001/S005_001_00000011_emotion.txt ...
        or CK+48/anger/S010_004_00000017.png ...
        or ckextended.csv
    """,
    is_top=lambda folder: _is_official(folder) or _filed_frames(folder) or folder.file(*_CSVS),
    is_part=lambda name: name in _PARTS or is_emotion(name) or re.fullmatch(r"s?\d+", name),
    # Kaggle's archive holds CK+48 twice.
    are_copies=lambda tops: all(_filed_frames(top) and _filed_frames(top) == _filed_frames(tops[0]) for top in tops),
)


def read(*, root: Path, last_frames: PositiveInt, neutral: bool | None) -> Manifest:
    if path := named_file(root, *packed(".csv")):
        return _read_csv(Samples("ckplus", Folder(path).parent), path, neutral)
    samples = Samples("ckplus", locate(root, LAYOUT))
    if _is_official(samples.top):
        return _read_official(samples, last_frames, bool(neutral))
    if _filed_frames(samples.top):
        return _read_class_folders(samples, last_frames, neutral)
    return _read_csv(samples, str(samples.top.file(*_CSVS)), neutral)


def _read_official(samples: Samples, last_frames: int, neutral: bool) -> Manifest:
    images, emotions = samples.top.folder(*_IMAGES), samples.top.folder(*_EMOTIONS)
    assert images
    assert emotions
    routes = {
        f"{subject.name}/{sequence.name}".upper()
        for tree in (images, emotions)
        for subject in tree.folders
        for sequence in subject.folders
    }
    for route in sorted(routes):
        labels, frames = emotions.folder(route), images.folder(route)
        names = [name for name in labels.files if name.lower().endswith("_emotion.txt")] if labels else []
        if labels and names:
            with samples.at(f"{labels.parent.parent.name}/{route}/{names[-1]}:1"):
                label = numbered("".join(lines(samples.source(labels.join(names[-1])))).strip(), _LABELS)
                _add_sequence(samples, route, _up_to_peak(frames, names[-1]), label, last_frames, neutral)
        else:
            samples.excluded["sequence without an emotion label"] += 1
    counts = _official(last_frames) | ({"neutral": sum(_SEQUENCES.values())} if neutral else {})
    frames_used = f"last {last_frames}" + (", and the first as neutral" if neutral else "")
    facts = {"form": "official sequences", "frames": frames_used}
    return samples.manifest(cropped=False, channels=1, facts=facts, official_counts={"": counts})


def _up_to_peak(folder: Folder | None, label_file: str) -> dict[str, str]:
    """A sequence's paths by stem, in order. Without its labelled frame, the last ones would not show the emotion."""
    frames = {stem(name): folder.join(name) for name in folder.images if _FRAME.fullmatch(stem(name))} if folder else {}
    peak = label_file[: -len("_emotion.txt")]
    if not frames or max(frames).upper() < peak.upper():
        raise RowFault(f"the labelled frame {peak}.png is missing")
    return frames


def _add_sequence(
    samples: Samples, route: str, frames: dict[str, str], label: str, last_frames: int, neutral: bool
) -> None:
    first, *later = frames
    # The first frame is neutral however short the sequence, unless a copy has kept nothing but the peak.
    chosen = {first: "neutral"} if neutral and later else {}
    chosen |= dict.fromkeys((later or [first])[-last_frames:], label)
    annotations = samples.top.folder(*(f"{tree}/{route}" for tree in _LANDMARKS))
    for name, shown in chosen.items():
        file = annotations.file(f"{name}_landmarks.txt") if annotations else None
        landmarks = np.reshape(numbers_in(samples.source(file), 136), (68, 2)) if file else None
        samples.add(name, shown, subject=route.partition("/")[0], path=frames[name], landmarks=landmarks)


def _read_class_folders(samples: Samples, last_frames: int, neutral: bool | None) -> Manifest:
    sequences: dict[tuple[str, str, str], list[Filed]] = defaultdict(list)
    for image in filed_images(samples, samples.top, EMOTIONS):
        if not (match := _FRAME.match(image.name)):
            samples.problems.append(f"{image.relative}: not named like S010_004_00000017, so its subject is unknown")
        elif _is_wanted(samples, image.label, neutral):
            sequences[match["sequence"].upper(), match["subject"].upper(), image.label].append(image)
    if neutral and not any(label == "neutral" for _, _, label in sequences):
        raise UserError(f"{samples.top.path} has no neutral frames. dataset.neutral=true needs the official CK+.")
    if last_frames > max(_CK48_FRAMES, *map(len, sequences.values()), 0):
        raise UserError(f"{samples.top.path} has fewer frames per sequence than dataset.last_frames={last_frames}.")
    for (_, subject, label), frames in sorted(sequences.items()):
        for image in frames[-last_frames:]:
            with samples.at(image.relative):
                samples.add(stem(image.name), label, subject=subject, path=image.path)
    # People also sort the uncropped frames into such folders.
    traits = sampled_traits(samples.paths)
    is_ck48 = traits["image_size"] == pixel_csv.SIDE
    return samples.manifest(
        cropped=True if is_ck48 else None,
        facts={"form": "CK+48" if is_ck48 else "class folders", "frames": f"last {last_frames}"},
        official_counts={"": _official(last_frames)},
        **traits,
    )


def _read_csv(samples: Samples, path: str, neutral: bool | None) -> Manifest:
    labels = pixel_csv.LABELS | {7: "contempt"}
    records = read_records(samples.source(path), ("emotion", "pixels"))
    for row, record in enumerate(records):
        with samples.at(record.origin):
            label = numbered(record["emotion"], labels)
            split = split_in(record["usage"]) if "usage" in records.columns else ""
            if _is_wanted(samples, label, neutral):
                samples.add(str(row), label, split, pixels=pixel_csv.parse_pixels(record["pixels"]))
    form = "csv: not an official split, and without subjects, so the same person can be in training and test"
    return samples.manifest(image_size=pixel_csv.SIDE, channels=1, facts={"form": form})


def _is_wanted(samples: Samples, label: str, neutral: bool | None) -> bool:
    if label == "neutral" and neutral is False:
        samples.excluded["neutral"] += 1
        return False
    return True


def _official(frames: int) -> dict[str, int]:
    return {label: count * frames for label, count in _SEQUENCES.items()}

"""Generated trees in the layouts of the real data sets.

Each builder returns the class that it gave each file's stem (or row). `image` is a function from a class name to a
Pillow image or uint8 array. The default is a flat grey that encodes the class, which `class_shown` reads back.
The label numbers are written out here, apart from the readers' own, so that a mistake in either shows.
"""

from itertools import cycle, islice

import numpy as np
from PIL import Image

FER2013 = ["anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral"]
FERPLUS = ["neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt"]
AFFECTNET = ["neutral", "happiness", "sadness", "surprise", "fear", "disgust", "anger", "contempt"]
CKPLUS = {"anger": 1, "contempt": 2, "disgust": 3, "fear": 4, "happiness": 5, "sadness": 6, "surprise": 7}
RAFDB = {"surprise": 1, "fear": 2, "disgust": 3, "happiness": 4, "sadness": 5, "anger": 6, "neutral": 7}
RAFDB_COMPOUND = {
    "happily_surprised": 1,
    "happily_disgusted": 2,
    "sadly_fearful": 3,
    "sadly_angry": 4,
    "sadly_surprised": 5,
    "sadly_disgusted": 6,
    "fearfully_angry": 7,
    "fearfully_surprised": 8,
    "angrily_surprised": 9,
    "angrily_disgusted": 10,
    "disgustedly_surprised": 11,
}
USAGES = ["Training", "PublicTest", "PrivateTest"]
_CODED = [*AFFECTNET, *RAFDB_COMPOUND, "bored", "überrascht", "困惑"]
_STEP = 10


def coded(name):
    return np.full((8, 8), _STEP * (_CODED.index(name) + 1), np.uint8)


def class_shown(pixels):
    return _CODED[round(float(np.mean(pixels)) / _STEP) - 1]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def save(path, picture, size=None, mode=None):
    picture = picture if isinstance(picture, Image.Image) else Image.fromarray(np.squeeze(picture))
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.resize(size or picture.size).convert(mode or picture.mode).save(path)
    return path


def pixel_cell(picture):
    picture = picture if isinstance(picture, Image.Image) else Image.fromarray(np.squeeze(picture))
    return " ".join(map(str, np.asarray(picture.convert("L").resize((48, 48))).ravel()))


def fer2013_csv(root, *, per_split=(7, 7, 7), image=coded):
    rows = [(name, usage) for usage, n in zip(USAGES, per_split, strict=True) for name in islice(cycle(FER2013), n)]
    lines = [f"{FER2013.index(name)},{pixel_cell(image(name))},{usage}\n" for name, usage in rows]
    write(root / "fer2013.csv", "emotion,pixels,Usage\n" + "".join(lines))
    return {str(row): name for row, (name, _) in enumerate(rows)}


def class_folders(root, folders, *, per_class=2, size=None, mode=None, image=coded, prefix="im"):
    """`folders` maps each folder's name to its class."""
    truth = {}
    for folder, name in folders.items():
        for take in range(per_class):
            stem = f"{prefix}{_CODED.index(name)}{take}"
            save(root / folder / f"{stem}.png", image(name), size, mode)
            truth[stem] = name
    return truth


def rafdb(root, *, train=14, test=7, image=coded, subset="basic", original=False):
    """The official tree under root/subset: aligned crops, and with `original` the photos and their annotations."""
    top, numbers = root / subset, RAFDB if subset == "basic" else RAFDB_COMPOUND
    photos = [f"train_{at:05d}" for at in range(1, train + 1)] + [f"test_{at:04d}" for at in range(1, test + 1)]
    classes = dict(zip(photos, cycle(numbers)))
    for at, (photo, name) in enumerate(classes.items()):
        save(top / f"Image/aligned/{photo}_aligned.jpg", image(name), (100, 100), "RGB")
        if original:
            save(top / f"Image/original/{photo}.jpg", image(name), (120, 160), "RGB")
            points = f"40.5\t60\n80 60\n60\t80\n45\t100\n75\t{100 + at % 10}\n"
            write(top / f"Annotation/manual/{photo}_manu_attri.txt", points + "1\n0\n2\n")
            write(top / f"Annotation/boundingbox/{photo}_boundingbox.txt", f"20.5 30 100 {130 + at % 10} \n")
    lines = [f"{photo}.jpg {numbers[name]}\n" for photo, name in classes.items()]
    write(top / "EmoLabel/list_patition_label.txt", "".join(lines))
    return {f"{photo}_aligned": name for photo, name in classes.items()}


def ckplus(root, *, subjects=3, sequences=7, frames=5, image=coded, size=None, landmarks=False):
    """The official tree. The first half of each sequence is neutral and the rest shows the emotion."""
    truth, emotions = {}, cycle(CKPLUS)
    for subject in range(1, subjects + 1):
        for sequence in range(1, sequences + 1):
            emotion, folder = next(emotions), f"S{subject:03d}/{sequence:03d}"
            for frame in range(1, frames + 1):
                stem = f"S{subject:03d}_{sequence:03d}_{frame:08d}"
                truth[stem] = emotion if frame > frames // 2 else "neutral"
                save(root / f"cohn-kanade-images/{folder}/{stem}.png", image(truth[stem]), size, "L")
                if landmarks:
                    points = "".join(f"   {point:.7e}   {frame:.7e}\n" for point in range(68))
                    write(root / f"Landmarks/{folder}/{stem}_landmarks.txt", points)
            write(root / f"Emotion/{folder}/{stem}_emotion.txt", f"   {CKPLUS[emotion]:.7e}\n")
    return truth

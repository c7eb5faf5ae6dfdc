"""Generated trees in the layouts of the real data sets.

Each builder returns the class that it gave each file's stem (or row). `image` is a function from a class name to a
Pillow image or uint8 array. The default is a flat grey that encodes the class, which `class_shown` reads back.
The label numbers are written out here, apart from the readers' own, so that a mistake in either shows.
"""

from itertools import cycle, islice, product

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


def ck48(root, *, subjects=2, image=coded):
    truth = {}
    for subject in range(1, subjects + 1):
        for emotion, sequence in CKPLUS.items():
            for frame in (9, 10, 11):
                stem = f"S{subject:03d}_{sequence:03d}_{frame:08d}"
                save(root / "CK+48" / emotion.replace("happiness", "happy") / f"{stem}.png", image(emotion), (48, 48))
                truth[stem] = emotion
    return truth


def affectnet_full(root, *, image=coded):
    """One image per split for each of the labels 0 to 10, of which the last three are no emotion."""
    truth = {}
    header = "subDirectory_filePath,face_x,face_y,face_width,face_height,facial_landmarks,expression,valence,arousal\n"
    for part, file in enumerate(("training.csv", "validation.csv")):
        lines = []
        for label in range(11):
            stem, name = f"{part * 16 + label:056x}", AFFECTNET[label % 8]
            relative = f"{label + 1}/{stem}{('.jpg', '.JPG', '.png', '.bmp', '.tif')[label % 5]}"
            save(root / "Manually_Annotated_Images" / relative, image(name), (40, 40), "RGB")
            points = ";".join(f"{at / 4}" for at in range(136))
            lines.append(f"{relative},2,4,30,32,{points},{label},0.25,-0.5\n")
            truth |= {stem: name} if label < 8 else {}
        write(root / "Manually_Annotated_file_lists" / file, header + "".join(lines))
    return truth


def affectnet_newer(root, *, image=coded):
    truth = {}
    for part, folder in enumerate((root / "train_set", root / "val_set")):
        (folder / "annotations").mkdir(parents=True)
        for label, name in enumerate(AFFECTNET):
            stem = str(part * 100 + label * 3)
            save(folder / f"images/{stem}.jpg", image(name), (32, 32), "RGB")
            np.save(folder / f"annotations/{stem}_exp.npy", np.array(str(label)))
            np.save(folder / f"annotations/{stem}_val.npy", np.array("0.5"))
            truth[stem] = name
    return truth


def fedro(root, *, image=coded):
    folders = dict(zip(["anger", "disgust", "fear", "happy", "sad", "surprise", "neural"], FER2013, strict=True))
    for at, (folder, name) in enumerate(folders.items()):
        save(root / folder / f"occ_img_{at}.jpg", image(name), (30, 40), "RGB")
    write(root / "occlusion_emotion_dataset.txt", "".join(f"{f}/occ_img_{at}.jpg\n" for at, f in enumerate(folders)))
    return {f"occ_img_{at}": name for at, name in enumerate(folders.values())}


def jaffe(root, *, subjects=("KM", "NA"), image=coded):
    """Each pose is rated highest for its own emotion, and the neutral one for sadness."""
    rated = ["happiness", "sadness", "surprise", "anger", "disgust", "fear"]
    truth, table, fearless = {}, "", ""
    for serial, (subject, name) in enumerate(product(subjects, ["neutral", *rated]), 1):
        pose = f"{name[:2].upper()}1"
        save(root / f"{subject}.{pose}.{serial}.tiff", image(name), (32, 32), "L")
        truth[f"{subject}.{pose}.{serial}"] = name
        ratings = ["4.50" if other == name.replace("neutral", "sadness") else "1.10" for other in rated]
        table += f"{serial} {' '.join(ratings)} {subject}-{pose}\n"
        fearless += f"{serial} 5.00 1.00 1.00 1.00 1.00 {subject}-{pose}\n"
    write(
        root / "README_FIRST.txt",
        f"Ratings by\n60 viewers\n\n# HAP SAD SUR ANG DIS FEA PIC\n{table}99 1.0 2.0 1.0 1.0 1.0 1.0 YM-SA9\n"
        f"-----\n30 viewers, without fear\n\n# HAP SAD SUR ANG DIS PIC\n{fearless}",
    )
    return truth

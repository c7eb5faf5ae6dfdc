"""What the folders here were made from. A release that changes a format adds a folder, and never touches the others."""

import numpy as np
from PIL import Image

CLASSES = ("happy", "sad", "angry")
DATA = ("dataset=table", "dataset.root=faces", "dataset.cropped=true", "logger=none", "batch_size=8")
NETWORK = ("backbone=subnet_c", "backbone.width=2", "backbone.dense=4", "embedding_size=4", "length=4epochs")


def write_faces(folder):
    """The same 30 images and votes on every machine."""
    rng = np.random.RandomState(0)
    faces, lines = rng.randint(0, 256, (30, 16, 16)).astype(np.uint8), [f"path,{','.join(CLASSES)}"]
    folder.mkdir()
    for number, face in enumerate(faces):
        Image.fromarray(face).save(folder / f"{number}.png")
        lines.append(",".join([f"{number}.png", *map(str, np.roll([6, 3, 1], number))]))
    (folder / "labels.csv").write_text("\n".join(lines))
    return faces

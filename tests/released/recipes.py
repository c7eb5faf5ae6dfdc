"""What the folders here were made from. A release that changes a format adds a folder, and never touches the others."""

import numpy as np
from PIL import Image

CLASSES = ("happy", "sad", "angry")
DATA = ("dataset=table", "dataset.root=faces", "dataset.cropped=true", "logger=none", "batch_size=8")
NETWORK = ("backbone=subnet_c", "backbone.width=2", "backbone.dense=4", "embedding_size=4", "length=4epochs")
SWEPT = {  # by experiment; `fast` was also exported, and evaluated under blur
    "fast": "backbone.stem=4 backbone.widths=[4] backbone.depths=[2]",
    "fer_am_small": (
        "landmarks=template backbone.trunk.width=2 backbone.local_channels=2 backbone.local_width=2 backbone.width=4 "
        "backbone.global_channels=2 backbone.global_width=2 backbone.gate_width=2 method.generations=2"
    ),
}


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

"""Files to time things on: drawn faces as JPEGs in class folders, as photos and as a video."""

from functools import cache

import cv2
import numpy as np

from ferlab.data.drawing import DRAWN_EMOTIONS, draw_faces

FACE = 224
WIDTH, HEIGHT, FRAME_RATE = 640, 480, 30
PICTURES = 140  # distinct ones; any further file is a link to one of them
SKIN = (0.7, 0.8, 1.0)  # blue, green, red


@cache
def faces():
    """(PICTURES, FACE, FACE, 3), as OpenCV orders colours. The emotions come in turn."""
    rows = np.arange(PICTURES)
    mixtures = np.eye(len(DRAWN_EMOTIONS))[rows % len(DRAWN_EMOTIONS)]
    grey, _ = draw_faces(rows, mixtures, size=FACE, rng=np.random.default_rng(0))
    return (grey * np.float32(SKIN)).astype(np.uint8)


def write_crops(folder, count):
    """A data set for the `folder` reader."""
    for emotion in DRAWN_EMOTIONS:
        (folder / emotion).mkdir(parents=True)
    paths = [folder / DRAWN_EMOTIONS[row % len(DRAWN_EMOTIONS)] / f"{row:06}.jpg" for row in range(count)]
    return _write(paths, faces())


def write_photos(folder, count):
    folder.mkdir()
    return _write([folder / f"{row:06}.jpg" for row in range(count)], [_scene(face, 0) for face in faces()[:count]])


def write_video(path, seconds):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), FRAME_RATE, (WIDTH, HEIGHT))
    for frame in range(seconds * FRAME_RATE):
        writer.write(_scene(faces()[1], round(100 * np.sin(frame / FRAME_RATE))))
    writer.release()


def _scene(face, shift):
    across, down = (WIDTH - FACE) // 2, (HEIGHT - FACE) // 2
    return cv2.copyMakeBorder(face, down, down, across + shift, across - shift, cv2.BORDER_REPLICATE)


def _write(paths, pictures):
    for row, path in enumerate(paths):
        if row < len(pictures):
            cv2.imwrite(str(path), pictures[row], [cv2.IMWRITE_JPEG_QUALITY, 90])
        else:
            path.hardlink_to(paths[row % len(pictures)])
    return paths

"""A picture with each face's box and emotion drawn on it."""

from collections.abc import Sequence

import cv2
import numpy as np

from ferlab.emotions import EMOTIONS
from ferlab.faces.images import Pixels
from ferlab.inference.readings import Face

_COLOURS = ("#667085", "#1a8a5a", "#3b6fd4", "#c96f0a", "#8e5bd0", "#7a8516", "#d6453d", "#8a6042")  # of EMOTIONS
_OTHER_COLOURS = ("#12879e", "#c2478f", *_COLOURS)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_LEAST_SIDE = 192  # a smaller picture is enlarged, to make room for the label


def colours_of(classes: Sequence[str]) -> dict[str, str]:
    """An emotion has one colour, whatever the model."""
    others = [name for name in classes if name not in EMOTIONS]
    return {
        name: _COLOURS[EMOTIONS.index(name)]
        if name in EMOTIONS
        else _OTHER_COLOURS[others.index(name) % len(_OTHER_COLOURS)]
        for name in classes
    }


def annotate(picture: Pixels, faces: Sequence[Face]) -> Pixels:
    zoom = -(-_LEAST_SIDE // max(picture.shape[:2]))
    rgb = picture if picture.shape[2] == 3 else picture.repeat(3, axis=2)
    canvas = np.asarray(cv2.resize(rgb, None, fx=zoom, fy=zoom), np.uint8)
    for face in faces:
        colour = tuple(bytes.fromhex(colours_of(list(face.probabilities))[face.emotion][1:]))
        left, top, right, bottom = (edge * zoom for edge in face.box)
        corners = cv2.boxPoints((((left + right) / 2, (top + bottom) / 2), (right - left, bottom - top), face.tilt))
        height = round(max(13, min((right - left) / 8, max(canvas.shape) / 30), max(canvas.shape) / 80))  # of the text
        cv2.polylines(canvas, [corners.round().astype(np.int32)], True, colour, max(2, height // 7), cv2.LINE_AA)
        text = f"{face.emotion} {face.confidence:.0%}"
        spot = (left + right) // 2, round(corners[:, 1].max())
        _label(canvas, text if face.track is None else f"{face.track}: {text}", spot, height, colour)
    return canvas


def _label(canvas: Pixels, text: str, top_middle: tuple[int, int], height: int, colour: tuple[int, ...]) -> None:
    thickness, margin = max(1, height // 12), height // 3
    scale = cv2.getFontScaleFromHeight(_FONT, height, thickness)
    width = cv2.getTextSize(text, _FONT, scale, thickness)[0][0] + 2 * margin
    left = max(0, min(top_middle[0] - width // 2, canvas.shape[1] - width))
    top = min(top_middle[1], canvas.shape[0] - height - 2 * margin)
    cv2.rectangle(canvas, (left, top), (left + width, top + height + 2 * margin), colour, cv2.FILLED)
    cv2.putText(
        canvas, text, (left + margin, top + height + margin // 2), _FONT, scale, (255,) * 3, thickness, cv2.LINE_AA
    )

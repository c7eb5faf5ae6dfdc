"""A model small enough to build by hand, and films of a drawn or real face."""

import cv2
import numpy as np
import onnx

from ferlab.faces.preprocessing import Preprocessing
from ferlab.inference.exported import metadata

CLASSES = ("sadness", "happiness")


def brightness_model(path, size=8, align=False, **facts):
    """The probability of happiness is the face's mean brightness."""
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 20]>
        brightness (uint8[batch, {size}, {size}, 1] faces) => (float[batch, 2] probabilities)
        <float white = {{255}}, float one = {{1}}, int64[2] sides = {{1, 2}}>
        {{
            levels = Cast <to = 1> (faces)
            mean = ReduceMean <keepdims = 0> (levels, sides)
            bright = Div (mean, white)
            dark = Sub (one, bright)
            probabilities = Concat <axis = 1> (dark, bright)
        }}""")
    inputs = {"faces": Preprocessing(size=size, channels=1, align=align)}
    onnx.helper.set_model_props(model, metadata(CLASSES, inputs, synthetic=False) | facts)
    onnx.save(model, path)
    return path


def flat(level, *shape):
    return np.full(shape or (32, 32), level, np.uint8)


def film(path, frames, rate=10):
    """From grey or RGB frames."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), rate, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR if frame.ndim == 2 else cv2.COLOR_RGB2BGR))
    writer.release()
    return path


def frame_count(path):
    return sum(iter(cv2.VideoCapture(str(path)).grab, False))


def turned(photo, centre, degrees):
    """Clockwise."""
    return cv2.warpAffine(photo, cv2.getRotationMatrix2D(centre, -degrees, 1), photo.shape[1::-1])


class Camera:
    """Stands in for cv2.VideoCapture(number). `after` is called with the count of frames given so far."""

    def __init__(self, frames, after=lambda count: None):
        self.frames, self.after, self.count, self.released = iter(frames), after, 0, False

    def __call__(self, number):
        self.number = number
        return self

    def get(self, what):
        return {cv2.CAP_PROP_FRAME_WIDTH: 32, cv2.CAP_PROP_FRAME_HEIGHT: 32}.get(what, -1)

    def read(self):
        frame = next(self.frames, None)
        self.after(self.count)
        self.count += 1
        return frame is not None, frame

    def release(self):
        self.released = True

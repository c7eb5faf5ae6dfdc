# mypy: ignore-errors
# onnxscript compiles these functions from their source, and its tensor types mean nothing to a type checker.
"""`Preprocessing` as ONNX functions on uint8 (batch, height, width, channels), in OpenCV's own arithmetic.

Every step gives OpenCV's bytes, except that shrinking by an odd ratio may round a rare tie the other way.
The fixed-point sums stay under 2²⁴, so float32 holds them exactly.
"""

from onnx import TensorProto
from onnxscript import opset20 as op
from onnxscript import script
from onnxscript.values import Opset

OPSET = op.version
DOMAIN = Opset("ferlab", 1)
BYTE, FLOAT, DOUBLE, INDEX = TensorProto.UINT8, TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT64


@script(DOMAIN)
def to_grey(faces):
    if op.Shape(faces, start=3) == 1:
        grey = op.Identity(faces)
    else:
        weighted = op.MatMul(op.Cast(faces, to=FLOAT), op.Constant(value_floats=[9798.0, 19235.0, 3735.0]))
        grey = op.Unsqueeze(op.Cast(op.Floor(weighted / 32768.0 + 0.5), to=BYTE), [3])
    return grey


@script(DOMAIN)
def to_rgb(faces):
    return op.Expand(faces, [1, 1, 1, 3])


@script(DOMAIN)
def overlaps(length, size):
    """(size, length): how much of each new pixel each old one covers. A row adds up to `length`."""
    new, old = op.Unsqueeze(op.Range(0, size, 1), [1]), op.Range(0, length, 1)
    overlap = op.Min((new + 1) * length, (old + 1) * size) - op.Max(new * length, old * size)
    return op.Relu(op.Cast(overlap, to=FLOAT))


@script(DOMAIN)
def average_areas(planes, height, width, size):
    sums = op.MatMul(op.MatMul(overlaps(height, size), planes), op.Transpose(overlaps(width, size)))
    halves = op.Cast(op.And(height == size * 2, width == size * 2), to=FLOAT)  # only then are ties rounded up
    return op.Round(sums / op.Cast(height * width, to=FLOAT) + halves / 8.0)


@script(DOMAIN)
def linear_taps(length, size, shrinks):
    """Each new pixel's two old ones, and the second's weight out of 2048. `shrinks` is about either side."""
    new = op.Cast(op.Range(0, size, 1), to=DOUBLE)
    growth = op.Cast(size, to=DOUBLE) / op.Cast(length, to=DOUBLE)
    step = op.Reciprocal(growth)
    if shrinks:  # while the other side grows: OpenCV's stand-in for area interpolation
        first = op.Floor(new * step)
        part = op.Relu(op.Cast(new + 1.0 - (first + 1.0) * growth, to=FLOAT))
    else:
        part = op.Cast((new + 0.5) * step - 0.5, to=FLOAT)
        first = op.Cast(op.Floor(part), to=DOUBLE)
    index = op.Cast(first, to=INDEX)
    weight = op.Round((part - op.Floor(part)) * 2048.0)
    return op.Clip(index, 0, length - 1), op.Clip(index + 1, 0, length - 1), weight


@script(DOMAIN)
def interpolate(planes, height, width, size):
    shrinks = op.Max(height, width) > size
    left, right, across = linear_taps(width, size, shrinks)
    upper, lower, down = linear_taps(height, size, shrinks)
    wide = op.Gather(planes, left, axis=3) * (2048.0 - across) + op.Gather(planes, right, axis=3) * across
    rows, share = op.Floor(wide / 16.0), op.Unsqueeze(op.Cast(down, to=DOUBLE), [1]) / 65536.0
    above = op.Floor(op.Cast(op.Gather(rows, upper, axis=2), to=DOUBLE) * (0.03125 - share))
    below = op.Floor(op.Cast(op.Gather(rows, lower, axis=2), to=DOUBLE) * share)
    return op.Floor(op.Cast(above + below, to=FLOAT) / 4.0 + 0.5)


@script(DOMAIN)
def resize(faces, side: int):
    size = op.Constant(value_int=side)
    height, width = op.Gather(op.Shape(faces), 1), op.Gather(op.Shape(faces), 2)
    if op.And(height == size, width == size):
        resized = op.Identity(faces)
    else:
        planes = op.Transpose(op.Cast(faces, to=FLOAT), perm=[0, 3, 1, 2])
        if op.Min(height, width) >= size:
            values = average_areas(planes, height, width, size)
        else:
            values = interpolate(planes, height, width, size)
        resized = op.Transpose(op.Cast(values, to=BYTE), perm=[0, 2, 3, 1])
    return resized


@script(DOMAIN)
def equalize_grey(faces):
    levels = op.Cast(op.Flatten(faces), to=INDEX)
    empty = op.ConstantOfShape(op.Concat(op.Shape(levels, end=1), [256], axis=0))
    counts = op.ScatterElements(empty, levels, op.Expand(1.0, op.Shape(levels)), axis=1, reduction="add")
    brighter = op.CumSum(counts, 1) - op.GatherElements(counts, op.ReduceMin(levels, [1]), axis=1)  # than the darkest
    total = op.ReduceMax(brighter, [1])
    spread = op.GatherElements(op.Round(brighter * op.Div(255.0, op.Max(total, 1.0))), levels, axis=1)
    return op.Reshape(op.Cast(op.Where(total > 0.0, spread, op.Cast(levels, to=FLOAT)), to=BYTE), op.Shape(faces))


@script(DOMAIN)
def descale(fixed):
    return op.Floor(fixed / 16384.0 + 0.5)


@script(DOMAIN)
def equalize_rgb(faces):
    """Through YCrCb."""
    red, green, blue = op.Split(op.Cast(faces, to=FLOAT), axis=3, num_outputs=3)
    luma = descale(red * 4899.0 + green * 9617.0 + blue * 1868.0)
    cr = op.Clip(descale((red - luma) * 11682.0), -128.0, 127.0)
    cb = op.Clip(descale((blue - luma) * 9241.0), -128.0, 127.0)
    tint = descale(op.Concat(cr * 22987.0, cb * -5636.0 - cr * 11698.0, cb * 29049.0, axis=3))
    return op.Cast(op.Clip(op.Cast(equalize_grey(luma), to=FLOAT) + tint, 0.0, 255.0), to=BYTE)


@script(DOMAIN)
def median_filter(faces, side: int):
    size, span = op.Gather(op.Shape(faces), 1), op.Constant(value_int=side)
    near = op.Clip(op.Unsqueeze(op.Range(0, size, 1), [1]) + op.Range(0, span, 1) - span / 2, 0, size - 1)
    windows = op.Gather(op.Gather(op.Cast(faces, to=FLOAT), near, axis=2), near, axis=1)
    values = op.Reshape(op.Transpose(windows, perm=[0, 1, 3, 5, 2, 4]), [0, 0, 0, 0, -1])
    upper_half, _ = op.TopK(values, op.Unsqueeze(span * span / 2 + 1, [0]), sorted=0)
    return op.Cast(op.ReduceMin(upper_half, [4], keepdims=0), to=BYTE)


FUNCTIONS = (
    *(to_grey, to_rgb, overlaps, average_areas, linear_taps, interpolate, resize),
    *(equalize_grey, descale, equalize_rgb, median_filter),
)

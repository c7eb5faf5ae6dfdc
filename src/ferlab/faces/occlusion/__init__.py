"""Synthetic occluders, placed by landmarks. No draw depends on the face's size or channels, so one seed gives one
occluder however the face is prepared."""

import cmath
import colorsys
from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from ferlab.errors import UserError
from ferlab.faces.images import Pixels, Points
from ferlab.faces.occlusion.catalogue import CATALOGUE, TEXTURES, Kind, Pool
from ferlab.faces.occlusion.outlines import Curve
from ferlab.faces.occlusion.placing import Stencil, placed, stencil
from ferlab.faces.occlusion.textures import tile

__all__ = ["KINDS", "Pool", "occlude"]

T = TypeVar("T")
KINDS = tuple(CATALOGUE)
_SUPERSAMPLING = 2
_SUBPIXEL_BITS = 4
_PLAIN_TONE = 63  # the byte that stands for a tone of 1


def occlude(
    face: Pixels, landmarks: Points, *, kind: str, pool: Pool, rng: np.random.Generator
) -> tuple[Pixels, NDArray[np.bool_]]:
    """A copy of the (size, size, channels) face with one occluder, and the pixels that are at least half covered."""
    if kind not in CATALOGUE or pool not in TEXTURES:
        raise UserError(f"There is no {kind} in a {pool} pool. Kinds: {', '.join(KINDS)}. Pools: train, test.")
    if landmarks.shape != (68, 2) or not np.isfinite(landmarks).all():
        raise UserError("An occluder is placed by 68 landmarks, and this face lacks some.")
    style, marks = CATALOGUE[kind], np.ascontiguousarray(landmarks, np.float64).view(np.complex128)[:, 0]
    figure = stencil(_pick(style.train if pool == "train" else style.test, rng))
    tones, opacity = _drawn(figure, placed(figure, style.place, marks, rng), len(face))
    shading = _pattern(style, pool, len(face), rng) * tones
    paint = cv2.merge([cv2.convertScaleAbs(shading, alpha=c / _PLAIN_TONE) for c in _colour(style, face, marks, rng)])
    behind = cv2.multiply(face, cv2.merge([~opacity] * face.shape[2]), scale=1 / 255)
    return np.atleast_3d(cv2.add(behind, paint)), opacity > 127


def _pick(choices: Sequence[T], rng: np.random.Generator) -> T:
    return choices[int(rng.random() * len(choices))]


def _drawn(figure: Stencil, points: Curve, size: int) -> tuple[Pixels, Pixels]:
    """Two (size, size) maps: the tones, already multiplied by the opacity, and the opacity."""
    fine = (points.view(np.float64) + 0.5) * (_SUPERSAMPLING << _SUBPIXEL_BITS) - 0.5 * (1 << _SUBPIXEL_BITS)
    corners = fine.astype(np.int32).reshape(-1, 2)
    canvas = np.zeros((size * _SUPERSAMPLING,) * 2, np.uint8)
    for span, tone in figure.patches:
        cv2.fillPoly(canvas, [corners[span]], tone * _PLAIN_TONE, shift=_SUBPIXEL_BITS)
    solid = cv2.threshold(canvas, 0, 255, cv2.THRESH_BINARY)[1]
    tones, opacity = (cv2.resize(layer, (size, size), interpolation=cv2.INTER_AREA) for layer in (canvas, solid))
    return np.asarray(tones), np.asarray(opacity)


def _pattern(style: Kind, pool: Pool, size: int, rng: np.random.Generator) -> NDArray[np.float32]:
    """(size, size) factors near 1: the texture, turned and moved."""
    texture, (depth, zoom, turn, x, y) = _pick(TEXTURES[pool], rng), rng.random(5).tolist()
    step = cmath.rect(0.7 + 0.6 * zoom, turn * cmath.tau)
    start = complex(x, y) * size + (step - 1) * (0.5 + 0.5j)  # it turns about the corner, not a pixel's centre
    to_tile = np.array([[step.real, -step.imag, start.real], [step.imag, step.real, start.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    seen = cv2.warpAffine(tile(texture, size), to_tile, (size, size), flags=flags, borderMode=cv2.BORDER_WRAP)
    return np.asarray(1 + style.pattern * depth * seen, np.float32)


def _colour(style: Kind, face: Pixels, marks: Curve, rng: np.random.Generator) -> list[float]:
    hue, saturation, brightness = rng.random(3).tolist()
    if style.brightness is None:
        # Skin, from around the nose.
        reach = len(face) // 8
        x, y = (min(max(round(at), reach), len(face) - reach - 1) for at in (marks[29].real, marks[29].imag))
        skin = cv2.mean(face[y - reach : y + reach + 1, x - reach : x + reach + 1])
        return [channel * (0.9 + 0.25 * brightness) for channel in skin[: face.shape[2]]]
    darkest, lightest = style.brightness
    value = darkest + brightness * (lightest - darkest)
    red, green, blue = colorsys.hsv_to_rgb(hue, saturation * style.saturation, value)
    return [red, green, blue] if face.shape[2] == 3 else [0.299 * red + 0.587 * green + 0.114 * blue]

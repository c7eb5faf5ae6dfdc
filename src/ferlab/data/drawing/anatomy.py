"""A frontal face as flat patches of grey. The landmarks are points of the very curves that bound the patches.

A point is the complex number x + iy, with y downwards and the image between -1 and 1. A curve is (N, points).
Paired features are built on the image's right and mirrored.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ferlab.data.drawing.traits import Floats, Traits

Curve = NDArray[np.complex128]

_EYE_LINE = -0.12
_ALONG = np.linspace(-1, 1, 13)  # twelve steps, so that thirds, quarters and sixths of a curve are among its points
_ARCH = 1 - _ALONG**2
_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 21))
_HALF_TURN = np.linspace(0, np.pi, 33)


class Patch(NamedTuple):
    outline: Curve
    shade: Floats  # (N, 1); NaN for a face that lacks the patch
    paired: bool = False


def anatomy(face: Traits) -> tuple[list[Patch], Curve]:
    """The patches from back to front, and the 68 landmarks in iBUG's order."""
    head, jaw = _head(face)
    brows, brow = _brows(face)
    nose, nose_points = _nose(face)
    eyes, eye = _eyes(face)
    mouth, mouth_points = _mouth(face)
    left_brow, left_eye = mirrored(brow)[:, ::-1], mirrored(eye)[:, [3, 2, 1, 0, 5, 4]]
    landmarks = np.hstack([jaw, left_brow, brow, nose_points, left_eye, eye, mouth_points])
    return [*head, *nose, *mouth, *eyes, *brows, *_glasses(face)], landmarks


def mirrored(curve: Curve) -> Curve:
    return -curve.conj()


def _between(upper: Curve, lower: Curve) -> Curve:
    return np.hstack([upper, lower[:, ::-1]])


def _stroke(curve: Curve, half_width: Floats | float) -> Curve:
    tangent = np.gradient(curve, axis=1)
    offset = 1j * tangent / np.abs(tangent) * half_width
    return _between(curve - offset, curve + offset)


def _crease(face: Traits, curve: Curve, depth: Floats, *, paired: bool = True) -> Patch:
    shade = np.where(depth > 0.15, face.skin * (1 - 0.35 * depth.clip(0, 1)), np.nan)
    return Patch(_stroke(curve, 0.012 * _ARCH), shade, paired)


def _head(face: Traits) -> tuple[list[Patch], Curve]:
    across, down = -np.cos(_HALF_TURN), np.sin(_HALF_TURN)
    chin = face.chin + 0.07 * face.gape.clip(0)
    jaw = face.cheek * np.sign(across) * np.abs(across) ** face.taper + 1j * (_EYE_LINE + (chin - _EYE_LINE) * down)
    skull = face.cheek * across + 1j * (_EYE_LINE - 0.76 * down**0.85)
    head = _between(skull, jaw)
    ear = face.cheek + 0.08 * _CIRCLE.real + 0.16j * _CIRCLE.imag
    neck = 0.58 * face.cheek * _CIRCLE.real + 1j * (0.7 + 0.5 * _CIRCLE.imag)
    shoulders = 1.7 * face.cheek * _CIRCLE.real + 1j * (1.4 + 0.52 * _CIRCLE.imag)

    hair = 0.05 + 0.6 * face.hair**3
    crown = (face.cheek + face.hair_volume * down**0.3) * across + 1j * (skull.imag - face.hair_volume * down)
    mane = (face.cheek + face.hair_volume) * np.sign(across) * np.abs(across) ** 0.4 + 1j * face.hair_length * down**0.5
    sweep = 1 - 0.16 * np.abs(across - face.parting)
    hairline = 0.96 * skull.real + 1j * (_EYE_LINE + (face.hairline - 0.07 - _EYE_LINE) * down**0.5 * sweep)
    beard = 0.97 * jaw.real + 1j * (_EYE_LINE + (face.nose_length + 0.27) * down - 0.18 * down**16)
    long_hair = face.hair_length > 0.4
    return [
        Patch(_between(crown + face.hair_volume * across * (1 - down), mane), np.where(long_hair, hair, np.nan)),
        Patch(shoulders, face.shirt),
        Patch(neck, 0.7 * face.skin),
        Patch(ear, np.where(long_hair, np.nan, 0.82 * face.skin), paired=True),
        Patch(head, 0.88 * face.skin),
        Patch(0.9 * head.real + 0.95j * head.imag, face.skin),
        Patch(_between(beard, jaw), np.where((face.beard > 0.7) & ~long_hair, 0.8 * face.skin, np.nan)),
        Patch(_between(crown, hairline), hair),
    ], jaw[:, ::2]


def _brows(face: Traits) -> tuple[list[Patch], Curve]:
    outwards = (_ALONG + 1) / 2
    lift = 0.085 * face.inner_brow * (1 - outwards) + 0.07 * face.outer_brow * outwards
    arch = (face.brow_arch + 0.02 * face.outer_brow * face.inner_brow.clip(0)) * _ARCH
    height = _EYE_LINE - face.brow_height - lift - arch
    brow = face.eye_spacing + 0.02 + 0.175 * _ALONG - 0.045 * face.frown * (1 - outwards) + 1j * height
    furrow = 0.035 + 1j * (height[:, :1] + 0.07 * _ALONG - 0.02)
    forehead = 0.27 * _ALONG + 1j * (height.min(axis=1, keepdims=True) - 0.06 - 0.025 * _ARCH)
    return [
        _crease(face, furrow, face.frown),
        _crease(face, forehead, 0.6 * face.inner_brow, paired=False),
        Patch(_stroke(brow, face.brow_weight * (1 - 0.7 * outwards**2)), 0.05 + 0.2 * face.hair**3, paired=True),
    ], brow[:, ::3]


def _eyes(face: Traits) -> tuple[list[Patch], Curve]:
    rise = face.eye_height * (1 + 0.55 * face.stare - 0.1 * face.squint).clip(0.25)
    fall = face.eye_height * (0.75 + 0.2 * face.stare - 0.55 * face.squint).clip(0.05)
    slant = 0.012 * (face.inner_brow - face.outer_brow)

    def lid(along: Floats, reach: Floats) -> Curve:
        height = _EYE_LINE + slant * along + reach * (1 - along**2) ** 0.75
        return face.eye_spacing + face.eye_width * along + 1j * height

    def iris(gaze: Floats) -> Curve:
        along = gaze + 0.42 * _CIRCLE.real
        top, bottom = lid(along, -rise), lid(along, fall)
        return top.real + 1j * np.clip(_EYE_LINE + 0.45 * face.eye_width * _CIRCLE.imag, top.imag, bottom.imag)

    upper, lower = lid(_ALONG, -rise), lid(_ALONG, fall)
    return [
        _crease(face, lower + 0.02 + 0.06j, 0.25 + 0.6 * face.squint),
        Patch(_between(upper - 0.024j, lower + 0.008j), 0.2 * face.skin, paired=True),
        Patch(_between(upper, lower), 0.8 + 0.2 * face.skin, paired=True),
        Patch(iris(face.gaze), face.iris),
        Patch(mirrored(iris(-face.gaze)), face.iris),
    ], np.hstack([upper[:, ::4], lower[:, [8, 4]]])


def _nose(face: Traits) -> tuple[list[Patch], Curve]:
    base_line = _EYE_LINE + face.nose_length - 0.035 * face.sneer
    bridge = 1j * (_EYE_LINE + (base_line - 0.06 - _EYE_LINE) * (_ALONG + 1) / 2)
    base = face.nose_width * (1 + 0.2 * face.sneer) * _ALONG + 1j * (base_line + 0.04 * _ARCH)
    side = bridge + 0.05 + 0.04j + (face.nose_width - 0.05) * ((_ALONG + 1) / 2) ** 3
    wrinkle = 0.075 + 0.06 * _ALONG + 1j * (base_line - 0.18 + 0.035 * _ALONG)
    return [
        Patch(_stroke(side, 0.018 * _ARCH), 0.86 * face.skin, paired=True),
        Patch(_stroke(base, 0.008 + 0.01 * _ARCH), 0.55 * face.skin),
        _crease(face, wrinkle, face.sneer),
    ], np.hstack([bridge[:, ::4], base[:, ::3]])


def _mouth(face: Traits) -> tuple[list[Patch], Curve]:
    width = face.mouth_width * (1 + 0.3 * face.stretch)
    level = _EYE_LINE + face.nose_length + 0.27
    seam = width * _ALONG + 1j * (level - 0.095 * face.smile * (_ALONG**2 - 0.35))
    gape, sneer, swell = face.gape.clip(0), face.sneer.clip(0), _ARCH**0.6
    top = seam - 1j * (0.04 * gape + 0.075 * sneer) * swell
    bottom = seam + 0.14j * gape * swell
    lip = face.lips * (1 - 0.55 * face.press).clip(0.3) * swell
    cupids_bow = 1 - 0.3 * np.exp(-((_ALONG / 0.15) ** 2))
    upper, lower = top - 0.8j * lip * cupids_bow, bottom + 1j * lip
    top, bottom = (0.88 * curve.real + 1j * curve.imag for curve in (top, bottom))
    teeth = top + 1j * np.minimum(0.055, (bottom - top).imag - 0.015)

    start = face.nose_width + 0.05 + 1j * (level - 0.3)
    fold = start + (seam[:, -1:] + 0.08 - start) * (_ALONG + 1) / 2 + 0.03 * _ARCH
    return [
        _crease(face, fold, 0.7 * face.smile.clip(0) + sneer),
        Patch(_between(upper, lower), 0.6 * face.skin),
        Patch(_between(top - 0.006j, bottom + 0.008j), 0.15 * face.skin),
        Patch(_between(top[:, 2:-2] + 0.008j, teeth[:, 2:-2]), np.where(gape + sneer > 0.2, 0.93, np.nan)),
    ], np.hstack([upper[:, ::2], lower[:, 10:0:-2], top[:, ::3], bottom[:, 9:0:-3]])


def _glasses(face: Traits) -> list[Patch]:
    shade = np.where(face.glasses > 0.8, 0.3 * face.skin, np.nan)
    rounded = _CIRCLE / (_CIRCLE.real**4 + _CIRCLE.imag**4) ** 0.15
    rim = face.eye_spacing + 0.2 * rounded.real + 1j * (_EYE_LINE + 0.02 + 0.15 * rounded.imag)
    bridge = (face.eye_spacing - 0.2) * _ALONG + 1j * (_EYE_LINE - 0.02 * _ARCH)
    arm = np.hstack([rim[:, :1], face.cheek + 1j * (_EYE_LINE - 0.02)])
    return [Patch(_stroke(curve, 0.006), shade, paired=curve is not bridge) for curve in (rim, arm, bridge)]

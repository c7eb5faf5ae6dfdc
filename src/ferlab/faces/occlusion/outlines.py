"""The parts that an occluder is drawn from. Points are complex, in units of the distance between the eyes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Curve = NDArray[np.complex128]


class Patch(NamedTuple):
    outline: Curve
    tone: float = 1  # multiplies the occluder's colour; at most 4


Figure = list[Patch]  # painted in order


def rounded(*corners: complex, cuts: int = 2) -> Curve:
    """A polygon with its corners cut off (Chaikin's method). A corner that is given twice stays sharper."""
    outline = np.array(corners, complex)
    for _ in range(cuts):
        step = (np.roll(outline, -1) - outline) / 4
        outline = np.column_stack([outline + step, outline + 3 * step]).ravel()
    return outline


def symmetric(*right_half: complex, cuts: int = 2) -> Curve:
    return rounded(*right_half, *mirrored(np.array(right_half[::-1])), cuts=cuts)


def mirrored(curve: Curve) -> Curve:
    return -curve.conj()


def paired(*patches: Patch) -> Figure:
    return [*patches, *(Patch(mirrored(outline), tone) for outline, tone in patches)]


def oval(centre: complex, width: float, height: float, squareness: float = 0) -> Curve:
    """An ellipse at a squareness of 0, and nearly a rectangle at 0.8."""
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    x, y = (np.sign(wave) * abs(wave) ** (1 - squareness) for wave in (np.cos(angles), np.sin(angles)))
    return centre + (width * x + 1j * height * y) / 2


def bar(start: complex, end: complex, width: float) -> Curve:
    """A stroke with round ends."""
    cap = np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 5)) * (end - start) / abs(end - start) * width / 2
    return np.concatenate([end + cap, start - cap])


def crease(start: complex, end: complex, sag: float, width: float) -> Curve:
    """A curved stroke that thins towards both ends."""
    along = np.linspace(0, 1, 7)
    line, bulge = start + along * (end - start), 4j * along * (1 - along) * (end - start) / abs(end - start)
    return np.concatenate([line + sag * bulge, (line + (sag + width) * bulge)[::-1]])


def edged(outline: Curve, tone: float, rim: float, growth: float) -> Figure:
    """A patch, on a larger copy in the tone `rim`."""
    centre = outline.mean()
    return [Patch(centre + growth * (outline - centre), rim), Patch(outline, tone)]

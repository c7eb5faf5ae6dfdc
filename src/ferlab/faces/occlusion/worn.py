"""Masks, glasses and scarves, as they sit on a frontal face with its eyes at -0.5 and 0.5, and its chin at 1.8j."""

import numpy as np

from ferlab.faces.occlusion.outlines import Curve, Figure, Patch, bar, crease, edged, oval, paired, rounded, symmetric

# Landmarks on that face: the jaw, the tip of the nose and the eyes' outer corners.
ANCHORS = {
    0: -1.1 + 0.03j, 3: -1 + 0.9j, 6: -0.5 + 1.58j, 8: 1.79j, 10: 0.5 + 1.58j, 13: 1 + 0.9j, 16: 1.1 + 0.03j,
    30: 0.54j, 36: -0.69 + 0j, 45: 0.69 + 0j,
}  # fmt: skip


def _straps(upper: complex, lower: complex, tone: float) -> Figure:
    return paired(Patch(bar(upper, 1.13 + 0.1j, 0.035), tone), Patch(bar(lower, 1.07 + 0.8j, 0.035), tone))


def surgical_mask() -> Figure:
    cloth = symmetric(0.15 + 0.24j, 0.5 + 0.38j, 0.9 + 0.4j, 0.95 + 0.5j, 0.9 + 1.4j, 0.45 + 1.88j)
    pleats = [Patch(crease(-0.8 + y * 1j, 0.8 + y * 1j, (y - 0.7) / 3, 0.05), 0.8) for y in (0.65, 0.9, 1.15)]
    return [*_straps(0.85 + 0.45j, 0.8 + 1.3j, 1.15), *edged(cloth, 1, 1.12, 1.05), *pleats]


def cloth_mask() -> Figure:
    cloth = symmetric(0.12 + 0.2j, 0.5 + 0.4j, 1.12 + 0.42j, 1.06 + 1.05j, 0.7 + 1.6j, 0.25 + 1.9j)
    return [*_straps(1 + 0.5j, 1 + 1j, 0.9), *edged(cloth, 1, 0.8, 1.04), Patch(oval(0.65j, 0.4, 0.5), 1.06)]


def folded_respirator() -> Figure:
    half = rounded(0.18j, 0.14 + 0.22j, 0.55 + 0.45j, 1.02 + 0.58j, 0.92 + 1.2j, 0.25 + 1.9j, 1.95j, 1.95j, 0.18j)
    cloth = symmetric(0.12 + 0.2j, 0.55 + 0.45j, 1.02 + 0.58j, 0.92 + 1.2j, 0.2 + 1.95j)
    seam, clip = Patch(bar(0.28j, 1.88j, 0.04), 0.7), paired(Patch(bar(0.33j, 0.28 + 0.43j, 0.06), 0.6))
    return [*_straps(0.9 + 0.62j, 0.85 + 1.15j, 1), Patch(cloth), Patch(half, 0.86), seam, *clip]


def cup_respirator() -> Figure:
    cup = symmetric(0.22 + 0.16j, 0.72 + 0.65j, 0.95 + 1.25j, 0.45 + 1.9j)
    valve = edged(oval(1.12j, 0.36, 0.36, 0.3), 0.85, 0.55, 1.25)
    return [*_straps(0.65 + 0.72j, 0.7 + 1.4j, 0.7), *edged(cup, 1, 0.82, 1.09), *valve]


def _spectacles(lens: Curve, rim: float, growth: float, bridge: float) -> Figure:
    frame = [Patch(bar(-0.2 + bridge * 1j, 0.2 + bridge * 1j, 0.06), rim)]
    frame += paired(Patch(bar(0.8 + bridge * 1j, 1.12 + bridge * 0.5j, 0.06), rim), *edged(lens, 1, rim, growth))
    return frame + [Patch(bar(x + 0.1 - 0.12j, x + 0.22 - 0.04j, 0.05), 2.4) for x in (-0.52, 0.52)]


def round_glasses() -> Figure:
    return _spectacles(oval(0.51 + 0.04j, 0.68, 0.64), 2.5, 1.12, -0.04)


def square_glasses() -> Figure:
    return _spectacles(oval(0.53 + 0.03j, 0.72, 0.5, 0.55), 0.5, 1.2, -0.1)


def aviator_glasses() -> Figure:
    lens = rounded(0.08 - 0.24j, 0.95 - 0.27j, 1.03 + 0.3j, 0.7 + 0.52j, 0.2 + 0.25j)
    return [Patch(bar(-0.4 - 0.25j, 0.4 - 0.25j, 0.035), 3.5), *_spectacles(lens, 3.5, 1.07, -0.08)]


def wraparound_glasses() -> Figure:
    visor = symmetric(0.5 - 0.26j, 1.12 - 0.22j, 1.1 + 0.1j, 0.75 + 0.36j, 0.25 + 0.32j, 0.08 + 0.02j)
    return [*edged(visor, 1, 0.5, 1.05), Patch(crease(-0.9 - 0.08j, 0.9 - 0.08j, -0.08, 0.06), 2.2)]


def _folds(*ends: tuple[complex, complex]) -> Figure:
    sides = (0.16, 0.07, 0.68), (0.23, 0.08, 1.15)  # a shadow, and the lit ridge under it
    return [Patch(crease(*end, sag, width), tone) for end in ends for sag, width, tone in sides]


def muffler() -> Figure:
    wool = symmetric(0.4 + 0.82j, 1.15 + 0.6j, 1.32 + 1j, 1.25 + 1.4j, 1.35 + 2j, 1.2 + 3j)
    return [Patch(wool), *_folds(*((-1.2 + y * 1j, 1.2 + y * 1j) for y in (0.95, 1.35, 1.75)))]


def neck_gaiter() -> Figure:
    tube = symmetric(0.15 + 0.42j, 0.6 + 0.55j, 1.15 + 0.45j, 1.12 + 1.1j, 0.85 + 1.8j, 1 + 3j)
    return [Patch(tube), *_folds((-0.9 + 1j, 0.3 + 1.1j), (-0.3 + 1.4j, 0.85 + 1.3j))]


def bandana() -> Figure:
    triangle = symmetric(0.15 + 0.35j, 1.18 + 0.52j, 1.2 + 0.6j, 1 + 1.35j, 0.05 + 2.6j)
    return [Patch(triangle), *_folds((-1.1 + 0.7j, -0.1 + 1.6j), (0.1 + 1.6j, 1.1 + 0.7j))]


def draped_shawl() -> Figure:
    """Over the head, and thrown across the mouth."""
    side = rounded(-1.2j, 1.2 - 1.1j, 1.55 + 0.3j, 1.4 + 3j, 0.7 + 2j, 1.02 + 0.6j, 0.95 - 0.45j, -0.6 - 0.9j)
    throw = rounded(-1.35 + 0.25j, -0.4 + 0.62j, 0.5 + 0.76j, 1.35 + 0.9j, 1.4 + 3j, -1.5 + 3j, -1.45 + 0.8j)
    starts = np.array([0.7j, 1.1j, 1.5j]) - 1.3
    return [*paired(Patch(side, 0.85)), Patch(throw), *_folds(*((start, start + 2.4 + 0.65j) for start in starts))]

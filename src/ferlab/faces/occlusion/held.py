"""Hands and objects, upright and centred on the spot that they are held over."""

import numpy as np

from ferlab.faces.occlusion.outlines import Figure, Patch, bar, crease, edged, oval, rounded, symmetric

_KNUCKLES = np.array([-0.36 + 0.1j, -0.12 + 0.02j, 0.12 + 0.06j, 0.35 + 0.18j])  # from the index to the little finger
_LENGTHS = np.array([0.85, 0.97, 0.88, 0.66])


def _finger(root: complex, tip: complex) -> Figure:
    nail = Patch(bar(tip, tip + 0.06 * (root - tip) / abs(root - tip), 0.12), 1.12)
    return [Patch(bar(root, tip, 0.28), 0.62), Patch(bar(root, tip, 0.2)), nail]


def _hand(*, spread: float, reach: list[float], thumb: complex) -> Figure:
    """Seen from the back. `spread` is the angle between fingers, and `reach` how far each is stretched."""
    tips = _KNUCKLES - 1j * np.exp(1j * spread * np.linspace(-1.5, 1.5, 4)) * _LENGTHS * reach
    back = rounded(-0.55 - 0.02j, -0.12j, 0.52 + 0.08j, 0.56 + 0.8j, 0.34 + 1.3j, 0.45 + 3.5j, -0.5 + 3.5j,
                   -0.36 + 1.3j, -0.62 + 0.8j)  # fmt: skip
    fingers = [patch for root, tip in zip(_KNUCKLES, tips, strict=True) for patch in _finger(root, tip)]
    shadow = Patch(back + 0.07 * back.real, 0.68)
    return [shadow, *_finger(-0.35 + 0.85j, thumb), *fingers, Patch(back), Patch(oval(0.45j, 0.6, 0.6), 1.04)]


def flat_hand() -> Figure:
    return _hand(spread=0, reach=[1, 1, 1, 1], thumb=-0.68 + 0.1j)


def spread_hand() -> Figure:
    return _hand(spread=0.24, reach=[1, 1, 1, 1], thumb=-1.05 + 0.35j)


def fist() -> Figure:
    return [Patch(outline - 0.25j, tone) for outline, tone in _hand(spread=0, reach=[0.3] * 4, thumb=-0.6 + 0.3j)]


def two_fingers() -> Figure:
    hand = _hand(spread=0.3, reach=[1.1, 1.05, 0.22, 0.22], thumb=-0.58 + 0.35j)
    return [Patch(outline - 0.15j, tone) for outline, tone in hand]


def book() -> Figure:
    cover, pages = oval(0, 1.15, 1.45, 0.85), oval(0.06 + 0.05j, 1.15, 1.45, 0.85)
    spine, title = bar(-0.47 - 0.62j, -0.47 + 0.62j, 0.1), oval(0.05 - 0.3j, 0.65, 0.25, 0.8)
    return [Patch(pages, 1.6), Patch(cover), Patch(spine, 0.6), Patch(title, 1.4)]


def fruit() -> Figure:
    skin = symmetric(0.05 - 0.5j, 0.45 - 0.72j, 0.82 - 0.1j, 0.4 + 0.72j)
    stalk, gleam = bar(-0.45j, 0.1 - 0.8j, 0.06), oval(-0.25 - 0.22j, 0.22, 0.3)
    return [*edged(skin, 1, 0.8, 1.08), Patch(stalk, 0.35), Patch(gleam, 1.3)]


def toy() -> Figure:
    ears = [Patch(oval(x - 0.52j, 0.45, 0.45), 0.8) for x in (-0.48, 0.48)]
    return [*ears, *edged(oval(0, 1.25, 1.15), 1, 0.8, 1.05), Patch(oval(0.2j, 0.5, 0.4), 1.35)]


def mug() -> Figure:
    body = symmetric(0.52 - 0.6j, 0.55 - 0.55j, 0.48 + 0.6j, 0.4 + 0.7j)
    handle, rim = crease(0.45 + 0.45j, 0.48 - 0.4j, 0.26, 0.16), edged(oval(-0.57j, 0.95, 0.2), 0.35, 1.3, 1.15)
    return [Patch(handle, 0.85), Patch(body), Patch(bar(-0.3 - 0.3j, -0.27 + 0.5j, 0.1), 1.2), *rim]


def bottle() -> Figure:
    glass = symmetric(0.16 - 1j, 0.16 - 0.6j, 0.42 - 0.35j, 0.42 - 0.1j, 0.42 + 1j, 0.4 + 1.1j)
    return [Patch(glass), Patch(oval(0.3j, 0.84, 0.6, 0.85), 1.45), Patch(oval(-0.95j, 0.38, 0.2, 0.8), 0.5)]


def leaf() -> Figure:
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    blade = -1j * np.exp(1j * angles) * (0.9 - 0.38 * abs(np.sin(2.5 * angles)))
    veins = [Patch(bar(0.15j, 0.8 * tip, 0.03), 0.65) for tip in blade[::12]]
    return [Patch(bar(0, 1.1j, 0.06), 0.6), Patch(blade), *veins]

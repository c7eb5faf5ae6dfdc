"""The sections on where a recognizer looks: gates and Grad-CAM drawn on faces, and what occlusion does to gates."""

from collections.abc import Sequence

import cv2
import numpy as np

from ferlab.evaluation.explanations import Look
from ferlab.faces.images import Pixels, resize, to_grey
from ferlab.reports.blocks import Block, Cell, Legend, Row, Section, Table
from ferlab.reports.evaluation.cells import INTERVAL, Metrics, difference_cells, groups
from ferlab.reports.pictures import LARGE_SIDE, Gallery, Picture

_RAMP = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[:, None], cv2.COLORMAP_PLASMA)[:, 0, ::-1]  # (256, RGB)
_RADII = 0.018, 0.042  # of the lowest and the highest gate, as shares of the face's side
_HEAT_OPACITY = 0.5
_SUBPIXEL_BITS = 4


def gates_section(metrics: Metrics) -> Section:
    rows: list[list[str | Cell]] = [
        [
            name.removeprefix("gates/").replace("/", ": ").replace("_", " "),
            f"{metrics[f'{name}/count']:,}",
            *(
                f"{metrics[f'{name}/{part}_before']:.3f} → {metrics[f'{name}/{part}']:.3f}"
                for part in ("covered", "visible")
            ),
            *difference_cells(metrics, f"{name}/effect", 1, "+.3f"),
        ]
        for name in groups(metrics, "gates/", "effect")
    ]
    note = (
        "Mean gates of the same regions of the same faces, without → with the occluder. The effect is the change over "
        "covered regions less that over visible ones: below zero, gates fall where the face is covered."
    )
    table = Table(["Occluder", "Faces", "Covered", "Visible", "Effect", INTERVAL], rows)
    return Section("Gates under occlusion", [table] if rows else [], note)


def looks_sections(looks: Sequence[Look]) -> list[Section]:
    members = dict.fromkeys(look.member for look in looks)
    return [_member_section([look for look in looks if look.member == member]) for member in members]


def _member_section(looks: Sequence[Look]) -> Section:
    whose = f" of {looks[0].member.replace('_', ' ')}" * bool(looks[0].member)
    if gates := [look.gates for look in looks if look.gates is not None]:
        low, high = float(np.min(gates)), float(np.max(gates))
        title, note = "Gates", "A dot for each region, larger and brighter for a higher gate."
        drawn = [with_gates(look, low, high) for look in looks]
    else:
        low, high = 0, 1
        title, note = "Grad-CAM", "What speaks for the predicted class, scaled to each picture's strongest spot."
        drawn = [with_heat(look) for look in looks]
    pictures: dict[str, list[Picture]] = {}
    for look, face in zip(looks, drawn, strict=True):
        caption = f"{look.condition}\n{look.prediction} {look.confidence:.0%}"
        pictures.setdefault(f"{look.id}: {look.label}", []).append(Picture.of(face, look.id, caption, large=True))
    steps = np.linspace(0, 1, 5)
    legend = Legend({f"{low + step * (high - low):.2f}": "#{:02x}{:02x}{:02x}".format(*_shade(step)) for step in steps})
    galleries: list[Block] = [Gallery(name, row, large=True) for name, row in pictures.items()]
    return Section(title + whose, [legend, Row(galleries)], f"{note} The faces are picked at random, by class.")


def with_gates(look: Look, low: float, high: float) -> Pixels:
    assert look.gates is not None
    assert look.centres is not None
    face, unit = _backdrop(look.face), LARGE_SIDE << _SUBPIXEL_BITS
    for gate, centre in zip(look.gates, look.centres, strict=True):
        level = (gate - low) / ((high - low) or 1)
        spot = ((centre - 0.5 / LARGE_SIDE) * unit).round().astype(int).tolist()
        radius = round(float(np.interp(level, (0, 1), _RADII)) * unit)
        for shade, rim in (([255] * 3, 1 << _SUBPIXEL_BITS), (_shade(level), 0)):
            cv2.circle(face, spot, radius + rim, shade, cv2.FILLED, cv2.LINE_AA, _SUBPIXEL_BITS)
    return face


def with_heat(look: Look) -> Pixels:
    assert look.heat is not None
    face, (start, end) = _backdrop(look.face), (round(edge * LARGE_SIDE) for edge in look.window)
    heat = cv2.resize(look.heat, (end - start,) * 2, interpolation=cv2.INTER_CUBIC).clip(0, 1)
    window = face[start:end, start:end]
    window[:] = (1 - _HEAT_OPACITY) * window + _HEAT_OPACITY * _RAMP[(255 * heat).round().astype(int)]
    return face


def _backdrop(face: Pixels) -> Pixels:
    """Grey, so that all colour is the overlay's."""
    return resize(to_grey(face), LARGE_SIDE, LARGE_SIDE).repeat(3, axis=2)


def _shade(level: float) -> list[int]:
    return _RAMP[round(255 * level)].tolist()

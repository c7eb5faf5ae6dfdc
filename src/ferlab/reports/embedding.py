"""The section that draws embedding.npz: samples and class centres, in one, two, three or more dimensions."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ferlab.data.manifest import Indices
from ferlab.reports.blocks import Legend, Row, Section
from ferlab.reports.charts import Chart, Dots, Line, Points, colour

Vectors = NDArray[np.floating[Any]]  # (n, d)

_WIDE = (1000, 520)
_AZIMUTHS = (25, 145, 265)  # degrees
_ELEVATION = np.radians(22)
_BOX_COLOUR = "#d5d9e0"


@dataclass(frozen=True)
class _Cloud:
    """Samples and centres in one array, so that they cannot be projected differently."""

    vectors: Vectors
    classes: Indices
    is_center: NDArray[np.bool_]

    def dots(self, points: Points, order: Indices | None = None, radius: float = 2.8) -> list[Dots]:
        rows = np.arange(len(points)) if order is None else order
        samples, centers = rows[~self.is_center[rows]], rows[self.is_center[rows]]
        colours = np.array([colour(position) for position in self.classes])
        numbers = [str(position + 1) for position in self.classes[centers]]
        return [
            Dots(points[samples], colours[samples].tolist(), radius),
            Dots(points[centers], colours[centers].tolist(), radius + 7, outlined=True, texts=numbers),
        ]


def embedding_section(path: Path, classes: Sequence[str], samples: str) -> Section:
    if not path.exists():
        return Section("Embedding", [])
    with np.load(path) as file:
        vectors = np.vstack([file["points"], file["centers"]])
        labels, learned = file["labels"], bool(file["learned"])
    rows = np.flatnonzero(np.isfinite(vectors).all(axis=1))
    cloud = _Cloud(vectors[rows], np.concatenate([labels, np.arange(len(classes))])[rows], rows >= len(labels))
    if cloud.is_center.all():
        return Section("Embedding", [])
    views = {1: _strip, 2: _plane, 3: _space}.get(vectors.shape[1], _projection)(cloud)
    legend = Legend({name: colour(position) for position, name in enumerate(classes)}, numbered=True)
    centers = "the centres that the loss learned" if learned else "the class means"
    note = f"{samples} ({(~cloud.is_center).sum():,} drawn), coloured by label. The numbered discs are {centers}."
    return Section("Embedding", [Row(views), legend], note)


def principal_plane(samples: Vectors) -> tuple[Vectors, float]:
    """The first two principal axes as (d, 2), and the share of the variance along them."""
    centred = samples - samples.mean(axis=0)
    # Subspace iteration: a full SVD of 2,000 wide embeddings would take longer than the rest of the report.
    basis = np.random.default_rng(0).standard_normal((centred.shape[1], 16), dtype=np.float32)
    for _ in range(8):
        basis = np.linalg.qr(centred.T @ (centred @ basis)).Q
    scores = centred @ basis
    variances, turns = np.linalg.eigh(scores.T @ scores)
    total = np.square(centred).sum()
    return basis @ turns[:, [-1, -2]], float(variances[-2:].sum() / total) if total else 1.0


def _strip(cloud: _Cloud) -> list[Chart]:
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(cloud.classes)) * ~cloud.is_center
    dots = cloud.dots(np.column_stack([cloud.vectors[:, 0], jitter - cloud.classes]))
    return [
        Chart(title="The embedding's one dimension, with a row for each class", dots=dots, y_format=None, size=_WIDE)
    ]


def _plane(cloud: _Cloud) -> list[Chart]:
    return [
        Chart(title="The embedding's two dimensions", dots=cloud.dots(cloud.vectors), equal_scales=True, size=_WIDE)
    ]


def _projection(cloud: _Cloud) -> list[Chart]:
    samples = cloud.vectors[~cloud.is_center]
    axes, share = principal_plane(samples)
    title = f"{len(axes):,} dimensions projected by PCA onto two, which hold {share:.0%} of the variance"
    dots = cloud.dots((cloud.vectors - samples.mean(axis=0)) @ axes)
    return [Chart(title=title, dots=dots, equal_scales=True, size=_WIDE)]


def _space(cloud: _Cloud) -> list[Chart]:
    corners = np.array(list(itertools.product(*zip(cloud.vectors.min(axis=0), cloud.vectors.max(axis=0), strict=True))))
    edges = [corners[[a, b]] for a, b in itertools.combinations(range(8), 2) if (a ^ b).bit_count() == 1]
    views = []
    for azimuth in _AZIMUTHS:
        cos, sin = np.cos(np.radians(azimuth)), np.sin(np.radians(azimuth))
        right = np.array([-sin, cos, 0])
        towards = np.array([cos * np.cos(_ELEVATION), sin * np.cos(_ELEVATION), np.sin(_ELEVATION)])
        screen = np.column_stack([right, np.cross(towards, right)])
        views.append(
            Chart(
                title=f"Three dimensions, seen from {azimuth}°",
                lines=[Line(edge @ screen, _BOX_COLOUR) for edge in edges],
                dots=cloud.dots(cloud.vectors @ screen, np.argsort(cloud.vectors @ towards), radius=1.7),
                x_format=None,
                y_format=None,
                equal_scales=True,
                size=(350, 350),
            )
        )
    return views

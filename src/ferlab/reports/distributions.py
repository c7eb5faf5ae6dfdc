"""The sections on label distributions: true against predicted, and the correlations within EDL-LRL's groups."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ferlab.reports.blocks import Bars, Block, Correlations, Legend, Row, Section
from ferlab.reports.charts import colour


def distributions_section(path: Path, classes: Sequence[str], samples: str) -> Section:
    if not path.exists():
        return Section("Distributions", [])
    with np.load(path) as file:
        rows = zip(file["ids"], file["kl"], file["true"], file["predicted"], strict=True)
        charts: list[Block] = [
            Bars(f"{id}, KL {kl:.3f}", classes, {colour(0): true.tolist(), colour(1): predicted.tolist()})
            for id, kl, true, predicted in rows
        ]
    note = f"{samples}, evenly spaced by KL from the best predicted to the worst."
    return Section("Distributions", [Legend({"true": colour(0), "predicted": colour(1)}), *_rows(charts, 4)], note)


def groups_section(path: Path, classes: Sequence[str], *, folds: bool) -> Section:
    if not path.exists():
        return Section("Label groups", [])
    with np.load(path) as file:
        groups = enumerate(zip(file["sizes"], file["means"], file["correlations"], strict=True), 1)
        maps: list[Block] = [
            Correlations(f"Group {number}: {size:,} rows, led by {classes[mean.argmax()]}", classes, matrix.tolist())
            for number, (size, mean, matrix) in groups
        ]
    note = f"Correlations between the labels in each k-means group of the {'first fold’s ' * folds}training rows."
    return Section("Label groups", _rows(maps, 3), note)


def _rows(blocks: Sequence[Block], length: int) -> list[Block]:
    return [Row(blocks[start : start + length]) for start in range(0, len(blocks), length)]

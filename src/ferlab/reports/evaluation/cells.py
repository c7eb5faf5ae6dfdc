"""Figures with their intervals, as text."""

from collections.abc import Mapping
from typing import Any

from ferlab.reports.blocks import ABSENT, Cell

Metrics = Mapping[str, Any]
INTERVAL = "95% interval"


def groups(metrics: Metrics, prefix: str, having: str) -> list[str]:
    """The names, such as "occlusion/mask", that start with the prefix and have that figure."""
    return [key.removesuffix(f"/{having}") for key in metrics if key.startswith(prefix) and key.endswith(f"/{having}")]


def accuracy_cells(metrics: Metrics, group: str) -> list[Cell]:
    value, low, high = (metrics[f"{group}/accuracy{end}"] for end in ("", "_low", "_high"))
    return [Cell(f"{value:.2%}", bar=value), Cell(f"{100 * low:.1f} to {100 * high:.1f}")]


def difference_cells(metrics: Metrics, key: str, scale: float = 100, form: str = "+.1f") -> list[Cell]:
    if key not in metrics:
        return [Cell(ABSENT)] * 2
    value, low, high = (scale * metrics[key + end] for end in ("", "_low", "_high"))
    return [Cell(format(value, form)), Cell(f"{low:{form}} to {high:{form}}")]

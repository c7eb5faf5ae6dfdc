"""The small files from which the report draws its pictures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import rel_entr

from ferlab.data.manifest import Indices
from ferlab.evaluation.metrics import Probabilities
from ferlab.evaluation.scoring import apply
from ferlab.files import replacing
from ferlab.recognizers import Network
from ferlab.runs.stage import Fitted, Stage

EMBEDDING, DISTRIBUTIONS, GROUPS = EXHIBITS = "embedding.npz", "distributions.npz", "groups.npz"
EMBEDDED_FACES = 2000
SHOWN_DISTRIBUTIONS = 8


def write_exhibits(stage: Stage, fitted: Fitted, rows: Indices, probabilities: Probabilities) -> None:
    manifest, recognizer = stage.dataset.manifest, fitted.checkpoint.recognizer
    if isinstance(recognizer, Network):
        _save(stage.folder / EMBEDDING, _embedding(stage, recognizer, rows, fitted.centers))
    if manifest.distributions is not None:
        true = manifest.distributions[rows]
        divergences = rel_entr(true, probabilities).sum(1)
        shown = divergences.argsort()[np.unique(np.linspace(0, len(rows) - 1, SHOWN_DISTRIBUTIONS).astype(int))]
        columns = {"ids": manifest.ids[rows].astype(str), "kl": divergences, "true": true, "predicted": probabilities}
        _save(stage.folder / DISTRIBUTIONS, {name: column[shown] for name, column in columns.items()})
    if fitted.label_groups:
        _save(stage.folder / GROUPS, _groups(fitted.label_groups))


def _embedding(stage: Stage, network: Network, rows: Indices, centers: NDArray[np.float32] | None) -> dict[str, Any]:
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:EMBEDDED_FACES])
    points = apply(network.embeddings, stage.inputs(network), rows, stage.device)
    labels = stage.dataset.manifest.labels[rows]
    means = pd.DataFrame(points).groupby(labels).mean().reindex(range(len(network.classes))).to_numpy()
    return {
        "points": points.astype(np.float32),
        "labels": labels,
        "centers": means if centers is None else centers,
        "learned": centers is not None,
    }


def _groups(groups: Sequence[Probabilities]) -> dict[str, Any]:
    return {
        "sizes": [len(group) for group in groups],
        "means": [group.mean(0) for group in groups],
        "correlations": [pd.DataFrame(group).corr().to_numpy() for group in groups],  # NaN for a constant label
    }


def _save(path: Path, arrays: dict[str, Any]) -> None:
    with replacing(path) as file:
        np.savez(file, **arrays)

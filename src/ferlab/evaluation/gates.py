"""Whether attention gates fall over covered regions.

Regions differ in their usual gate, faces differ too, and an occluder may move all gates at once. So each gate is set
against that of the same region of the same face without the occluder, and the change over a face's covered regions
against the change over its visible ones: a difference in differences, with people or else faces as its units.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from ferlab.data.manifest import Indices
from ferlab.evaluation.bench import Bench
from ferlab.evaluation.conditions import CLEAN, Condition
from ferlab.evaluation.intervals import cluster_column, mean_estimate
from ferlab.evaluation.scoring import batches
from ferlab.recognizers import Network

REGION_SIDE = 6 / 28  # as a share of the face's: the paper's patch of its feature map
COVERED, VISIBLE = 0.5, 0.05  # shares of a region under the occluder. One in between counts as neither
MEASURED_FACES = 1000


@torch.inference_mode()
def gates_of(network: Network, bench: Bench, rows: Indices, condition: Condition) -> tuple[NDArray[Any], NDArray[Any]]:
    """Values (rows, regions) and centres (rows, regions, 2)."""
    values, centres = network.gates(*bench.inputs(network, rows, condition))
    return values.cpu().double().numpy(), centres.cpu().double().numpy()


def covered_shares(covered: NDArray[np.bool_], centres: NDArray[Any]) -> NDArray[np.float64]:
    """(rows, regions): how much of each region's square lies under the occluder, of what lies on the face."""
    pixels = (np.arange(covered.shape[1]) + 0.5) / covered.shape[1]
    reach = max(REGION_SIDE / 2, 1 / covered.shape[1])
    across, down = (abs(pixels - centres[..., axis, None].clip(0, 1)) <= reach for axis in (0, 1))
    return ((down @ covered.astype(np.float32)) * across).sum(2) / (down.sum(2) * across.sum(2))


def gate_records(network: Network, bench: Bench, rows: Indices) -> list[pd.DataFrame]:
    records = []
    for batch in batches(rows):
        clean, centres = gates_of(network, bench, batch, CLEAN)
        for condition in filter(lambda each: each.occlusion, bench.conditions):
            shares = covered_shares(bench.shown(network, batch, condition).covered, centres)
            record = face_means(clean, gates_of(network, bench, batch, condition)[0], shares)
            who = {"id": batch, "subject": bench.dataset.manifest.subjects[batch]}
            records.append(record.assign(kind=condition.occlusion, **who).dropna())
    return records


def face_means(clean: NDArray[Any], occluded: NDArray[Any], shares: NDArray[Any]) -> pd.DataFrame:
    """Each face's mean gates over its covered and its visible regions; NaN where it has none."""
    regions = {"covered": shares >= COVERED, "visible": shares <= VISIBLE}
    states = {"": occluded, "_before": clean}
    with np.errstate(invalid="ignore"):
        return pd.DataFrame(
            {
                name + state: (gates * chosen).sum(1) / chosen.sum(1)
                for name, chosen in regions.items()
                for state, gates in states.items()
            }
        )


def gate_figures(records: Sequence[pd.DataFrame]) -> dict[str, float]:
    """By kind of occluder, and for all. A negative `effect` means that gates fall more where they are covered."""
    table, figures = pd.concat(records), dict[str, float]()
    kinds = dict(list(table.groupby("kind", sort=False)))
    for kind, faces in (kinds | ({"all": table} if len(kinds) > 1 else {})).items():
        fall = faces["covered"] - faces["covered_before"]
        if effect := mean_estimate(fall - (faces["visible"] - faces["visible_before"]), faces[cluster_column(faces)]):
            scores = faces.filter(regex="^(covered|visible)").mean().to_dict() | effect.named("effect")
            figures |= {f"{kind}/{key}": value for key, value in (scores | {"count": faces["id"].nunique()}).items()}
    return figures

"""Where a recognizer looks: its gates if it has any, and else Grad-CAM. An ensemble's members are taken one by one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ferlab.data.manifest import Indices
from ferlab.evaluation.bench import Bench
from ferlab.evaluation.conditions import Condition
from ferlab.evaluation.gates import MEASURED_FACES, gate_figures, gate_records, gates_of
from ferlab.evaluation.grad_cam import grad_cam
from ferlab.evaluation.trials import Trials
from ferlab.recognizers import Fused, Network, Recognizer

SHOWN_FACES = 6  # shared out among the members


@dataclass(frozen=True, kw_only=True)
class Look:
    """One face under one condition. It has `gates` and `centres`, or `heat`."""

    member: str
    id: str
    label: str
    condition: str
    face: NDArray[np.uint8]
    prediction: str
    confidence: float
    gates: NDArray[Any] | None = None
    centres: NDArray[Any] | None = None
    heat: NDArray[Any] | None = None
    window: tuple[float, float] = (0, 1)  # where the heat starts and ends, as shares of the face's side


def example_rows(trials: Trials, count: int) -> Indices:
    """At random from the first checkpoint's rows, one of each class before a second of any."""
    rows = np.random.default_rng(0).permutation(trials.each[0].rows)
    firsts = np.unique(trials.manifest.labels[rows], return_index=True)[1]
    return np.concatenate([rows[firsts], np.delete(rows, firsts)])[:count]


def looks(trials: Trials) -> list[Look]:
    members = list(_members(trials.each[0].recognizer))
    rows = example_rows(trials, max(SHOWN_FACES // max(len(members), 1), 2))
    conditions = [condition for condition in trials.bench.conditions if not condition.corruption]
    return [look for member in members for each in conditions for look in _looks(*member, trials.bench, rows, each)]


def measure_gates(trials: Trials) -> dict[str, float]:
    if not trials.bench.occluded_by:
        return {}
    records: dict[str, list[Any]] = {}
    for trial in trials.each:
        rows = np.sort(np.random.default_rng(0).permutation(trial.rows)[: MEASURED_FACES // len(trials.each)])
        for name, _, network in _members(trial.recognizer):
            if network.has_gates:
                records.setdefault(name, []).extend(gate_records(network, trials.bench, rows))
    return {
        "/".join(filter(None, ("gates", name, key))): value
        for name, found in records.items()
        for key, value in gate_figures(found).items()
    }


def _members(recognizer: Recognizer, name: str = "") -> Iterator[tuple[str, Recognizer, Network]]:
    """The parts that decide on the strength of one network, each with that network."""
    if isinstance(recognizer, Fused):
        for number, member in enumerate(recognizer.members, 1):
            assert isinstance(member, Recognizer)
            yield from _members(member, f"{name or 'member'}_{number}")
    elif len(networks := [module for module in recognizer.modules() if isinstance(module, Network)]) == 1:
        yield name, recognizer, networks[0]


def _looks(
    name: str, member: Recognizer, network: Network, bench: Bench, rows: Indices, condition: Condition
) -> Iterator[Look]:
    inputs, manifest = bench.inputs(member, rows, condition), bench.dataset.manifest
    if network.has_gates:
        drawn = dict(zip(("gates", "centres"), gates_of(network, bench, rows, condition), strict=True))
    elif (heat := grad_cam(member, getattr(network.backbone, "trunk", network.backbone), inputs)) is not None:
        drawn = {"heat": heat.cpu().numpy()}
    else:
        return
    with torch.no_grad():
        confidences, predictions = member.probabilities(*inputs).max(1)
    size = network.preprocessings[0].size
    margin = (size - network.crop) // 2
    for at, (row, face) in enumerate(zip(rows, bench.shown(member, rows, condition).faces, strict=True)):
        yield Look(
            member=name,
            id=manifest.ids[row],
            label=manifest.classes[manifest.labels[row]],
            condition=condition.occlusion or condition.name,
            face=face,
            prediction=member.classes[predictions[at]],
            confidence=confidences[at].item(),
            window=(margin / size, (margin + network.crop) / size),
            **{key: values[at] for key, values in drawn.items()},
        )

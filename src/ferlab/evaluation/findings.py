"""All that an evaluation finds, ready to be written and drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ferlab.data.readers.subsets import Subset
from ferlab.evaluation import notices as wording
from ferlab.evaluation.conditions import CLEAN
from ferlab.evaluation.explanations import Look, example_rows, looks, measure_gates
from ferlab.evaluation.figures import clean_figures, group_figures, list_figures
from ferlab.evaluation.metrics import reliability
from ferlab.evaluation.trials import Answers, Trials

SHOWN_MISTAKES = 24
SHOWN_EXAMPLES = 2


@dataclass(frozen=True, kw_only=True)
class Mistake:
    id: str
    label: str
    prediction: str
    confidence: float
    face: NDArray[np.uint8] | None


@dataclass(frozen=True, kw_only=True)
class Findings:
    name: str  # the checkpoint's
    split: str
    classes: tuple[str, ...]
    metrics: dict[str, Any]
    notices: list[str]
    facts: dict[str, str]
    lists: dict[str, Sequence[str]]  # rows and lines that were left out, by reason
    table: pd.DataFrame  # the predictions, after a `condition` column
    reliability: dict[str, pd.DataFrame]  # before and after the temperature
    mistakes: list[Mistake]
    examples: dict[str, NDArray[np.uint8]]  # the same few faces under each condition
    looks: list[Look]

    @property
    def clean(self) -> pd.DataFrame:
        return self.table[self.table["condition"] == CLEAN.name].drop(columns="condition")


def assess(
    trials: Trials,
    subsets: Sequence[Subset],
    rival: pd.DataFrame | None,
    *,
    name: str,
    notices: Sequence[str],
    facts: Mapping[str, str],
) -> Findings:
    """`notices` and `facts` are what the caller knows besides."""
    bench, answers = trials.bench, trials.run()
    figures = group_figures(trials, answers, subsets, rival) | clean_figures(trials, answers) | measure_gates(trials)
    for subset in subsets:
        figures |= list_figures(subset)
    told = [*wording.notices(trials, answers.tables[CLEAN.name], figures, subsets), *notices]
    labels, rows = trials.manifest.labels[trials.rows], example_rows(trials, SHOWN_EXAMPLES)
    model = trials.each[0].recognizer
    return Findings(
        name=name,
        split=trials.choice.name,
        classes=trials.manifest.classes,
        metrics=figures | _labels(trials, told),
        notices=told,
        facts=dict(facts) | _facts(trials, subsets),
        lists=_lists(trials, subsets),
        table=pd.concat(answers.tables, names=["condition"]).reset_index("condition"),
        reliability={"before": reliability(answers.raw, labels), "after": reliability(answers.calibrated, labels)},
        mistakes=_mistakes(trials, answers),
        examples={each.name: bench.shown(model, rows, each).faces for each in bench.conditions if bench.has_faces},
        looks=looks(trials),
    )


def _mistakes(trials: Trials, answers: Answers) -> list[Mistake]:
    """The most confident ones, with each image once."""
    bench, table = trials.bench, answers.tables[CLEAN.name][["id", "label", "prediction"]]
    table = table.assign(confidence=answers.calibrated.max(1), image=bench.dataset.image_hashes[trials.rows])
    wrong = table[table["label"] != table["prediction"]].sort_values("confidence", ascending=False, kind="stable")
    worst = wrong.drop_duplicates("image").drop(columns="image").head(SHOWN_MISTAKES)
    shows = bench.has_faces and len(worst)
    faces = bench.shown(trials.each[0].recognizer, trials.rows[worst.index]).faces if shows else [None] * len(worst)
    return [Mistake(**row, face=face) for row, face in zip(worst.to_dict("records"), faces, strict=True)]


def _labels(trials: Trials, notices: Sequence[str]) -> dict[str, Any]:
    """What stands beside the figures in metrics.json, so that none is quoted without its conditions."""
    dataset = trials.bench.dataset
    return {
        "folds": len(trials.each),
        "seed": trials.bench.seed,
        "landmarks": trials.bench.landmark_source,
        "notices": " ".join(notices),
        "checkpoint/trained_on": trials.provenance.dataset,
        "data/name": dataset.manifest.name,
        "data/rows": trials.choice.description,
        "data/synthetic": dataset.manifest.synthetic,
        "data/fingerprint": dataset.fingerprint,
        "data/skipped": len(dataset.skipped),
        "data/faceless": len(dataset.faceless),
        "data/of_unknown_classes": int((~trials.known).sum()),
    } | {f"data/{name}": fact for name, fact in dataset.manifest.facts.items()}


def _facts(trials: Trials, subsets: Sequence[Subset]) -> dict[str, str]:
    bench, manifest = trials.bench, trials.manifest
    facts = {"trained on": trials.provenance.dataset, "data set": manifest.name, **manifest.facts}
    facts |= {"rows": trials.choice.description, "data fingerprint": bench.dataset.fingerprint, "seed": str(bench.seed)}
    if bench.landmark_source:
        facts["landmarks"] = f"{bench.landmark_source}, of the face before it is occluded or corrupted"
    return facts | {f"list of {subset.name}": subset.path for subset in subsets}


def _lists(trials: Trials, subsets: Sequence[Subset]) -> dict[str, Sequence[str]]:
    dataset = trials.bench.dataset
    return {
        "Skipped": dataset.skipped,
        "No face found, used whole": dataset.faceless,
        "Also in the training data": list(dict.fromkeys(dataset.manifest.ids[trials.rows[trials.exposed("seen")]])),
        "Listed twice in a subset": [line for subset in subsets for line in subset.duplicates],
        "Listed in a subset, and not among the rows": [line for subset in subsets for line in subset.unmatched],
        "Listed in a subset with another label": [line for subset in subsets for line in subset.other_label],
    }

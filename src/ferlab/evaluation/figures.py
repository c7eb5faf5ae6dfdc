"""An evaluation's figures, from its predictions."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ferlab.data.readers.subsets import Subset
from ferlab.evaluation.conditions import CLEAN
from ferlab.evaluation.intervals import accuracy_estimate, change_estimate, cluster_column, is_right
from ferlab.evaluation.measures import distribution_scores
from ferlab.evaluation.metrics import calibration_scores, label_scores
from ferlab.evaluation.trials import Answers, Trials

Figures = dict[str, float]
ALL_OCCLUSIONS = "occlusion/all"


def group_figures(trials: Trials, answers: Answers, subsets: Sequence[Subset], rival: pd.DataFrame | None) -> Figures:
    """The same figures for the clean rows, for each condition and for each subset."""
    classes, figures = list(trials.manifest.classes), Figures()
    clean = is_right(answers.tables[CLEAN.name])
    theirs = None if rival is None else rival.assign(right=is_right(rival)).groupby(["condition", "id"])["right"].mean()
    for name, table in _groups(trials.choice.name, answers.tables, subsets):
        # Each table is indexed by position in `trials.rows`.
        right, clusters = is_right(table), table[cluster_column(table)].to_numpy()
        probabilities, labels = table[classes].to_numpy(copy=True), trials.manifest.labels[trials.rows[table.index]]
        scores = label_scores(probabilities, labels) | calibration_scores(probabilities, labels)
        scores |= accuracy_estimate(table).named("accuracy") | {"count": table["id"].nunique()}
        if name.startswith(("occlusion/", "corruption/")) and (
            change := change_estimate(right, clean[table.index], clusters)
        ):
            scores |= change.named("change")
        if theirs is not None:
            before = theirs.reindex(pd.MultiIndex.from_frame(table[["condition", "id"]])).to_numpy()
            both = ~np.isnan(before)
            if gain := change_estimate(right[both], before[both], clusters[both]):
                scores |= gain.named("gain") | {"against": before[both].mean(), "paired": table["id"][both].nunique()}
        figures |= {f"{name}/{key}": value for key, value in scores.items()}
    return figures


def clean_figures(trials: Trials, answers: Answers) -> Figures:
    """What only the clean rows are given."""
    rows = trials.manifest.take(trials.rows)
    right, unseen = answers.calibrated.argmax(1) == rows.labels, ~trials.exposed("seen")
    scores = {f"{key}_raw": value for key, value in calibration_scores(answers.raw, rows.labels).items()}
    counted = {how: trials.exposed(how) for how in ("trained", "validated", "acquainted")}
    scores |= {f"count_{how}": len(set(rows.ids[mask])) for how, mask in counted.items()}
    scores["count_unseen"] = trials.count - len(set(rows.ids[~unseen]))
    if unseen.any():
        scores["accuracy_unseen"] = right[unseen].mean()
    if answers.with_views is not None:
        scores["accuracy_tta"] = np.mean(answers.with_views == rows.labels)
    if not (shared := np.isin(rows.classes, trials.bench.dataset.manifest.classes)).all():
        scores["accuracy_shared"] = np.mean(np.where(shared, answers.calibrated, -1).argmax(1) == rows.labels)
    if rows.distributions is not None:
        scores |= distribution_scores(answers.calibrated, rows.distributions)
    if len(trials.each) > 1:
        by_fold = pd.Series(right).groupby(answers.tables[CLEAN.name]["fold"]).mean()
        scores |= {"accuracy_fold_mean": by_fold.mean(), "accuracy_std": by_fold.std()}
    return {f"{trials.choice.name}/{key}": value for key, value in scores.items()}


def list_figures(subset: Subset) -> Figures:
    counts = {name: len(getattr(subset, name)) for name in ("duplicates", "unmatched", "other_label")}
    counts["listed"] = len(subset.ids) + len(subset.duplicates) + len(subset.unmatched)
    return {f"subset/{subset.name}/{name}": count for name, count in counts.items()}


def _groups(
    split: str, by_condition: dict[str, pd.DataFrame], subsets: Sequence[Subset]
) -> Iterator[tuple[str, pd.DataFrame]]:
    tables = {name: table.assign(condition=name) for name, table in by_condition.items()}
    clean = tables.pop(CLEAN.name)
    yield split, clean
    yield from tables.items()
    if len(occluded := [table for name, table in tables.items() if name.startswith("occlusion/")]) > 1:
        yield ALL_OCCLUSIONS, pd.concat(occluded)
    for subset in subsets:
        parts = {subset.name: subset.ids} | {f"{subset.name}_{kind}": ids for kind, ids in sorted(subset.kinds.items())}
        for name, ids in parts.items():
            if len(table := clean[clean["id"].isin(ids)]):
                yield f"subset/{name}", table

"""From the candidates' predictions to the sums, by cluster, that the bootstrap draws from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ferlab.errors import UserError
from ferlab.evaluation.intervals import is_right
from ferlab.evaluation.predictions import TEXT_COLUMNS, read_predictions
from ferlab.reports.comparison.bootstrap import Draws, Floats, resample
from ferlab.reports.comparison.studies import Candidate, Study, grouped
from ferlab.reports.comparison.trials import Trial
from ferlab.reports.metrics import Metric

_BY_CLASS = ("mean_class_accuracy", "macro_f1")


@dataclass(frozen=True)
class Evidence:
    draws: Draws | None
    units: str  # what was drawn, or why nothing could be


@dataclass(frozen=True)
class _Rows:
    """One trial's rows of one split."""

    ids: NDArray[np.object_]
    subjects: NDArray[np.object_] | None
    labels: NDArray[np.intp]
    predicted: NDArray[np.intp]
    scores: Floats | None  # each row's own, where the file can tell


def gather(study: Study, candidates: Sequence[Candidate], metric: Metric, split: str) -> Evidence:
    """All the candidates have every fold of the study, and all their trials have the metric on this split."""
    trials = dict.fromkeys(trial for candidate in candidates for trial in candidate.done)
    files = grouped(trials, lambda trial: trial.predictions).values()
    rows = {trial: found for sharers in files for trial, found in _read(sharers, metric, split).items()}
    known = {trial: found for trial, found in rows.items() if found and found.scores is not None}
    if len(known) < len(rows):
        return _by_fold(study, candidates, f"{split}/{metric.name}", f"these runs keep no {metric.title} for each row")
    clusters, units = _clusters(study, known)
    count = 1 + max(int(codes.max()) for codes in clusters.values())
    if count < 2:
        return Evidence(None, "all the rows show one person")
    sums = np.stack([_sums(candidate, known, clusters, count, metric) for candidate in candidates], axis=1)
    scored = sum(len(known[trials[0]].ids) for trials in grouped(known, lambda trial: trial.fold).values())
    return Evidence(resample(sums, doubt=metric.percent / scored), f"{count:,} {units}")


def _read(trials: Sequence[Trial], metric: Metric, split: str) -> dict[Trial, _Rows | None]:
    """Of trials that share a file, as the folds of a run may."""
    path, classes = trials[0].predictions, pd.Index(trials[0].record["classes"])
    scored_from = {"nll": list(classes), "kl": ["kl"]}.get(metric.name, [])
    try:
        table = read_predictions(path, [*TEXT_COLUMNS, "fold", *scored_from])
        table = table[table["split"].to_numpy() == split]
        return {trial: _rows_of(trial, table, classes, metric, split) for trial in trials}
    except (ValueError, KeyError):
        raise UserError(
            f"{path} does not hold the rows that the run scored. Copy it again, or leave the run out."
        ) from None


def _rows_of(trial: Trial, table: pd.DataFrame, classes: pd.Index, metric: Metric, split: str) -> _Rows | None:
    if table.empty and trial.fold is not None and trial.predictions.parent == trial.folder:
        return None  # a cross-validated run keeps its validation rows in the folds' own folders
    own = table if trial.fold is None else table[table["fold"] == trial.fold]
    labels, predicted = (classes.get_indexer(own[column]) for column in ("label", "prediction"))
    if len(table if trial.averaged else own) != trial.figures[f"{split}/count"] or -1 in labels:
        raise ValueError
    subjects = own["subject"].to_numpy() if "subject" in own and own["subject"].ne("").any() else None
    return _Rows(own["id"].to_numpy(), subjects, labels, predicted, _scores(own, labels, classes, metric))


def _scores(table: pd.DataFrame, labels: NDArray[np.intp], classes: pd.Index, metric: Metric) -> Floats | None:
    if metric.name in ("accuracy", *_BY_CLASS):
        return is_right(table).astype(float)
    if metric.name == "nll":
        return -np.log(table[classes].to_numpy(float)[np.arange(len(table)), labels].clip(np.finfo(float).tiny))
    return table[metric.name].to_numpy(float) if metric.name in table else None


def _clusters(study: Study, rows: dict[Trial, _Rows]) -> tuple[dict[Trial, NDArray[np.intp]], str]:
    """Each trial's rows as cluster numbers, and the clusters' name. One run that knows the subjects tells for all."""
    folds = grouped(rows, lambda trial: trial.fold)
    examples = [rows[max(trials, key=lambda trial: rows[trial].subjects is not None)] for trials in folds.values()]
    recorded = all(each.subjects is not None for each in examples)
    if not recorded and "grouped by subject" in study.split and len(folds) > 1:
        names = [np.full(len(each.ids), str(fold), object) for fold, each in zip(folds, examples, strict=True)]
        units = "whole folds (no subjects are recorded)"
    else:
        names = [each.ids if each.subjects is None else _people(each.ids, each.subjects) for each in examples]
        units = "subjects" if recorded else "rows, taken as independent (no subjects are recorded)"
    index = pd.Index(np.concatenate(names)).unique().sort_values()
    clusters = {}
    for trials, example, cluster_names in zip(folds.values(), examples, names, strict=True):
        codes = index.get_indexer(cluster_names)
        for trial in trials:
            clusters[trial] = codes[_order(trial, rows[trial], example, trials[0])]
    return clusters, units


def _people(ids: NDArray[np.object_], subjects: NDArray[np.object_]) -> NDArray[np.object_]:
    return np.where(subjects == "", "row " + ids, "subject " + subjects)


def _order(trial: Trial, rows: _Rows, example: _Rows, other: Trial) -> NDArray[np.intp] | slice:
    """Where the trial's rows are among the example's."""
    if np.array_equal(rows.ids, example.ids):
        return slice(None)
    if sorted(rows.ids) != sorted(example.ids):
        raise UserError(
            f"{trial.folder} was scored on other rows than runs with the same data and protocol, such as those beside "
            f"{other.folder}. Report them apart."
        )
    return pd.Index(example.ids).get_indexer(rows.ids)


def _sums(
    candidate: Candidate, rows: dict[Trial, _Rows], clusters: dict[Trial, NDArray[np.intp]], count: int, metric: Metric
) -> Floats:
    """(clusters, parts, 2). Each fold weighs the same, as in the reported mean, and shares that among its seeds."""
    parts = len(candidate.done[0].record["classes"]) if metric.name in _BY_CLASS else 1
    sums = np.zeros((count, parts, 2))
    for trials in grouped(candidate.done, lambda trial: trial.fold).values():
        for trial in trials:
            own, weight = rows[trial], 1 / len(trials) / len(rows[trial].ids)
            cells = clusters[trial] * parts + own.labels % parts
            above, below = np.bincount(cells, own.scores, count * parts), np.bincount(cells, minlength=count * parts)
            if metric.name == "macro_f1":  # 2 right / (true + predicted), for the classes that the rows have
                guessed = np.isin(own.predicted, own.labels)
                above, below = (
                    2 * above,
                    below + np.bincount(clusters[trial] * parts + own.predicted, guessed, len(below)),
                )
            sums += weight * np.stack([above, below], axis=-1).reshape(sums.shape)
    return sums


def _by_fold(study: Study, candidates: Sequence[Candidate], key: str, reason: str) -> Evidence:
    if len(study.folds) < 2 or any(trial.averaged for candidate in candidates for trial in candidate.done):
        return Evidence(None, reason)
    folds = sorted(fold for fold in study.folds if fold is not None)
    scores = np.array([[candidate.in_fold(fold).figure(key) for candidate in candidates] for fold in folds])
    sums = np.stack([scores, np.ones_like(scores)], axis=-1)[:, :, None]
    return Evidence(resample(sums), f"{len(folds)} whole folds ({reason})")

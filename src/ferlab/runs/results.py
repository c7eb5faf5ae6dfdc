"""The final scoring: the one place where test rows meet a model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from ferlab.data.manifest import Indices, Manifest
from ferlab.data.splits import Split
from ferlab.evaluation.measures import distribution_scores
from ferlab.evaluation.metrics import Probabilities, calibration_scores, label_scores
from ferlab.evaluation.predictions import predictions_table, write_predictions
from ferlab.files import read_json, write_json, write_text
from ferlab.runs.exhibits import write_exhibits
from ferlab.runs.folder import BEST, HISTORY, LAST, METRICS, PREDICTIONS
from ferlab.runs.stage import Fitted, Stage


def has_results(folder: Path, *, on_test: bool) -> bool:
    return (folder / METRICS).exists() and (not on_test or "test/count" in read_json(folder / METRICS))


def write_results(stage: Stage, split: Split, fitted: Fitted, labels: Mapping[str, Any]) -> None:
    """Fill the stage's folder. metrics.json comes last, so that it marks the stage as done."""
    manifest, recognizer = stage.dataset.manifest, fitted.checkpoint.recognizer
    fitted.checkpoint.save(stage.folder / BEST)
    if not (stage.folder / LAST).exists():  # a method with no epochs to choose among ends at its best
        fitted.checkpoint.save(stage.folder / LAST)
    logits = {} if stage.config.split_protocol().select_on_test else {"val": fitted.val_logits}
    if stage.config.score_test:
        logits["test"] = stage.logits(recognizer, split.test)

    metrics: dict[str, float] = {}
    tables = []
    for name in logits:
        rows = getattr(split, name)
        probabilities = softmax(logits[name] / recognizer.temperature.item(), axis=1)
        metrics |= _split_metrics(stage, fitted, name, rows, logits[name], probabilities)
        tables.append(predictions_table(manifest.take(rows), name, probabilities, split.fold))
    write_exhibits(stage, fitted, rows, probabilities)  # of the test rows, if they were scored
    write_predictions(stage.folder / PREDICTIONS, pd.concat(tables))
    if fitted.history:
        write_history(stage.folder, pd.DataFrame(fitted.history))
    metrics |= {
        "temperature": recognizer.temperature.item(),
        "parameters": sum(weight.numel() for weight in recognizer.parameters()),
        "train/count": len(fitted.checkpoint.provenance.trained_rows),
    }
    write_json(stage.folder / METRICS, metrics | fitted.figures | dict(labels))


def write_history(folder: Path, history: pd.DataFrame) -> None:
    write_text(folder / HISTORY, history.to_csv(index=False, lineterminator="\n"))


def _split_metrics(
    stage: Stage, fitted: Fitted, name: str, rows: Indices, logits: NDArray[np.float64], probabilities: Probabilities
) -> dict[str, float]:
    manifest = stage.dataset.manifest
    raw = calibration_scores(softmax(logits, axis=1), manifest.labels[rows])
    scores = _scores(probabilities, manifest, rows) | {f"{key}_raw": value for key, value in raw.items()}
    scores["count"] = len(rows)
    if name == "test":
        scores |= _further_test_scores(stage, fitted, rows, probabilities)
    metrics = {f"{name}/{key}": value for key, value in scores.items()}
    for rival, guesses in (fitted.rivals(rows) if name == "test" else fitted.val_rivals).items():
        metrics |= {f"compare/{rival}/{name}/{key}": value for key, value in _scores(guesses, manifest, rows).items()}
    return metrics


def _scores(probabilities: Probabilities, manifest: Manifest, rows: Indices) -> dict[str, float]:
    labels, votes = manifest.labels[rows], manifest.distributions
    scores = label_scores(probabilities, labels) | calibration_scores(probabilities, labels)
    return scores if votes is None else scores | distribution_scores(probabilities, votes[rows])


def _further_test_scores(stage: Stage, fitted: Fitted, rows: Indices, probabilities: Probabilities) -> dict[str, float]:
    recognizer, labels = fitted.checkpoint.recognizer, stage.dataset.manifest.labels[rows]
    unseen = ~np.isin(stage.dataset.image_hashes[rows], fitted.checkpoint.provenance.trained_images)
    scores: dict[str, float] = {"count_unseen": int(unseen.sum())}
    if unseen.any():
        scores["accuracy_unseen"] = float(np.mean((probabilities.argmax(1) == labels)[unseen]))
    if recognizer.has_views:
        scores["accuracy_tta"] = float(np.mean(stage.logits(recognizer, rows, tta=True).argmax(1) == labels))
    return scores

"""Scores, from probabilities and labels alone. Importing torchmetrics for them would double the start of an eval."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from ferlab.data.manifest import Indices

Probabilities = NDArray[np.float64]  # (rows, classes)
CALIBRATION_BINS = 15


def confusion_scores(confusion: Tensor) -> dict[str, float]:
    """Score a confusion matrix (true, predicted). The means over classes leave out those that no row has."""
    confusion = confusion.cpu().double()
    right, true, predicted = confusion.diag(), confusion.sum(1), confusion.sum(0)
    present = true > 0
    return {
        "accuracy": (right.sum() / true.sum()).item(),
        "mean_class_accuracy": (right / true)[present].mean().item(),
        "macro_f1": (2 * right / (true + predicted))[present].mean().item(),
    }


def label_scores(probabilities: Probabilities, labels: Indices) -> dict[str, float]:
    classes = probabilities.shape[1]
    pairs = np.ravel_multi_index((labels, probabilities.argmax(1)), (classes, classes))
    return confusion_scores(torch.from_numpy(np.bincount(pairs, minlength=classes**2)).view(classes, classes))


def calibration_scores(probabilities: Probabilities, labels: Indices) -> dict[str, float]:
    of_true_class = probabilities[np.arange(len(labels)), labels].clip(np.finfo(float).tiny)
    bins = reliability(probabilities, labels)
    error = bins["share"] @ (bins["accuracy"] - bins["confidence"]).abs()
    return {"nll": float(-np.log(of_true_class).mean()), "ece": float(error)}


def reliability(probabilities: Probabilities, labels: Indices) -> pd.DataFrame:
    """The mean confidence, the accuracy and the share of the rows in each of the calibration error's bins."""
    rows = pd.DataFrame({"confidence": probabilities.max(1), "accuracy": probabilities.argmax(1) == labels})
    bins = rows.groupby(np.minimum(rows["confidence"].to_numpy() * CALIBRATION_BINS // 1, CALIBRATION_BINS - 1))
    return bins.mean().assign(share=bins.size() / len(rows))


def mean_over_folds(folds: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Average each figure over the folds that have it. Counts of scored rows and seconds add up."""
    keys = dict.fromkeys(key for fold in folds for key in fold)
    values = {key: [fold[key] for fold in folds if key in fold] for key in keys}
    summed = ("val/count", "test/count", "test/count_unseen", "train/seconds")
    merged = {key: sum(found) if key in summed else float(np.mean(found)) for key, found in values.items()}
    spread = {
        f"{key}_std": float(np.std(values[key], ddof=1)) for key in ("val/accuracy", "test/accuracy") if key in keys
    }
    return merged | spread | {"folds": len(folds)}

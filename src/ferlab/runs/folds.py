"""A cross-validated run's own results, from those of its folds."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ferlab.evaluation.metrics import mean_over_folds
from ferlab.evaluation.predictions import read_predictions, write_predictions
from ferlab.files import read_json, replacing, write_json
from ferlab.runs.exhibits import EXHIBITS
from ferlab.runs.folder import HISTORY, METRICS, PREDICTIONS
from ferlab.runs.results import has_results, write_history


def merge_folds(folder: Path, folds: Sequence[Path], labels: Mapping[str, Any]) -> None:
    predictions = pd.concat(read_predictions(fold / PREDICTIONS) for fold in folds)
    tested = all(has_results(fold, on_test=True) for fold in folds)  # a mean over only some would pass for the whole
    write_predictions(folder / PREDICTIONS, predictions[predictions["split"] == ("test" if tested else "val")])
    if (folds[0] / HISTORY).exists():
        write_history(folder, pd.concat(pd.read_csv(fold / HISTORY) for fold in folds))
    for name in EXHIBITS:  # each fold is a model of its own: the report shows the first
        if (exhibit := folds[0] / name).exists():
            with replacing(folder / name) as file:
                file.write(exhibit.read_bytes())

    def is_figure(key: str) -> bool:
        return key not in labels and (tested or "test" not in key.split("/")[-2:-1])

    figures = [{key: value for key, value in read_json(fold / METRICS).items() if is_figure(key)} for fold in folds]
    write_json(folder / METRICS, mean_over_folds(figures) | dict(labels))

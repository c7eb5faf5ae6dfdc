"""Checkpoints meeting rows: one checkpoint, or one for each fold of a cross-validated run."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from rich.progress import track
from scipy.special import softmax

from ferlab.console import err
from ferlab.data.manifest import Indices
from ferlab.errors import UserError
from ferlab.evaluation.bench import Bench
from ferlab.evaluation.conditions import CLEAN, Condition
from ferlab.evaluation.exposure import Choice, Exposure
from ferlab.evaluation.matching import in_own_classes
from ferlab.evaluation.metrics import Probabilities
from ferlab.evaluation.predictions import predictions_table
from ferlab.evaluation.scoring import batches
from ferlab.recognizers import Recognizer
from ferlab.recognizers.checkpoint import Checkpoint


@dataclass(frozen=True, kw_only=True)
class Trial:
    fold: int | None
    recognizer: Recognizer
    exposure: Exposure
    rows: Indices


@dataclass(frozen=True, kw_only=True)
class Answers:
    """Every condition has the same rows in the same order: those of `Trials.rows`."""

    tables: dict[str, pd.DataFrame]  # by condition
    calibrated: Probabilities  # this and the rest are on clean faces
    raw: Probabilities  # before the temperature
    with_views: Indices | None  # the class chosen with test-time views


class Trials:
    def __init__(self, checkpoints: Mapping[int | None, Checkpoint], bench: Bench, choice: Choice) -> None:
        first = next(iter(checkpoints.values()))
        if any(each.recognizer.classes != first.recognizer.classes for each in checkpoints.values()):
            raise UserError("These folds have different classes, so they are not of one run. Name one checkpoint.")
        self.bench, self.choice, self.provenance = bench, choice, first.provenance
        self.manifest = in_own_classes(bench.dataset.manifest, first.recognizer.classes)
        self.known = self.manifest.labels >= 0
        self.each = [self._trial(fold, checkpoint) for fold, checkpoint in checkpoints.items()]
        self.rows = np.concatenate([trial.rows for trial in self.each])
        self.count = len(np.unique(self.rows))

    def exposed(self, how: str) -> NDArray[np.bool_]:
        """A field of `Exposure`, for each of `rows`."""
        return np.concatenate([getattr(trial.exposure, how)[trial.rows] for trial in self.each])

    def run(self) -> Answers:
        tables = {}
        quiet = not err.is_terminal
        for condition in track(self.bench.conditions, "scoring", console=err, transient=True, disable=quiet):
            logits = [self._logits(trial, condition) for trial in self.each]
            temperatures = [trial.recognizer.temperature.item() for trial in self.each]
            calibrated = [softmax(each / heat, axis=1) for each, heat in zip(logits, temperatures, strict=True)]
            parts = [
                predictions_table(self.manifest.take(trial.rows), self.choice.name, probabilities, trial.fold)
                for trial, probabilities in zip(self.each, calibrated, strict=True)
            ]
            tables[condition.name] = pd.concat(parts, ignore_index=True)
            if condition == CLEAN:
                clean, raw = np.concatenate(calibrated), softmax(np.concatenate(logits), axis=1)
        views = [self._logits(trial, CLEAN, tta=True).argmax(1) for trial in self.each if trial.recognizer.has_views]
        return Answers(tables=tables, calibrated=clean, raw=raw, with_views=np.concatenate(views) if views else None)

    def _trial(self, fold: int | None, checkpoint: Checkpoint) -> Trial:
        exposure = Exposure.of(self.bench.dataset, checkpoint.provenance, self.choice)
        rows = np.flatnonzero(exposure.new(self.known) if self.choice.only_new else self.known)
        if not self.known.any():
            raise UserError(f"No row of {self.manifest.name} in a class of this checkpoint can be read. Mend them.")
        if not len(rows):
            raise UserError(
                f"{self.manifest.name} has no test split, and this checkpoint was trained on all of its rows. "
                "Name other data, or score them all the same with split=all."
            )
        return Trial(fold=fold, recognizer=checkpoint.recognizer.to(self.bench.device), exposure=exposure, rows=rows)

    @torch.inference_mode()
    def _logits(self, trial: Trial, condition: Condition, *, tta: bool = False) -> NDArray[np.float64]:
        model = trial.recognizer
        logits = torch.cat([model(*self.bench.inputs(model, rows, condition), tta=tta) for rows in batches(trial.rows)])
        if logits.softmax(1).isnan().any():  # an arg-max would read that as the first class
            raise UserError(f"This checkpoint gives NaN on {condition.name} rows. Its training has diverged.")
        return logits.cpu().double().numpy()

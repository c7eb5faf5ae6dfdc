"""Fitting the SVM baseline: get features, solve, and calibrate."""

import time
from dataclasses import replace

import numpy as np

from ferlab.evaluation.calibration import fit_temperature
from ferlab.methods import Svm
from ferlab.parts import build
from ferlab.recognizers.checkpoint import Checkpoint
from ferlab.runs.procedures import frozen
from ferlab.runs.stage import Fitted, Stage

parts = frozen.parts


def check(stage: Stage) -> None:
    frozen.check(stage, "The SVM")


def fit(stage: Stage) -> Fitted:
    config, manifest = stage.config, stage.dataset.manifest
    method: Svm = build("method", config.method)
    extractor, borrowed = frozen.extractor(stage)
    train, val = (frozen.features(stage, extractor, rows) for rows in (stage.train, stage.val))
    classes, balanced = len(manifest.classes), config.balance != "none"
    started = time.perf_counter()
    scaler, layer = method.fit(train, manifest.labels[stage.train], classes, balanced=balanced)
    val_logits = layer(scaler(val))
    temperature = fit_temperature(val_logits, stage.val_targets(on_distributions=False))
    if config.refit:
        stage = replace(stage, train=np.concatenate([stage.train, stage.val]))
        scaler, layer = method.fit(np.vstack([train, val]), manifest.labels[stage.train], classes, balanced=balanced)
    recognizer = frozen.recognizer(stage, extractor, scaler, layer)
    recognizer.temperature.fill_(temperature)
    return Fitted(
        checkpoint=Checkpoint(recognizer, stage.provenance(borrowed, on_distributions=False)),
        val_logits=val_logits,
        figures={"train/seconds": time.perf_counter() - started},
    )

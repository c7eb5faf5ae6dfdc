"""Fitting FER-AM in three stages, each kept in a folder: train the network, search its multipliers, fit LDA.

AMO needs rows that the network has not learned by heart, so it searches on the validation rows. Scored on the same
rows it would be flattered. It is therefore run twice more, on each half of them, and each half is scored with the
multipliers that the other half gave.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from scipy.special import softmax

from ferlab.backbones import FerAm
from ferlab.console import err
from ferlab.data.cache.keys import digest
from ferlab.data.manifest import Indices
from ferlab.errors import UserError
from ferlab.evaluation.calibration import fit_temperature
from ferlab.evaluation.metrics import Probabilities
from ferlab.files import replacing
from ferlab.parts import prepare
from ferlab.runs.procedures import network
from ferlab.runs.procedures.reweighting import Reweighting, Variant
from ferlab.runs.stage import Fitted, Stage
from ferlab.solvers.admm import Matrix
from ferlab.solvers.discriminant import Layer

FIT = "fit.npz"

parts = network.parts


def check(stage: Stage) -> None:
    config, method = stage.config, _settings(stage)
    backbone = prepare("backbone", config.backbone).func
    if not (isinstance(backbone, type) and issubclass(backbone, FerAm)):
        raise UserError("method=fer_am needs backbone=fer_am or fer_am_small. For other backbones, method=classifier.")
    if config.refit and (method["amo"] or method["lda"]):
        raise UserError("refit=true leaves AMO and LDA no held-out rows. Set method.amo=false method.lda=false.")
    if method["amo"] and config.split_protocol().select_on_test:
        raise UserError("AMO would be fitted on the test rows. Set paper.select_on_test=false or method.amo=false.")
    if method["amo"] and len(stage.val) < 2:
        raise UserError("AMO needs two validation rows or more. Add data, or set method.amo=false.")
    network.check(stage)


def fit(stage: Stage) -> Fitted:
    method = _settings(stage)
    if not (method["amo"] or method["lda"]):
        return network.fit(stage)
    trained = network.fit_part(stage.within("network"))
    model = Reweighting(stage, trained.checkpoint)
    variants, seconds = _variants(stage, model)
    val_logits = {name: model.val_logits(fits) for name, fits in variants.items()}
    temperatures = {name: fit_temperature(logits, model.val_targets) for name, logits in val_logits.items()}

    def calibrated(logits: dict[str, Matrix]) -> dict[str, Probabilities]:
        return {name: softmax(each / temperatures[name], axis=1) for name, each in logits.items()}

    def rivals(rows: Indices) -> dict[str, Probabilities]:
        vectors = model.vectors(rows)
        return calibrated({name: model.logits(vectors, fits[0]) for name, fits in variants.items()})

    *_, chosen = variants
    figures = trained.figures | {"train/seconds": trained.figures["train/seconds"] + seconds}
    if "val/accuracy_tta" in figures:  # so far the plain network's
        figures["val/accuracy_tta"] = model.val_accuracy_with_views(variants[chosen])
    final = model.adopt(variants[chosen][0])
    final.temperature.fill_(temperatures[chosen])
    return replace(
        trained,
        checkpoint=replace(trained.checkpoint, recognizer=final),
        val_logits=val_logits[chosen],
        figures=figures,
        centers=None,  # of embeddings that have since moved
        val_rivals=calibrated(val_logits),
        rivals=rivals,
    )


def _settings(stage: Stage) -> dict[str, Any]:
    return prepare("method", stage.config.method).keywords


def _variants(stage: Stage, model: Reweighting) -> tuple[dict[str, list[Variant]], float]:
    """By name, the result last; and the seconds they took. Each has its fit, and after AMO the two halves' too."""
    method, seconds = _settings(stage), 0.0
    weights = digest(model.backbone.dense.weight.detach().cpu().numpy())
    variants = {"plain": [Variant(np.ones(len(model.backbone.multipliers)))]}
    if method["amo"]:
        searched = _kept(
            stage.folder / "amo", weights, lambda: model.search(method["population"], method["generations"])
        )
        variants["with AMO"] = [Variant(multipliers) for multipliers in searched["multipliers"]]
        seconds += float(searched["seconds"])
    if method["lda"]:
        every = np.stack([fit.multipliers for fits in variants.values() for fit in fits])
        fitted = _kept(stage.folder / "lda", digest(weights, every), lambda: model.discriminate(every))
        fits = list(map(Variant, every, map(Layer, fitted["weights"], fitted["biases"])))
        variants |= {"with LDA": fits[:1]} | ({"with AMO and LDA": fits[1:]} if method["amo"] else {})
        seconds += float(fitted["seconds"])
    return variants, seconds


def _kept(folder: Path, source: str, fit: Callable[[], dict[str, Matrix]]) -> dict[str, Any]:
    """A stage's arrays: from its folder, if they were fitted to the same `source` before."""
    unusable = OSError, EOFError, KeyError, ValueError, BadZipFile
    with suppress(*unusable), (folder / FIT).open("rb") as stored, np.load(stored) as kept:
        if kept["source"] == source:
            return dict(kept)
    err.print(f"Fitting {folder.name.upper()}.")
    started = time.perf_counter()
    arrays: dict[str, Any] = {**fit(), "source": source, "seconds": time.perf_counter() - started}
    with replacing(folder / FIT) as file:
        np.savez(file, **arrays)
    return arrays

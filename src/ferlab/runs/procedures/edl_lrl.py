"""Fitting EDL-LRL: get features, solve, and fit the plain predictors that it has to beat."""

import time
from dataclasses import asdict, replace
from typing import Any, get_args

import numpy as np
import torch
from sklearn.base import clone
from sklearn.neighbors import KNeighborsRegressor

from ferlab.data.grouping import linked_groups
from ferlab.data.manifest import Indices
from ferlab.errors import UserError
from ferlab.evaluation.metrics import Probabilities
from ferlab.evaluation.scoring import apply
from ferlab.losses import Loss
from ferlab.methods import EdlLrl
from ferlab.parts import build
from ferlab.recognizers import MaximumEntropy, Network, Recognizer
from ferlab.recognizers.checkpoint import Checkpoint, Provenance
from ferlab.runs.borrowing import borrow, vetted
from ferlab.runs.config import RunConfig
from ferlab.runs.stage import Fitted, Stage
from ferlab.runs.trainers import Length, solver_trainer
from ferlab.solvers.admm import Matrix
from ferlab.solvers.edl_lrl import EdlLrl as Solver
from ferlab.solvers.scaling import Scaling

NEIGHBOURS = 5  # as in Geng's AA-kNN


def parts(config: RunConfig) -> set[str]:
    return {"backbone"} | ({"checkpoints"} if config.checkpoints else set())


def check(stage: Stage) -> None:
    config, manifest = stage.config, stage.dataset.manifest
    if manifest.distributions is None:
        raise UserError(f"EDL-LRL learns distributions, which {manifest.name} lacks. Try sjaffe, sbu3dfe or ferplus.")
    sources = len(config.checkpoints) + (not _uses_lbp(config))
    if sources > (manifest.features is None):
        own = f"{manifest.name} has its own" if manifest.features is not None else "give one checkpoint or a backbone"
        raise UserError(f"EDL-LRL takes features from one source: {own}.")
    for path in config.checkpoints:
        if not vetted(path, stage).recognizer.preprocessings:
            raise UserError(f"{path} was fitted on a feature file, so it cannot embed images.")
    if config.balance != "none":
        raise UserError(f"EDL-LRL has no balance={config.balance}: it fits all rows alike. Use balance=none.")
    _extractor(stage)


def fit(stage: Stage) -> Fitted:
    extractor, borrowed = _extractor(stage)
    rows = np.union1d(stage.train, stage.val)
    features = _features(stage, extractor, rows)

    def of(some: Indices) -> Matrix:
        return features[np.searchsorted(rows, some)]

    started = time.perf_counter()
    selection = final = _Fits(stage, of(stage.train))
    if stage.config.refit:
        stage = replace(stage, train=rows)
        final = _Fits(stage, features, lambda1=selection.solver.lambda1_, scaling=selection.solver.scaling_)
    solver = final.solver
    seconds = time.perf_counter() - started
    for row in final.history:
        stage.log(row)
    return Fitted(
        checkpoint=Checkpoint(_recognizer(stage, solver, extractor), stage.provenance(borrowed, on_distributions=True)),
        val_logits=np.log(selection.solver.predict(of(stage.val))),
        figures={"train/seconds": seconds, "train/steps": len(final.history), "train/converged": int(solver.converged_)}
        | {"lambda1": solver.lambda1_}
        | {f"scaling/{scaling}": int(scaling == solver.scaling_) for scaling in get_args(Scaling)},
        history=[{"stage": stage.name, **row, "best": int(row is final.history[-1])} for row in final.history],
        label_groups=[final.distributions[solver.groups_ == group] for group in np.unique(solver.groups_)],
        val_rivals=selection.side_by_side(of(stage.val)),
        rivals=lambda asked: final.side_by_side(_features(stage, extractor, asked)),
    )


class _Fits:
    """EDL-LRL and its rivals on the stage's training rows."""

    def __init__(self, stage: Stage, features: Matrix, **chosen: Any) -> None:
        config, dataset = stage.config, stage.dataset
        assert dataset.manifest.distributions is not None
        self.distributions = dataset.manifest.distributions[stage.train]
        people = linked_groups(dataset.manifest.subjects[stage.train], dataset.image_hashes[stage.train])
        groups = np.arange(len(features)) if config.split_protocol().share_subjects else people
        rounds = min(length.count for length in Length.limits(config))
        module: EdlLrl = build("method", config.method | chosen, seed=config.seed, max_rounds=rounds)
        module.start(features, self.distributions, groups)
        try:
            solver_trainer().fit(module)
        except ValueError as error:
            raise UserError(f"EDL-LRL cannot fit {dataset.manifest.name}: {error}") from None
        self.solver, self.history = module.solver, module.history
        settled = {"lambda1": self.solver.lambda1_, "scaling": self.solver.scaling_}
        self.plain = clone(self.solver).set_params(lambda2=0, **settled).fit(features, self.distributions)
        self.neighbours = KNeighborsRegressor(min(NEIGHBOURS, len(features)))
        self.neighbours.fit(self.solver.scaler_(features), self.distributions)

    def side_by_side(self, features: Matrix) -> dict[str, Probabilities]:
        return {
            "mean predictor": np.tile(self.distributions.mean(0), (len(features), 1)),
            f"kNN (k={NEIGHBOURS})": self.neighbours.predict(self.solver.scaler_(features)),
            "lambda2=0": self.plain.predict(features),
            "EDL-LRL": self.solver.predict(features),
        }


def _uses_lbp(config: RunConfig) -> bool:
    return config.backbone["_target_"] == "ferlab.backbones.Lbp"


def _extractor(stage: Stage) -> tuple[Recognizer | None, list[Provenance]]:
    config, preprocessing = stage.config, stage.data.preprocessing
    if stage.dataset.faces is None:
        return None, []
    if config.checkpoints:
        checkpoint = borrow(config.checkpoints[0], stage.fold)
        return checkpoint.recognizer, [checkpoint.provenance]
    network = Network(
        classes=stage.dataset.manifest.classes,
        preprocessing=asdict(preprocessing),
        crop=preprocessing.size,
        gcn=config.preprocess.gcn,
        views="none",
        backbone=config.backbone,
        embedding_size=None,
        head=Loss.head({}),
        template=stage.data.landmark_source == "template",
    )
    random = [weight.clone() for weight in network.backbone.parameters()]
    network.backbone.load_start_weights()
    if random and all(map(torch.equal, random, network.backbone.parameters())):
        raise UserError(
            "EDL-LRL does not train its backbone, and this one has random weights. "
            "Use backbone=timm with backbone.pretrained=true, or a trained run as checkpoints=[RUN]."
        )
    return network, []


def _features(stage: Stage, extractor: Recognizer | None, rows: Indices) -> Matrix:
    if extractor is None:
        assert stage.dataset.manifest.features is not None
        return stage.dataset.manifest.features[rows]
    return apply(extractor.to(stage.device).eval().embeddings, stage.inputs(extractor), rows, stage.device)


def _recognizer(stage: Stage, solver: Solver, extractor: Recognizer | None) -> MaximumEntropy:
    weight = solver.coef_ / solver.scaler_.scale  # the scaling is linear too, so the two fold into one layer
    bias = solver.intercept_ - weight @ solver.scaler_.mean
    recognizer = MaximumEntropy(
        classes=stage.dataset.manifest.classes,
        extractor=extractor.spec if extractor else None,
        width=weight.shape[1],
        root=solver.scaler_.root,
    )
    recognizer.extractor = extractor
    recognizer.linear.load_state_dict({"weight": torch.from_numpy(weight), "bias": torch.from_numpy(bias)})
    return recognizer

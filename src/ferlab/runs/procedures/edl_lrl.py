"""Fitting EDL-LRL: get features, solve, and fit the plain predictors that it has to beat."""

import time
from dataclasses import replace
from typing import Any, get_args

import numpy as np
from sklearn.base import clone
from sklearn.neighbors import KNeighborsRegressor

from ferlab.data.grouping import linked_groups
from ferlab.data.manifest import Indices
from ferlab.errors import UserError
from ferlab.evaluation.metrics import Probabilities
from ferlab.methods import EdlLrl
from ferlab.parts import build
from ferlab.recognizers.checkpoint import Checkpoint
from ferlab.runs.plan import Length
from ferlab.runs.procedures import frozen
from ferlab.runs.stage import Fitted, Stage
from ferlab.runs.trainers import solver_trainer
from ferlab.solvers.admm import Matrix
from ferlab.solvers.discriminant import Layer
from ferlab.solvers.scaling import Scaling

NEIGHBOURS = 5  # as in Geng's AA-kNN

parts = frozen.parts


def check(stage: Stage) -> None:
    config, manifest = stage.config, stage.dataset.manifest
    if manifest.distributions is None:
        raise UserError(f"EDL-LRL learns distributions, which {manifest.name} lacks. Try sjaffe, sbu3dfe or ferplus.")
    if config.balance != "none":
        raise UserError(f"EDL-LRL has no balance={config.balance}: it fits all rows alike. Use balance=none.")
    frozen.check(stage, "EDL-LRL")


def fit(stage: Stage) -> Fitted:
    extractor, borrowed = frozen.extractor(stage)
    rows = np.union1d(stage.train, stage.val)
    features = frozen.features(stage, extractor, rows)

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
    recognizer = frozen.recognizer(stage, extractor, solver.scaler_, Layer(solver.coef_, solver.intercept_))
    return Fitted(
        checkpoint=Checkpoint(recognizer, stage.provenance(borrowed, on_distributions=True)),
        val_logits=np.log(selection.solver.predict(of(stage.val))),
        figures={"train/seconds": seconds, "train/steps": len(final.history), "train/converged": int(solver.converged_)}
        | {"lambda1": solver.lambda1_}
        | {f"scaling/{scaling}": int(scaling == solver.scaling_) for scaling in get_args(Scaling)},
        history=[{"stage": stage.name, **row, "best": int(row is final.history[-1])} for row in final.history],
        label_groups=[final.distributions[solver.groups_ == group] for group in np.unique(solver.groups_)],
        val_rivals=selection.side_by_side(of(stage.val)),
        rivals=lambda asked: final.side_by_side(frozen.features(stage, extractor, asked)),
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

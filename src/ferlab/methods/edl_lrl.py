"""Jia, Zheng, Li, Zhang and Li, "Facial Emotion Distribution Learning by Exploiting Low-Rank Label Correlations
Locally", CVPR 2019.

    minimise  ½‖P − D‖² + λ1‖θ‖² + λ2 Σ_i ‖P_i‖_*      P = softmax(Xθ); groups i by k-means on the rows of D

`solvers.edl_lrl` solves it; here a Lightning step is one of its ADMM rounds. Departures: the gradient is exact, where
the paper's eq. 19 drops the softmax's cross terms; ADMM stops on its residuals, and ρ balances them; and λ1 and the
scaling of the features, with an intercept, are chosen inside the training rows.
"""

from dataclasses import asdict
from typing import Literal

import pytorch_lightning as pl
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from ferlab.data.manifest import Indices
from ferlab.solvers import edl_lrl
from ferlab.solvers.admm import Matrix
from ferlab.solvers.scaling import Scaling


class EdlLrl(pl.LightningModule):
    def __init__(
        self,
        *,
        lambda1: NonNegativeFloat | Literal["auto"],
        lambda2: NonNegativeFloat,
        n_groups: PositiveInt,
        scaling: Scaling | Literal["auto"],
        tol: PositiveFloat,
        max_rounds: int,
        seed: int,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.solver = edl_lrl.EdlLrl(
            lambda1=lambda1,
            lambda2=lambda2,
            n_groups=n_groups,
            scaling=scaling,
            max_rounds=max_rounds,
            tol=tol,
            random_state=seed,
        )
        self.history: list[dict[str, float]] = []

    def start(self, features: Matrix, distributions: Matrix, groups: Indices) -> None:
        self._rounds = self.solver.rounds(features, distributions, groups)

    def train_dataloader(self) -> range:
        return range(self.solver.max_rounds)  # every round takes all the rows

    def training_step(self, _: int) -> None:
        self.history.append({"step": len(self.history) + 1} | asdict(next(self._rounds)))
        self.trainer.should_stop = self.solver.converged_

    def configure_optimizers(self) -> None:
        return None

"""Lu et al.'s CNN ensemble (2020): members trained apart, whose probabilities p_m are then fused.

    vote      the class that most members choose; the mean probability breaks a tie
    average   Σ_m p_m / M
    weighted  Σ_m w_m·p_m,  w ≥ 0, Σw = 1
    learned   softmax(log weighted + MLP(p_1, ..., p_M))

This module fits the last two on the members' validation outputs. Departures: the paper sets w by hand, and here it
minimises the validation NLL; its conclusion names a learned combiner without describing it, so that one is ours; and
each member is calibrated first, so that losses with different scales weigh fairly.
"""

from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils import parameters_to_vector

from ferlab.recognizers.fusion import Fusion, Rule

STEPS = 400
# A Gaussian prior on the combiner, which so fades as validation rows grow. On a hundred rows it stays near `weighted`.
PRIOR_PRECISION = 10.0


class Ensemble(pl.LightningModule):
    def __init__(self, *, fusion: Fusion, rule: Rule) -> None:
        """`rule` is the one that the finished ensemble predicts by."""
        super().__init__()
        self.fusion, self.rule = fusion, rule

    def training_step(self, batch: tuple[Tensor, Tensor, Tensor]) -> Tensor:
        """The batch is every validation row: (rows, members, classes) and (rows, classes)."""
        probabilities, targets, class_weights = batch
        weighted = F.cross_entropy(self.fusion(probabilities, "weighted"), targets, class_weights)
        learned = F.cross_entropy(self.fusion(probabilities, "learned"), targets, class_weights)
        prior = parameters_to_vector(self.fusion.combiner.parameters()).square().sum() * PRIOR_PRECISION / 2
        return weighted + learned + prior / len(targets)

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.Adam(self.fusion.parameters(), lr=0.05)
        scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)
        return [optimizer], [{"scheduler": scheduler, "interval": "step"}]

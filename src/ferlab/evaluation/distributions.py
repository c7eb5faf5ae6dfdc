"""The `measures` as torchmetrics, for a LightningModule of your own: means over rows."""

import torch
from torch import Tensor
from torchmetrics import Metric

from ferlab.evaluation.measures import per_row


class _MeanOverRows(Metric):
    measure: str
    total: Tensor
    count: Tensor
    full_state_update = False
    higher_is_better = False

    def __init__(self) -> None:
        super().__init__()
        self.add_state("total", torch.tensor(0, dtype=torch.float64), "sum")
        self.add_state("count", torch.tensor(0), "sum")

    def update(self, preds: Tensor, target: Tensor) -> None:
        self.total += per_row(self.measure, preds, target).sum()
        self.count += len(target)

    def compute(self) -> Tensor:
        return self.total / self.count


class Chebyshev(_MeanOverRows):
    measure = "chebyshev"


class Clark(_MeanOverRows):
    measure = "clark"


class Canberra(_MeanOverRows):
    measure = "canberra"


class Kl(_MeanOverRows):
    measure = "kl"


class Cosine(_MeanOverRows):
    measure = "cosine"
    higher_is_better = True


class Intersection(_MeanOverRows):
    measure = "intersection"
    higher_is_better = True

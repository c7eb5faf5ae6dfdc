"""The six measures of label distribution learning (Geng 2016), as torchmetrics: means over rows.

Each compares a predicted distribution p with the true one d. Lower is better, but for Cosine and Intersection.
"""

import torch
from torch import Tensor
from torch.nn import functional as F
from torchmetrics import Metric, MetricCollection

from ferlab.evaluation.metrics import Probabilities

TINY = torch.finfo(torch.float64).eps  # stands in for a zero, as in PyLDL


class _MeanOverRows(Metric):
    total: Tensor
    count: Tensor
    full_state_update = False
    higher_is_better = False

    def __init__(self) -> None:
        super().__init__()
        self.add_state("total", torch.tensor(0, dtype=torch.float64), "sum")
        self.add_state("count", torch.tensor(0), "sum")

    def per_row(self, p: Tensor, d: Tensor) -> Tensor:
        raise NotImplementedError

    def update(self, preds: Tensor, target: Tensor) -> None:
        self.total += self.per_row(preds.double().clamp_min(TINY), target.double().clamp_min(TINY)).sum()
        self.count += len(target)

    def compute(self) -> Tensor:
        return self.total / self.count


class Chebyshev(_MeanOverRows):
    def per_row(self, p: Tensor, d: Tensor) -> Tensor:
        return (d - p).abs().amax(1)


class Clark(_MeanOverRows):
    def per_row(self, p: Tensor, d: Tensor) -> Tensor:
        return ((d - p) / (d + p)).norm(dim=1)


class Canberra(_MeanOverRows):
    def per_row(self, p: Tensor, d: Tensor) -> Tensor:
        return ((d - p).abs() / (d + p)).sum(1)


class Kl(_MeanOverRows):
    def per_row(self, p: Tensor, d: Tensor) -> Tensor:
        return (d * (d / p).log()).sum(1)


class Cosine(_MeanOverRows):
    higher_is_better = True

    def per_row(self, p: Tensor, d: Tensor) -> Tensor:
        return F.cosine_similarity(d, p)


class Intersection(_MeanOverRows):
    higher_is_better = True

    def per_row(self, p: Tensor, d: Tensor) -> Tensor:
        return torch.minimum(d, p).sum(1)


MEASURES = (Chebyshev, Clark, Canberra, Kl, Cosine, Intersection)


def distribution_scores(predicted: Probabilities, true: Probabilities) -> dict[str, float]:
    measures = MetricCollection({measure.__name__.lower(): measure() for measure in MEASURES}, compute_groups=False)
    measures.update(torch.tensor(predicted), torch.tensor(true))
    return {name: value.item() for name, value in measures.compute().items()}

"""The six measures of label distribution learning (Geng 2016).

Each compares a predicted distribution p with the true one d. Lower is better, but for cosine and intersection.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from ferlab.evaluation.metrics import Probabilities

TINY = torch.finfo(torch.float64).eps  # stands in for a zero, as in PyLDL
MEASURES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "chebyshev": lambda p, d: (d - p).abs().amax(1),
    "clark": lambda p, d: ((d - p) / (d + p)).norm(dim=1),
    "canberra": lambda p, d: ((d - p).abs() / (d + p)).sum(1),
    "kl": lambda p, d: (d * (d / p).log()).sum(1),
    "cosine": lambda p, d: F.cosine_similarity(d, p),
    "intersection": lambda p, d: torch.minimum(d, p).sum(1),
}


def per_row(measure: str, predicted: Tensor | Probabilities, true: Tensor | Probabilities) -> Tensor:
    p, d = (each if isinstance(each, Tensor) else torch.tensor(each) for each in (predicted, true))
    return MEASURES[measure](p.double().clamp_min(TINY), d.double().clamp_min(TINY))


def distribution_scores(predicted: Probabilities, true: Probabilities) -> dict[str, float]:
    return {measure: per_row(measure, predicted, true).mean().item() for measure in MEASURES}

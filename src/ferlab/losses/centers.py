"""Class centres: centre loss (Wen et al., ECCV 2016) and Island loss (Cai et al., arXiv:1710.03144).

    L_I  = ½ Σ_i ‖x_i − c_{y_i}‖²  +  λ1 Σ_j Σ_{k≠j} (cos(c_j, c_k) + 1)
    Δc_j = Σ_{i: y_i=j} (c_j − x_i) / (1 + n_j)  +  λ1/(N−1) · Σ_{k≠j} ∂cos(c_j, c_k)/∂c_j
    c_j  ← c_j − α·Δc_j, once per training batch

With λ1 = 0 this is centre loss. The pair term sends no gradient to the network: it acts only by moving the centres,
and the rule for that is not the gradient of L_I, so the centres are a buffer and the rule is written out.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ferlab import ranks
from ferlab.losses.base import batch_size

SMALLEST_NORM = 1e-6


class Centers(nn.Module):
    """Gives λ·L_I divided among the samples of the batch, the reduction that the cross-entropy beside it has."""

    positions: Tensor  # (classes, width)

    def __init__(self, *, classes: int, width: int, weight: float, pair_weight: float, center_lr: float) -> None:
        super().__init__()
        self.weight, self.pair_weight, self.center_lr = weight, pair_weight, center_lr
        self.register_buffer("positions", torch.randn(classes, width))  # at zero their cosines would be 0/0

    def forward(self, embeddings: Tensor, labels: Tensor) -> dict[str, Tensor]:
        terms = {"center": self.weight * (embeddings - self.positions[labels]).square().sum(1) / 2}
        if self.pair_weight:
            directions = F.normalize(self.positions, eps=SMALLEST_NORM)
            pairs = (directions @ directions.T + 1).fill_diagonal_(0).sum()
            terms["island"] = (self.weight * self.pair_weight * pairs / batch_size(self, labels)).expand(len(labels))
        if self.training:
            self.positions -= self.center_lr * (self._pull(embeddings.detach(), labels) + self._push())
        return terms

    def _pull(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        # A matrix product, because index_add is not repeatable on a GPU and one_hot waits for the host.
        classes = torch.arange(len(self.positions), device=labels.device)
        members = (classes[:, None] == labels).to(embeddings.dtype)  # (classes, batch)
        # Over the whole batch, so that every rank makes the same move.
        counts, sums = ranks.summed(members.sum(1, keepdim=True)), ranks.summed(members @ embeddings)
        return (counts * self.positions - sums) / (1 + counts)

    def _push(self) -> Tensor:
        norms = self.positions.norm(dim=1, keepdim=True).clamp_min(SMALLEST_NORM)
        directions = self.positions / norms
        others = directions.sum(0) - directions
        sideways = others - (others * directions).sum(1, keepdim=True) * directions
        return self.pair_weight / (len(self.positions) - 1) * sideways / norms

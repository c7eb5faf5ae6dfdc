"""The last layer of a network: embeddings (batch, width) to logits (batch, classes)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Head(nn.Module):
    pass


class LinearHead(Head, nn.Linear):
    def __init__(self, *, width: int, classes: int) -> None:
        super().__init__(width, classes)


class CosineHead(Head):
    """s·cos θ_j, where θ_j is the angle between the embedding and class j's weights."""

    def __init__(self, *, width: int, classes: int, s: float, centred: bool = False) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(classes, width)))
        self.s, self.centred = s, centred

    def directions(self) -> Tensor:
        return F.normalize(self.weight - self.weight.mean(0) if self.centred else self.weight)

    def forward(self, embeddings: Tensor) -> Tensor:
        return self.s * F.linear(F.normalize(embeddings), self.directions())

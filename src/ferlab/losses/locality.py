"""DLP-CNN's locality-preserving loss (Li, Deng and Du, CVPR 2017), which pulls each face to its neighbours.

    L = L_softmax + λ·½‖x_i − (1/k)·Σ_{x ∈ N_k(x_i)} x‖²

N_k is the k nearest embeddings of the same class. As in the paper they are sought within the batch, and count as
constants. A class with fewer than k others in the batch uses those that it has.
"""

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from ferlab.losses.base import Outputs, Targets
from ferlab.losses.softmax import Softmax


class LocalityPreserving(Softmax):
    def __init__(self, *, weight: NonNegativeFloat, neighbours: PositiveInt) -> None:
        super().__init__()
        self.weight, self.neighbours = weight, neighbours

    def forward(self, outputs: Outputs, targets: Targets) -> dict[str, Tensor]:
        pull = outputs.embeddings - self._neighbours_mean(outputs.embeddings.detach(), targets.labels)
        return super().forward(outputs, targets) | {"locality": self.weight * pull.square().sum(1) / 2}

    def _neighbours_mean(self, points: Tensor, labels: Tensor) -> Tensor:
        """A sample that is alone in its class is its own."""
        alike = (labels[:, None] == labels) & ~torch.eye(len(points), dtype=torch.bool, device=points.device)
        ranks = torch.cdist(points, points).where(alike, torch.inf).argsort(1).argsort(1)
        near = (alike & (ranks < self.neighbours)).to(points.dtype)
        counts = near.sum(1, keepdim=True)
        return torch.where(counts > 0, near @ points / counts.clamp_min(1), points)

"""Losses on a linear head: cross-entropy, alone or with class centres (see `centers`)."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat
from torch import Tensor
from torch.nn import functional as F

from ferlab.losses.base import Loss, Outputs, Targets
from ferlab.losses.centers import Centers

CenterRate = Annotated[float, Field(gt=0, le=1)]


class Softmax(Loss):
    def __init__(self, *, smoothing: Annotated[float, Field(ge=0, lt=1)] | None = None) -> None:
        super().__init__()
        self.smoothing = smoothing or 0.0

    def forward(self, outputs: Outputs, targets: Targets) -> dict[str, Tensor]:
        return {
            "softmax": F.cross_entropy(outputs.logits, targets.labels, reduction="none", label_smoothing=self.smoothing)
        }


class Island(Softmax):
    """L_softmax + λ·L_I."""

    def __init__(
        self,
        *,
        classes: int,
        width: int,
        weight: NonNegativeFloat,
        pair_weight: NonNegativeFloat,
        center_lr: CenterRate,
    ) -> None:
        super().__init__()
        self.centers = Centers(
            classes=classes, width=width, weight=weight, pair_weight=pair_weight, center_lr=center_lr
        )

    def forward(self, outputs: Outputs, targets: Targets) -> dict[str, Tensor]:
        return super().forward(outputs, targets) | self.centers(outputs.embeddings, targets.labels)


class Center(Island):
    """Island loss without the term that pushes the centres apart."""

    def __init__(self, *, classes: int, width: int, weight: NonNegativeFloat, center_lr: CenterRate) -> None:
        super().__init__(classes=classes, width=width, weight=weight, pair_weight=0, center_lr=center_lr)

"""Losses on a cosine head, which ask the true class to win by a margin.

AM-Softmax (Wang et al., IEEE Signal Processing Letters 2018) gives the true class the logit s·(cos θ − m), and the
others s·cos θ. The cosine loss (Wu et al. 2019) is L_AM + λ·L_I, with L_I on the embeddings before they are normalised.

ArcFace (Deng et al., CVPR 2019) gives the true class s·cos(θ + m), with m in radians. The angular-distance loss
(Su and Wang 2021) is L_Arc + λ·L_I + NLL(log-softmax).
"""

import math
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor
from torch.nn import functional as F

from ferlab.losses.base import Loss, Outputs, Targets, batch_size
from ferlab.losses.centers import Centers
from ferlab.losses.heads import CosineHead
from ferlab.losses.softmax import CenterRate, Island
from ferlab.parts import Spec

Margin = Annotated[float, Field(ge=0, lt=2)]  # two cosines differ by 2 at the most
Angle = Annotated[float, Field(ge=0, le=math.pi / 2)]
SMALLEST_SINE = 1e-3  # at cos θ = ±1 the sine has an infinite slope


class AmSoftmax(Loss):
    term = "am_softmax"

    def __init__(self, *, s: PositiveFloat, m: Margin) -> None:
        super().__init__()
        self.s, self.m = s, m

    @staticmethod
    def head(settings: Spec) -> Spec:
        return {"_target_": "ferlab.losses.CosineHead", "s": settings["s"]}

    def forward(self, outputs: Outputs, targets: Targets) -> dict[str, Tensor]:
        true_class = targets.labels[:, None]
        cosines = outputs.logits.gather(1, true_class) / self.s
        logits = outputs.logits.scatter(1, true_class, self.s * self.with_margin(cosines))
        return {self.term: F.cross_entropy(logits, targets.labels, reduction="none")}

    def with_margin(self, cosines: Tensor) -> Tensor:
        return cosines - self.m


class Cosine(AmSoftmax):
    def __init__(
        self,
        *,
        classes: int,
        width: int,
        s: PositiveFloat,
        m: Margin,
        weight: NonNegativeFloat,
        pair_weight: NonNegativeFloat,
        center_lr: CenterRate,
    ) -> None:
        super().__init__(s=s, m=m)
        self.centers = Centers(
            classes=classes, width=width, weight=weight, pair_weight=pair_weight, center_lr=center_lr
        )

    def forward(self, outputs: Outputs, targets: Targets) -> dict[str, Tensor]:
        return super().forward(outputs, targets) | self.centers(outputs.embeddings, targets.labels)


class ArcFace(AmSoftmax):
    term = "arcface"

    def __init__(self, *, s: PositiveFloat, m: Angle) -> None:
        super().__init__(s=s, m=m)

    @staticmethod
    def head(settings: Spec) -> Spec:
        # The margin costs least at θ = π. On a few noisy classes, free weights all line up, every embedding points the
        # other way, and training stays there. Weights that sum to zero cannot line up.
        return {**AmSoftmax.head(settings), "centred": True}

    def with_margin(self, cosines: Tensor) -> Tensor:
        sines = (1 - cosines.square()).clamp_min(SMALLEST_SINE**2).sqrt()
        widened = cosines * math.cos(self.m) - sines * math.sin(self.m)
        # Past θ = π − m, cos(θ + m) would rise again and reward a worse angle.
        return widened.where(cosines > -math.cos(self.m), cosines - self.m * math.sin(self.m))


class Angular(Island):
    """The model's linear head gets the log-softmax term. The ArcFace term has weights of its own, for training only."""

    def __init__(
        self,
        *,
        classes: int,
        width: int,
        s: PositiveFloat,
        m: Angle,
        weight: NonNegativeFloat,
        pair_weight: NonNegativeFloat,
        center_lr: CenterRate,
        nll_reduction: Literal["sum", "mean"],
    ) -> None:
        super().__init__(classes=classes, width=width, weight=weight, pair_weight=pair_weight, center_lr=center_lr)
        self.arc_head, self.arcface = CosineHead(width=width, classes=classes, s=s), ArcFace(s=s, m=m)
        self.nll_reduction = nll_reduction

    def forward(self, outputs: Outputs, targets: Targets) -> dict[str, Tensor]:
        terms = super().forward(outputs, targets)
        if self.nll_reduction == "sum":
            terms["softmax"] = terms["softmax"] * batch_size(self, targets.labels)
        return terms | self.arcface(outputs._replace(logits=self.arc_head(outputs.embeddings)), targets)

"""Su and Wang, "Facial expression recognition based on angular distance loss and small-scale kernel network",
Telecommunication Engineering 61(4), 2021. The network is `backbones.SpamCnn`, and the loss `losses.Angular`:

    L = L_Arc + λ·L_I + Σ_i NLL_i        on a 3-d embedding, with AdaBound

The last term is summed over the batch. AdaBound ends as SGD, whose steps grow with the loss, so that sum takes steps
128 times the usual size. The paper does not say how it stayed stable. Its results and protocol match a public code
base that clips each gradient element to ±0.1, and so does this method. That departure is `method.clip`.
"""

from typing import Any

from pydantic import PositiveFloat
from torch.optim import Optimizer

from ferlab.methods.classifier import Classifier


class SpamCnn(Classifier):
    def __init__(self, *, clip: PositiveFloat | None, **parts: Any) -> None:
        super().__init__(**parts)
        self.clip = clip

    def configure_gradient_clipping(
        self, optimizer: Optimizer, gradient_clip_val: float | None = None, gradient_clip_algorithm: str | None = None
    ) -> None:
        if gradient_clip_val is None:  # the user's trainer.gradient_clip_val comes first
            gradient_clip_val, gradient_clip_algorithm = self.clip, "value"
        super().configure_gradient_clipping(optimizer, gradient_clip_val, gradient_clip_algorithm)

from typing import NamedTuple

from torch import Tensor, nn

from ferlab import ranks
from ferlab.parts import Spec


class Outputs(NamedTuple):
    embeddings: Tensor  # (batch, width), float32
    logits: Tensor  # (batch, classes), float32, with no margin


class Targets(NamedTuple):
    labels: Tensor  # (batch,)
    distributions: Tensor  # (batch, classes); one-hot where the data set has no votes


class Loss(nn.Module):
    """Maps outputs and targets to named terms, each with a value per sample. Training minimises their mean sum.

    The constructor gets `classes` and `width` if it has parameters of those names. `forward` runs in float32.
    """

    learns_distributions = False

    def __init__(self) -> None:  # not nn.Module's, whose signature would pass for taking any setting
        super().__init__()

    @staticmethod
    def head(settings: Spec) -> Spec:
        """The last layer, given this loss's settings. The model owns it, so that predicting needs no loss."""
        return {"_target_": "ferlab.losses.LinearHead"}

    def forward(self, outputs: Outputs, targets: Targets) -> dict[str, Tensor]:
        raise NotImplementedError


def batch_size(loss: nn.Module, labels: Tensor) -> int:
    """That of the whole batch. Under DDP the ranks share each training batch, and take validation batches in turn."""
    return len(labels) * (ranks.count() if loss.training else 1)

"""Learning from votes: KL(d ‖ p) = Σ_j d_j·ln(d_j / p_j), for the vote distribution d."""

from torch import Tensor
from torch.nn import functional as F

from ferlab.losses.base import Loss, Outputs, Targets


class Kl(Loss):
    learns_distributions = True

    def forward(self, outputs: Outputs, targets: Targets) -> dict[str, Tensor]:
        return {"kl": F.kl_div(outputs.logits.log_softmax(1), targets.distributions, reduction="none").sum(1)}

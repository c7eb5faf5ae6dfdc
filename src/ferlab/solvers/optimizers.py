"""Optimizers, fused where PyTorch has a fused kernel."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, optim

from ferlab.solvers.muon import Muon

Parameters = Iterable[Tensor]
Momentum = Annotated[float, Field(ge=0, lt=1)]


def adam(parameters: Parameters, *, lr: PositiveFloat, weight_decay: NonNegativeFloat) -> optim.Optimizer:
    return optim.Adam(parameters, lr, weight_decay=weight_decay, fused=True)


def adamw(parameters: Parameters, *, lr: PositiveFloat, weight_decay: NonNegativeFloat) -> optim.Optimizer:
    return optim.AdamW(parameters, lr, weight_decay=weight_decay, fused=True)


def sgd(
    parameters: Parameters,
    *,
    lr: PositiveFloat,
    momentum: Momentum,
    weight_decay: NonNegativeFloat,
) -> optim.Optimizer:
    return optim.SGD(parameters, lr, momentum, weight_decay=weight_decay, fused=True)


def muon(
    parameters: Parameters,
    *,
    lr: PositiveFloat,
    adamw_lr: PositiveFloat,
    momentum: Momentum,
    weight_decay: NonNegativeFloat,
) -> optim.Optimizer:
    return Muon(parameters, lr=lr, adamw_lr=adamw_lr, momentum=momentum, weight_decay=weight_decay)


def adabound(
    parameters: Parameters,
    *,
    lr: PositiveFloat,
    final_lr: PositiveFloat,
    gamma: PositiveFloat,
    weight_decay: NonNegativeFloat,
) -> optim.Optimizer:
    """Luo et al., ICLR 2019: Adam whose step sizes are clipped to bounds that close in on SGD at `final_lr`."""
    from pytorch_optimizer import AdaBound  # slow to import

    # The library decouples weight decay by default, which the authors' code does not.
    return AdaBound(
        list(parameters), lr, final_lr=final_lr, gamma=gamma, weight_decay=weight_decay, weight_decouple=False
    )

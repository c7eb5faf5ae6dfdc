"""Optimizers, fused where PyTorch has a fused kernel."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn, optim

from ferlab.solvers.muon import Muon

Parameters = Iterable[Tensor]
Momentum = Annotated[float, Field(ge=0, lt=1)]
BATCH_NORM_RATE, OTHER_RATE = 0.003, 0.0003  # chosen on validation, with ResNet-18 and ViT-Tiny


def adam(parameters: Parameters, *, lr: PositiveFloat, weight_decay: NonNegativeFloat) -> optim.Optimizer:
    return optim.Adam(parameters, lr, weight_decay=weight_decay, fused=True)


def adamw(parameters: Parameters, *, lr: PositiveFloat, weight_decay: NonNegativeFloat) -> optim.Optimizer:
    return optim.AdamW(parameters, lr, weight_decay=weight_decay, fused=True)


def adamw_finetune(
    parameters: Parameters, *, network: nn.Module, lr: PositiveFloat | None, weight_decay: NonNegativeFloat
) -> optim.Optimizer:
    """Batch norm undoes a change in a layer's scale. Without it, the rate that suits a ResNet wipes out the weights."""
    has_batch_norm, has_layer_norm = (
        any(isinstance(layer, kind) for layer in network.modules()) for kind in (nn.BatchNorm2d, nn.LayerNorm)
    )
    usual = BATCH_NORM_RATE if has_batch_norm and not has_layer_norm else OTHER_RATE
    return adamw(parameters, lr=lr or usual, weight_decay=weight_decay)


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

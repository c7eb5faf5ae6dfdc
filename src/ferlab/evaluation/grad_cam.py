"""Grad-CAM (Selvaraju et al., ICCV 2017), for any backbone: its layers are found by running it."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

from ferlab.recognizers import Recognizer

LEAST_SIDE = 4  # if there is one so fine: on a coarser map, the eyes share a cell with the nose


@torch.enable_grad()
def grad_cam(recognizer: Recognizer, trunk: nn.Module, inputs: Sequence[Tensor]) -> Tensor | None:
    """(batch, side, side) from 0 to 1, for the predicted class, at the last of the trunk's coarsest maps.

    None if the trunk has no learned map, as with local binary patterns.
    """
    outputs: list[Tensor] = []

    def keep(module: nn.Module, given: Any, output: Any) -> None:
        if isinstance(output, Tensor) and output.requires_grad and _side(output) > 1:
            outputs.append(output)

    with ExitStack() as hooks:
        for module in trunk.modules():
            hooks.enter_context(module.register_forward_hook(keep))
        logits = recognizer(*inputs)
    if not (sides := set(map(_side, outputs))):
        return None
    side = min((each for each in sides if each >= LEAST_SIDE), default=max(sides))
    coarsest = [output for output in outputs if _side(output) == side]
    gradients = torch.autograd.grad(logits.amax(1).sum(), coarsest, materialize_grads=True)
    # Past its last attention, a transformer's patches no longer reach its class token.
    pairs = [(_as_maps(output.detach()), _as_maps(each)) for output, each in zip(coarsest, gradients, strict=True)]
    maps, gradient = next((pair for pair in reversed(pairs) if pair[1].any()), pairs[-1])
    heat = (gradient.mean((2, 3), keepdim=True) * maps).sum(1).relu()
    return heat / heat.amax((1, 2), keepdim=True).clamp_min(torch.finfo(heat.dtype).tiny)


def _side(output: Tensor) -> int:
    if output.ndim == 4 and output.shape[2] in (output.shape[1], output.shape[3]):
        return output.shape[2]
    return math.isqrt(output.shape[1]) if output.ndim == 3 else 0


def _as_maps(output: Tensor) -> Tensor:
    """(batch, channels, side, side) from that, from channels last, or from tokens that end in the patches."""
    side = _side(output)
    if output.ndim == 3:
        return output[:, -(side**2) :].unflatten(1, (side, side)).movedim(3, 1)
    return output if output.shape[3] == side else output.movedim(3, 1)

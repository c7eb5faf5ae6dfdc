"""Muon (Jordan et al. 2024) for convolutions, and AdamW for every other weight.

    m ← β·m + (1 − β)·g        u = (1 − β)·g + β·m        W ← (1 − lr·λ)·W − lr·√max(1, rows/columns)·orth(u)

A convolution is read as a matrix with a row per output channel, and orth brings its singular values near 1, so that
rare directions learn as fast as common ones. torch.optim.Muon is the same rule, but takes only plain matrices.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from ferlab.devices import has_bfloat16
from ferlab.graphs import Replayed

A, B, C = 3.4445, -4.7750, 2.0315  # of the Newton-Schulz polynomial, which is applied five times


class Muon(torch.optim.Optimizer):
    def __init__(
        self, parameters: Iterable[Tensor], *, lr: float, momentum: float, weight_decay: float, adamw_lr: float
    ) -> None:
        weights = list(parameters)
        kernels = {"params": [weight for weight in weights if weight.ndim >= 4], "lr": lr, "momentum": momentum}
        # "fused" has a loaded state's step counts go to the weights' device.
        others = {"params": [weight for weight in weights if weight.ndim < 4], "lr": adamw_lr, "fused": True}
        super().__init__([kernels, others], {"weight_decay": weight_decay})
        self._orthogonalised = Replayed(lambda *updates: [_orthogonal_kernel(update) for update in updates])

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        for group, rule in zip(self.param_groups, (self._muon, self._adamw), strict=True):
            if weights := [weight for weight in group["params"] if weight.grad is not None]:
                with torch.no_grad():
                    rule(weights, [weight.grad for weight in weights], group)
        return loss

    def _muon(self, weights: list[Tensor], gradients: list[Tensor], group: dict[str, Any]) -> None:
        means = self._kept("mean", weights)
        torch._foreach_lerp_(means, gradients, 1 - group["momentum"])
        updates = self._orthogonalised(*torch._foreach_lerp(gradients, means, group["momentum"]))
        torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
        torch._foreach_add_(weights, updates, alpha=-group["lr"])

    def _adamw(self, weights: list[Tensor], gradients: list[Tensor], group: dict[str, Any]) -> None:
        steps = self._kept("step", weights, lambda weight: weight.new_zeros((), dtype=torch.float32))
        means, squares = self._kept("mean", weights), self._kept("square", weights)
        constants: dict[str, Any] = {"beta1": 0.9, "beta2": 0.99, "eps": 1e-8, "amsgrad": False, "maximize": False}
        rates = {key: group[key] for key in ("lr", "weight_decay", "fused")}
        adamw(weights, gradients, means, squares, [], steps, **constants, **rates)

    def _kept(
        self, name: str, weights: list[Tensor], first: Callable[[Tensor], Tensor] = torch.zeros_like
    ) -> list[Tensor]:
        for weight in weights:
            if name not in self.state[weight]:
                self.state[weight][name] = first(weight)
        return [self.state[weight][name] for weight in weights]


def _orthogonal_kernel(update: Tensor) -> Tensor:
    """For (..., outputs, inputs, height, width). Leading dimensions count separate convolutions."""
    last = update.movedim(-3, -1)  # the order of columns is free, and this one needs no copy
    matrices = last.reshape(-1, last.shape[-4], last.shape[-3:].numel())
    scale = max(1, matrices.shape[1] / matrices.shape[2]) ** 0.5
    # In the update's own layout and precision, or adding it would take a kernel per weight.
    return torch.mul(orthogonalise(matrices).reshape(last.shape).movedim(-1, -3), scale, out=torch.empty_like(update))


def orthogonalise(matrices: Tensor) -> Tensor:
    """Keep the singular vectors of each of (count, rows, columns), and bring the singular values near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp_min(1e-7)
    x = x.bfloat16() if has_bfloat16(x.device) else x
    if x.device.type == "cpu":  # where the arithmetic counts, and not the number of kernels
        x = x.squeeze(0)  # a batched product would copy its transposed operand
        return _step(_two_steps(_two_steps(x))).view(matrices.shape)
    return _step(_step(_step(_step(_step(x)))))


def _step(x: Tensor) -> Tensor:
    """Newton-Schulz: x ← (a + p)·x, with p = b·G + c·G² and G = x·xᵀ."""
    return _plus_product(x, _polynomial(x @ x.mT), x, beta=A)


def _two_steps(x: Tensor) -> Tensor:
    """The second G follows from the first, which spares two of four products with the wide x.

    A third step of this kind would double the rounding error in bfloat16.
    """
    gram = x @ x.mT
    first = _polynomial(gram)
    half = _plus_product(gram, first, gram, beta=A)
    second = _polynomial(_plus_product(half, half, first, beta=A))
    return _plus_product(x, _plus_product(first + second, second, first, beta=A), x, beta=A * A)


def _polynomial(gram: Tensor) -> Tensor:
    return _plus_product(gram, gram, gram, beta=B, alpha=C)


def _plus_product(term: Tensor, left: Tensor, right: Tensor, *, beta: float, alpha: float = 1) -> Tensor:
    """β·term + α·left·right"""
    return (torch.addmm if term.ndim == 2 else torch.baddbmm)(term, left, right, beta=beta, alpha=alpha)

"""Batch norm for maps of few channels, on a CPU.

PyTorch's kernel works along the channels, so eight of them leave its vector registers half empty, and the running sums
of two threads share a cache line. Channels-last memory can just as well be read as rows of several pixels each. The
same kernels then run on wide rows, and their per-lane sums are added up by channel. The function is the same.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

LANES = 128


class NarrowBatchNorm(nn.BatchNorm2d):
    def forward(self, input: Tensor) -> Tensor:
        fits = LANES % self.num_features == 0 and input.numel() % LANES == 0 and input.numel() > LANES
        if not (self.training and fits and input.device.type == "cpu"):
            return super().forward(input)
        running_mean, running_variance, batches = self.buffers()
        with torch.no_grad():
            mean, variance = _statistics(_rows(input), running_mean)
            count = input.numel() // self.num_features
            running_mean.lerp_(mean, self.momentum or 0)
            running_variance.lerp_(variance * count / (count - 1), self.momentum or 0)
            batches += 1
        return _Normalise.apply(input, self.weight, self.bias, mean, variance, self.eps)


def _rows(maps: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1).reshape(-1, LANES)


def _as_maps(rows: Tensor, shape: torch.Size) -> Tensor:
    """Detached, as autograd would copy a view whole for the in-place ReLU that follows."""
    batch, channels, height, width = shape
    return rows.view(batch, height, width, channels).permute(0, 3, 1, 2).detach()


def _statistics(rows: Tensor, like: Tensor) -> tuple[Tensor, Tensor]:
    # The spare running statistics make it answer in their precision, and not in bfloat16.
    by_lane = torch.batch_norm_update_stats(rows, like.new_zeros(LANES), like.new_ones(LANES), 0)
    means, variances = (statistic.view(-1, len(like)) for statistic in by_lane)
    return means.mean(0), variances.mean(0) + means.var(0, correction=0)


def _by_lane(*by_channel: Tensor) -> list[Tensor]:
    return [values.repeat(LANES // len(values)) for values in by_channel]


class _Normalise(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, maps: Tensor, weight: Tensor, bias: Tensor, mean: Tensor, variance: Tensor, eps: float
    ) -> Tensor:
        context.save_for_backward(maps, weight, mean, variance)
        context.eps = eps
        return _as_maps(_affine(_rows(maps), mean, variance, weight, bias, eps), maps.shape)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        maps, weight, mean, variance = context.saved_tensors
        rows, gradient, inverse = _rows(maps), _rows(gradient), (variance + context.eps).rsqrt()
        lane_weight, *saved = _by_lane(weight, mean, inverse)
        _, *sums = torch.ops.aten.native_batch_norm_backward(
            gradient, rows, lane_weight, None, None, *saved, True, context.eps, [False, True, True]
        )
        of_weight, of_bias = (total.view(-1, len(weight)).sum(0) for total in sums)
        # gain·(g − mean(g) − x̂·mean(g·x̂)). The gain is rounded once for all three terms, so that they still cancel.
        gain = (weight * inverse).to(rows.dtype)
        share = -gain.to(weight.dtype) * len(weight) / rows.numel()
        through_statistics = _affine(rows, mean, variance, share * of_weight, share * of_bias, context.eps)
        of_rows = through_statistics.addcmul_(gradient, *_by_lane(gain))
        return _as_maps(of_rows, maps.shape), of_weight, of_bias, None, None, None


def _affine(rows: Tensor, mean: Tensor, variance: Tensor, weight: Tensor, bias: Tensor, eps: float) -> Tensor:
    """weight·x̂ + bias in one pass, with float32 inside."""
    mean, variance, weight, bias = _by_lane(mean, variance, weight, bias)
    return F.batch_norm(rows, mean, variance, weight, bias, eps=eps)

"""Layers whose library versions take longer on a CPU than the convolutions between them."""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def chance(shape: tuple[int, ...], probability: float, device: torch.device) -> Tensor:
    """True with the given probability, to within 2⁻¹⁶. Cuts each 64 random bits into four draws."""
    count = torch.Size(shape).numel()
    bits = torch.empty(-(-count // 4), dtype=torch.int64, device=device).random_(-(2**63), None)
    return bits.view(torch.int16)[:count].view(shape) < round(probability * 2**16) - 2**15


class Mish(nn.Mish):
    def forward(self, input: Tensor) -> Tensor:
        if input.dtype == torch.bfloat16 and input.device.type == "cpu":
            return _TabulatedMish.apply(input.movedim(1, -1).contiguous()).movedim(-1, 1)
        return super().forward(input)


class _TabulatedMish(torch.autograd.Function):
    """bfloat16 has only 65,536 values, and looking one up is several times as fast as computing it."""

    @staticmethod
    def forward(context: Any, maps: Tensor) -> Tensor:
        context.save_for_backward(maps)
        return _look_up(_mish_tables()[0], maps)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return _look_up(_mish_tables()[1], *context.saved_tensors).mul_(gradient)


@cache
def _mish_tables() -> tuple[Tensor, Tensor]:
    every_value = torch.arange(2**16).to(torch.uint16).view(torch.bfloat16)
    return F.mish(every_value), torch.ops.aten.mish_backward(torch.ones_like(every_value), every_value)


def _look_up(table: Tensor, maps: Tensor) -> Tensor:
    return table.index_select(0, maps.view(torch.uint16).flatten().int()).view(maps.shape)


class Dropout(nn.Module):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, maps: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return maps
        last = maps.movedim(1, -1)
        kept = ~chance(last.shape, self.rate, maps.device)
        return (last * (kept.view(torch.uint8).to(maps.dtype) * (1 / (1 - self.rate)))).movedim(-1, 1)


class DropBlock(nn.Module):
    """Ghiasi et al. (2018): zero 3x3 blocks that lie wholly in the map, each channel its own, and rescale the rest."""

    SIDE = 3

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, maps: Tensor) -> Tensor:
        if not self.training:
            return maps
        batch, channels, height, width = maps.shape
        rows, columns = height - self.SIDE + 1, width - self.SIDE + 1
        gamma = self.rate / self.SIDE**2 * height * width / (rows * columns)
        corners = chance((batch, rows, columns, channels), gamma, maps.device).view(torch.uint8)
        grown = F.pad(corners, (0, 0, 2, 2, 2, 2))
        grown = grown[:, 2:] | grown[:, 1:-1] | grown[:, :-2]
        kept = (grown[:, :, 2:] | grown[:, :, 1:-1] | grown[:, :, :-2]) ^ 1
        mask = kept.to(maps.dtype)
        scale = mask.numel() / mask.sum().float().clamp_min(1)
        return maps * mask.mul_(scale).permute(0, 3, 1, 2)

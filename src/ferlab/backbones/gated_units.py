"""gACNN's gated units. Any number of them run side by side in the channels, each with weights of its own."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def _start_weights(*shape: int) -> Tensor:
    """For (units, outputs, inputs, ...): what nn.Linear and nn.Conv2d draw for each unit."""
    bound = math.prod(shape[2:]) ** -0.5
    return torch.empty(shape).uniform_(-bound, bound)


class UnitConv(nn.Module):
    """Convolution, batch norm and ReLU, from (batch, units * inputs, side, side) to units * outputs channels."""

    def __init__(self, units: int, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(
            _start_weights(units, outputs, kernel, kernel, inputs).movedim(4, 2)
        )  # channels-last
        self.norm = nn.BatchNorm2d(units * outputs)

    def forward(self, maps: Tensor) -> Tensor:
        units, *_, kernel = self.weight.shape
        return self.norm(F.conv2d(maps, self.weight.flatten(0, 1), padding=kernel // 2, groups=units)).relu_()


class UnitLinear(nn.Module):
    """From (batch, units, *inputs) to (batch, units, outputs)."""

    def __init__(self, units: int, outputs: int, *inputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(_start_weights(units, outputs, *inputs))
        self.bias = nn.Parameter(torch.zeros(units, 1, outputs))

    def forward(self, values: Tensor) -> Tensor:
        vectors, weight = values.flatten(2).transpose(0, 1), self.weight.flatten(2).transpose(1, 2)
        return torch.baddbmm(self.bias, vectors, weight).transpose(0, 1)


class Gates(nn.Module):
    """From the units' last maps to a weight between 0 and 1 for each: (batch, units)."""

    def __init__(self, units: int, channels: int, width: int) -> None:
        super().__init__()
        self.units, hidden = units, width // 2
        self.conv = UnitConv(units, channels, width, 1)
        self.hidden, self.hidden_norm = UnitLinear(units, hidden, width), nn.BatchNorm1d(units * hidden)
        self.score, self.score_norm = UnitLinear(units, 1, hidden), nn.BatchNorm1d(units)

    def forward(self, maps: Tensor) -> Tensor:
        pooled = self.conv(F.max_pool2d(maps, 2, ceil_mode=True)).permute(0, 2, 3, 1).mean((1, 2))
        hidden = self.hidden_norm(self.hidden(pooled.unflatten(1, (self.units, -1))).flatten(1)).relu()
        return self.score_norm(self.score(hidden.unflatten(1, (self.units, -1))).flatten(1)).sigmoid()


class GatedUnits(nn.Module):
    """`convs` end in maps of `channels` by `side` by `side` for each unit. Without a `gate_width`, every gate is 1."""

    def __init__(
        self, convs: nn.Module, *, units: int, channels: int, side: int, width: int, gate_width: int | None
    ) -> None:
        super().__init__()
        self.convs, self.units = convs, units
        self.linear = UnitLinear(units, width, side, side, channels)  # channels last, as the maps lie in memory
        self.gates = Gates(units, channels, gate_width) if gate_width else None

    def forward(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """The vectors (batch, units, width) before their gates, and those gates (batch, units)."""
        maps = self.convs(maps)
        # Permuted before it is split, or the gradient would come back channels-first.
        vectors = self.linear(maps.permute(0, 2, 3, 1).unflatten(3, (self.units, -1)).movedim(3, 1)).relu()
        return vectors, self.gates(maps) if self.gates else torch.ones_like(vectors[..., 0])


def local_units(units: int, inputs: int, patch: int, channels: int, width: int, gate_width: int | None) -> GatedUnits:
    convs = nn.Sequential(UnitConv(units, inputs, channels, 3), UnitConv(units, channels, channels, 3))
    return GatedUnits(convs, units=units, channels=channels, side=patch, width=width, gate_width=gate_width)


def global_unit(inputs: int, side: int, channels: int, width: int, gate_width: int | None) -> GatedUnits:
    later = (UnitConv(1, channels, channels, 3) for _ in range(2))
    convs = nn.Sequential(UnitConv(1, inputs, channels, 3), nn.AvgPool2d(2), *later)
    return GatedUnits(convs, units=1, channels=channels, side=side // 2, width=width, gate_width=gate_width)

"""Histograms of uniform local binary patterns (Ojala et al. 2002) over a grid of cells. Nothing here is learned."""

import torch
from pydantic import PositiveInt
from torch import Tensor

from ferlab.backbones.base import Backbone

RING = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))  # (down, across), clockwise
BINS = 59  # the 58 patterns with at most two changes around the ring, and one for the rest


class Lbp(Backbone):
    bin_of_pattern: Tensor
    cell_of_pixel: Tensor

    def __init__(self, *, image_size: int, grid: PositiveInt, radius: PositiveInt) -> None:
        super().__init__()
        self.grid, self.radius = grid, radius
        uniform = torch.tensor([(code ^ (code >> 1 | (code & 1) << 7)).bit_count() <= 2 for code in range(256)])
        self.register_buffer("bin_of_pattern", torch.where(uniform, uniform.cumsum(0) - 1, BINS - 1), persistent=False)
        side = max(image_size - 2 * radius, 1)
        band = torch.arange(side) * grid // side
        self.register_buffer("cell_of_pixel", band[:, None] * grid + band, persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        grey, side = images.mean(1), len(self.cell_of_pixel)

        def shifted(down: int, across: int) -> Tensor:
            top, left = self.radius * (1 + down), self.radius * (1 + across)
            return grey[:, top : top + side, left : left + side]

        patterns = sum((shifted(*place) >= shifted(0, 0)).long() << bit for bit, place in enumerate(RING))
        slots = (self.cell_of_pixel * BINS + self.bin_of_pattern[patterns]).flatten(1)
        counts = grey.new_zeros(len(grey), self.grid**2 * BINS).scatter_add(1, slots, torch.ones_like(slots).to(grey))
        return counts / side**2

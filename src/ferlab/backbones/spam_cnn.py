"""The small-kernel network of Su and Wang (2021), with spatial pyramid attention and low-level feature masking.

Five stages of two 3x3 convolutions, at sides 44, 22, 11, 6 and 3 for a 44 px crop. The paper's layer table is lost,
so the depth and the widths (1, 2, 4, 8 and 8 times `width`) are ours.
"""

from itertools import pairwise
from typing import Annotated, Literal

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from ferlab.backbones.base import Backbone
from ferlab.backbones.layers import DropBlock, Mish

STAGE_WIDTHS = (1, 2, 4, 8, 8)
LARGE_SIDE = 11  # attention and DropBlock act on maps of this side and more
PYRAMID = (1, 2, 4)
REDUCTION = 16
LEVELS = {"x4": 1, "x3": 2, "x2": 3, "x1": 4}  # the paper's names for the stages' last maps, from side 22 down to 3


class AttentionUnit(nn.Module):
    """x + SPAM(conv1x1(x)). SPAM (Guo et al. 2020) weighs each channel by an MLP on a pyramid of average pools."""

    pyramid: Tensor

    def __init__(self, width: int, side: int) -> None:
        super().__init__()
        self.pointwise = nn.Sequential(nn.Conv2d(width, width, 1, bias=False), nn.BatchNorm2d(width))
        # Pooling an axis is a product with a matrix (cells, side). Stacked, the pools take one pass over the maps.
        pools = [F.adaptive_avg_pool1d(torch.eye(side), cells).T for cells in PYRAMID]
        self.register_buffer("pyramid", torch.cat(pools), persistent=False)
        hidden = max(width // REDUCTION, 4)
        self.mlp = nn.Sequential(
            nn.Linear(sum(cells**2 for cells in PYRAMID) * width, hidden, bias=False),
            nn.ReLU(),
            nn.Linear(hidden, width, bias=False),
            nn.Sigmoid(),
        )

    def forward(self, maps: Tensor) -> Tensor:
        mixed = self.pointwise(maps)
        return torch.addcmul(maps, mixed, self.mlp(self.pooled(mixed))[:, :, None, None])

    def pooled(self, maps: Tensor) -> Tensor:
        batch, channels, side, _ = maps.shape
        rows = torch.bmm(self.pyramid.expand(batch, -1, -1), maps.permute(0, 2, 3, 1).flatten(2))
        strips = rows.view(batch, -1, side, channels).split(PYRAMID, 1)  # each (batch, cells, side, channels)
        return torch.cat(
            [(pool @ strip).flatten(1) for pool, strip in zip(self.pyramid.split(PYRAMID), strips, strict=True)], 1
        )


class _Fusion(nn.Module):
    """BN(conv1x1(concat(finer, upsampled coarser))). Convolving the coarser map before upsampling it is the same."""

    def __init__(self, coarser: int | None, finer: int, outputs: int) -> None:
        super().__init__()
        self.coarser = nn.Conv2d(coarser, outputs, 1, bias=False) if coarser else None
        self.finer = nn.Conv2d(finer, outputs, 1, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, coarser: Tensor, finer: Tensor) -> Tensor:
        fused = self.finer(finer)
        if self.coarser is not None:
            fused = fused + F.interpolate(self.coarser(coarser), finer.shape[2:], mode="bilinear").to(fused.dtype)
        return self.norm(fused)


class Masking(nn.Module):
    """low ⊙ softmax over channels of x_fuse, where x_fuse joins the levels from the coarsest to the finest."""

    def __init__(self, widths: list[int], low_width: int) -> None:
        super().__init__()
        # Each fusion keeps the finer level's width, but the last goes to that of the map which it masks.
        pairs: list[tuple[int | None, int]] = [*pairwise(widths)] or [(None, widths[0])]
        outputs = [*widths[1:-1], low_width]
        self.fusions = nn.ModuleList(_Fusion(*pair, width) for pair, width in zip(pairs, outputs, strict=True))

    def forward(self, low: Tensor, levels: list[Tensor]) -> Tensor:
        fused = levels[0]
        for fusion, finer in zip(self.fusions, levels[1:] or levels, strict=True):
            fused = fusion(fused, finer)
        weights = fused.permute(0, 2, 3, 1).softmax(3)  # along memory, which is channels-last
        return (low.permute(0, 2, 3, 1) * weights).permute(0, 3, 1, 2)


class SpamCnn(Backbone):
    def __init__(
        self,
        *,
        channels: int,
        image_size: int,
        width: PositiveInt,
        attention: bool,
        dropblock: Annotated[float, Field(ge=0, lt=1)],
        mask_from: Literal["x1", "x2", "x3", "x4", "pool", "none"],
    ) -> None:
        super().__init__()
        widths = [factor * width for factor in STAGE_WIDTHS]
        self.stages = nn.ModuleList()
        for stage, (inputs, outputs) in enumerate(pairwise([channels, *widths])):
            side = -(-image_size // 2**stage)
            layers: list[nn.Module] = []
            for position, layer_inputs in enumerate((inputs, outputs)):
                if attention and side >= LARGE_SIDE and (stage, position) != (0, 0):
                    layers.append(AttentionUnit(layer_inputs, side))
                layers += [nn.Conv2d(layer_inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), Mish()]
                if dropblock and side >= LARGE_SIDE:
                    layers.append(DropBlock(dropblock))
            self.stages.append(nn.Sequential(*layers))
        self.pool = nn.MaxPool2d(2, ceil_mode=True)
        self.mask_from = mask_from
        self.masking = Masking(widths[LEVELS[mask_from] : 0 : -1], width) if mask_from in LEVELS else None

    def forward(self, images: Tensor) -> Tensor:
        low = self.pool(self.stages[0](images))
        maps = [self.stages[1](low)]
        for stage in self.stages[2:]:
            maps.append(stage(self.pool(maps[-1])))
        if self.masking is not None:
            low = self.masking(low, maps[: LEVELS[self.mask_from]][::-1])
        features = maps[-1].mean((2, 3))
        return features if self.mask_from == "none" else torch.cat([features, low.mean((2, 3))], 1)

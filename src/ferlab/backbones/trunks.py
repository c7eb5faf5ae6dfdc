"""The first part of FER-AM: from images to a feature map (batch, channels, side, side)."""

from pathlib import Path

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from ferlab.backbones.base import Backbone
from ferlab.backbones.gated_units import UnitConv
from ferlab.backbones.timm_model import Timm
from ferlab.errors import UserError, first_line


class TimmTrunk(Timm):
    """A timm model up to and with its module `layer`, behind a resize to `side` and a batch norm of the pixels."""

    key = "backbone.trunk"

    def __init__(
        self, *, name: str, layer: str, side: PositiveInt, pretrained: bool, weights: Path | None, channels: int
    ) -> None:
        from timm.models import create_feature_extractor

        super().__init__(name=name, pretrained=pretrained, weights=weights, image_size=side)
        if layer not in dict(self.model.named_modules()):
            stages = getattr(self.model, "feature_info", ())
            known = ", ".join(f"{stage['module']} (stride {stage['reduction']})" for stage in stages)
            raise UserError(f"{self.key}.layer={layer} is not a module of {name}. Its stages end at: {known}.")
        try:
            self.model = create_feature_extractor(self.model, {layer: "map"})
        except Exception as error:  # tracing fails with whatever the model's own code raises
            raise UserError(
                f"{name} cannot be cut at {layer}: {first_line(error)} Try a convolutional model."
            ) from None
        self.side, self.norm = side, nn.BatchNorm2d(channels)

    def forward(self, images: Tensor) -> Tensor:
        pixels = self.norm(F.interpolate(images, self.side, mode="bilinear")).expand(-1, 3, -1, -1)
        return self.model(pixels.contiguous(memory_format=torch.channels_last))["map"]


class SmallTrunk(Backbone):
    """For a CPU: a strided stem, a convolution, a pool and two residual convolutions. Its stride is 4."""

    def __init__(self, *, channels: int, width: PositiveInt) -> None:
        super().__init__()
        stem = -(-width // 2)
        self.stem = nn.Sequential(
            nn.Conv2d(channels, stem, 4, stride=2, padding=1, bias=False),
            nn.BatchNorm2d(stem),
            nn.ReLU(inplace=True),
            nn.Conv2d(stem, width, 3, padding=1, bias=False),
            nn.MaxPool2d(2),  # before the batch norm, which then has a quarter of the work
            nn.BatchNorm2d(width),
            nn.ReLU(inplace=True),
        )
        self.blocks = nn.ModuleList(UnitConv(1, width, width, 3) for _ in range(2))

    def forward(self, images: Tensor) -> Tensor:
        maps = self.stem(images)
        for block in self.blocks:
            maps = maps + block(maps)
        return maps

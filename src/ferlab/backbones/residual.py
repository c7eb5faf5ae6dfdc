"""A residual network made for speed: few, dense 3x3 convolutions on small maps, and little else.

A strided stem brings any image size to a map of about `grid` a side, so the cost hardly depends on the size. Each
stage then widens and halves the map, and refines it with residual convolutions. Pooling comes before batch norm and
ReLU, which so pass over a quarter of the memory.
"""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from ferlab.backbones.base import Backbone
from ferlab.backbones.layers import Dropout
from ferlab.errors import UserError


def _layer(inputs: int, outputs: int, *between: nn.Module, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
    return nn.Sequential(convolution, *between, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Refinement(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(input)


class Residual(Backbone):
    def __init__(
        self,
        *,
        channels: int,
        image_size: int,
        grid: PositiveInt,
        stem: PositiveInt,
        widths: Annotated[list[PositiveInt], Field(min_length=1)],
        depths: list[NonNegativeInt],
        dropout: Annotated[float, Field(ge=0, lt=1)],
        strided: int = 0,
        pool: Literal["max", "mean", "flat"] = "max",
    ) -> None:
        super().__init__()
        if len(depths) != len(widths):
            raise UserError(f"backbone.depths={depths} should have an entry for each of backbone.widths={widths}.")
        stride = max(1, round(image_size / grid))
        first = nn.Conv2d(channels, stem, stride + 2, stride, padding=1, bias=False)
        self.stem = nn.Sequential(first, nn.BatchNorm2d(stem), nn.ReLU(inplace=True))
        self.stages = nn.Sequential()
        for number, (inputs, width, depth) in enumerate(zip([stem, *widths], widths, depths, strict=False)):
            self.stages.append(
                _layer(inputs, width, stride=2)
                if number < strided
                else _layer(inputs, width, nn.MaxPool2d(2, ceil_mode=True))
            )
            self.stages.extend(
                _Refinement(*(_layer(width, width) for _ in range(min(2, depth - done)))) for done in range(0, depth, 2)
            )
        self.dropout, self.pool = Dropout(dropout), pool

    def forward(self, images: Tensor) -> Tensor:
        maps = self.stages(self.stem(images - 0.5))
        if self.pool == "flat":
            return self.dropout(maps.permute(0, 2, 3, 1).flatten(1)) / 3
        return self.dropout(maps.amax((2, 3)) if self.pool == "max" else maps.mean((2, 3)))

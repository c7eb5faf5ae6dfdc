"""A residual network made for speed: few, dense 3x3 convolutions on small maps, and little else.

A strided stem brings any image size to a map of about `grid` a side, so the cost hardly depends on the size. Each
stage then widens and halves the map, and refines it with residual convolutions. Pooling comes before batch norm and
ReLU, which so pass over a quarter of the memory.
"""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from ferlab.backbones.base import Backbone
from ferlab.errors import UserError


def _layer(inputs: int, outputs: int, *between: nn.Module) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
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
    ) -> None:
        super().__init__()
        if len(depths) != len(widths):
            raise UserError(f"backbone.depths={depths} should have an entry for each of backbone.widths={widths}.")
        stride = max(1, round(image_size / grid))
        first = nn.Conv2d(channels, stem, stride + 2, stride, padding=1, bias=False)
        self.stem = nn.Sequential(first, nn.BatchNorm2d(stem), nn.ReLU(inplace=True))
        self.stages = nn.Sequential()
        for inputs, width, depth in zip([stem, *widths], widths, depths, strict=False):
            self.stages.append(_layer(inputs, width, nn.MaxPool2d(2, ceil_mode=True)))
            for done in range(0, depth, 2):  # a shortcut spans two convolutions
                self.stages.append(_Refinement(*(_layer(width, width) for _ in range(min(2, depth - done)))))

    def forward(self, images: Tensor) -> Tensor:
        return self.stages(self.stem(images - 0.5)).amax((2, 3))

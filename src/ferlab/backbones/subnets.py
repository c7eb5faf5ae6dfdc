"""The three members of Lu et al.'s ensemble (2020), each without its last layer.

The paper's layer table is lost. Its text gives A's and B's kernels and widths; the dense width, the order of C's
layers and the dropout rates are ours. B matches Arriaga's `simple_CNN`, which the paper cites, and follows it.
"""

from typing import Annotated

from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from ferlab.backbones.base import Backbone
from ferlab.backbones.layers import Dropout

Rate = Annotated[float, Field(ge=0, lt=1)]


def _convolution(inputs: int, outputs: int, kernel: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False), nn.BatchNorm2d(outputs)]


class _DenseSubnet(Backbone):
    """Three stages that end in a max pool and double the width, then a dense layer."""

    kernels: tuple[tuple[int, ...], ...]

    def __init__(
        self,
        *,
        channels: int,
        image_size: int,
        width: PositiveInt,
        dense: PositiveInt,
        dropout: Rate,
        dense_dropout: Rate,
    ) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for stage, kernels in enumerate(self.kernels):
            for position, kernel in enumerate(kernels, 1):
                layers += _convolution(channels, width * 2**stage, kernel)
                # Pooling before the ReLU gives the same values for a quarter of the work.
                layers += [nn.MaxPool2d(2), nn.ReLU()] if position == len(kernels) else [nn.ReLU(inplace=True)]
                channels = width * 2**stage
            layers.append(Dropout(dropout))
        self.stages = nn.Sequential(*layers)
        flat = channels * (image_size // 8) ** 2
        self.dense = nn.Sequential(
            nn.Linear(flat, dense, bias=False), nn.BatchNorm1d(dense), nn.ReLU(), Dropout(dense_dropout)
        )

    def forward(self, images: Tensor) -> Tensor:
        return self.dense(self.stages(images).permute(0, 2, 3, 1).flatten(1))


class SubnetA(_DenseSubnet):
    kernels = ((11,), (5,), (3,))


class SubnetC(_DenseSubnet):
    kernels = ((3, 3), (3, 3), (3,))


class SubnetB(Backbone):
    def __init__(self, *, channels: int, width: PositiveInt, dropout: Rate) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for stage, kernel in enumerate((7, 5, 3, 3)):
            outputs = width * 2**stage
            layers += [*_convolution(channels, outputs, kernel), *_convolution(outputs, outputs, kernel)]
            layers += [nn.ReLU(inplace=True), nn.AvgPool2d(2, ceil_mode=True), Dropout(dropout)]
            channels = outputs
        self.layers = nn.Sequential(*layers, *_convolution(channels, 2 * channels, 3))

    def forward(self, images: Tensor) -> Tensor:
        # B ends in a 3x3 convolution to the classes and a global average. That is a linear layer on the average 3x3
        # patch, so giving that patch as features leaves the function as it is and lets any loss bring its head.
        maps = self.layers(images)
        return F.avg_pool2d(F.pad(maps, (1, 1, 1, 1)), maps.shape[2:], stride=1).flatten(1)

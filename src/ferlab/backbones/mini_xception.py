"""mini-Xception (Arriaga et al., arXiv:1710.07557) without its classifier: 48,880 parameters on grey input.

Two unpadded convolutions, then four residual blocks that each halve the side. Wu et al. write that a ReLU follows
every convolution; these are Arriaga's blocks, which have one ReLU each and none after the sum.
"""

from typing import cast

from torch import Tensor, nn
from torch.nn import functional as F

from ferlab.backbones.base import Backbone
from ferlab.backbones.narrow_norm import NarrowBatchNorm

STEM_WIDTH = 8
BLOCK_INPUTS = (8, 16, 32, 64)


def _norm(width: int) -> nn.BatchNorm2d:
    # Keras's epsilon, but PyTorch's momentum: at Keras's 0.01 the statistics lag a hundred steps behind the weights.
    return (NarrowBatchNorm if width == STEM_WIDTH else nn.BatchNorm2d)(width, eps=1e-3)


def _stem_layer(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, STEM_WIDTH, 3, bias=False), _norm(STEM_WIDTH), nn.ReLU(inplace=True))


class _Separable(nn.Sequential):
    def __init__(self, inputs: int, outputs: int) -> None:
        depthwise = nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False)
        super().__init__(depthwise, nn.Conv2d(inputs, outputs, 1, bias=False), _norm(outputs))

    def forward(self, maps: Tensor) -> Tensor:
        depthwise, pointwise, norm = cast(tuple[nn.Conv2d, ...], tuple(self))
        if depthwise.in_channels > STEM_WIDTH or maps.is_cuda:
            return super().forward(maps)
        # On so few channels, a CPU is faster at the one dense convolution that the two amount to. cuDNN is far slower.
        return norm(F.conv2d(maps, pointwise.weight * depthwise.weight.transpose(0, 1), padding=1))


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.shortcut = nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), _norm(outputs))
        self.main = nn.Sequential(
            _Separable(inputs, outputs), nn.ReLU(inplace=True), _Separable(outputs, outputs), nn.MaxPool2d(3, 2, 1)
        )

    def forward(self, maps: Tensor) -> Tensor:
        # The same function as a stride-2 convolution, whose backward pass crashes torch 2.14 on 8 channels at 96 px.
        # Sliced with the channels last, or its gradient would come back in the other layout and be slow to add.
        subsampled = maps.permute(0, 2, 3, 1)[:, ::2, ::2].contiguous().permute(0, 3, 1, 2)
        return self.main(maps) + self.shortcut(subsampled)


class MiniXception(Backbone):
    def __init__(self, *, channels: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(_stem_layer(channels), _stem_layer(STEM_WIDTH))
        self.blocks = nn.Sequential(*(_Block(inputs, 2 * inputs) for inputs in BLOCK_INPUTS))

    def forward(self, images: Tensor) -> Tensor:
        return self.blocks(self.stem(images)).mean((2, 3))

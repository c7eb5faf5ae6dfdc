"""mini-Xception (Arriaga et al., arXiv:1710.07557) without its classifier: 48,880 parameters on grey input.

Two unpadded convolutions, then four residual blocks that each halve the side. Wu et al. write that a ReLU follows
every convolution; these are Arriaga's blocks, which have one ReLU each and none after the sum.
"""

from torch import Tensor, nn

from ferlab.backbones.base import Backbone
from ferlab.backbones.narrow_norm import LANES, NarrowBatchNorm
from ferlab.backbones.pairs import PairConv, paired, unpaired

STEM_WIDTH = 8
NARROW = 16  # channels; from 32 on, PyTorch's own batch norm is as fast
BLOCK_INPUTS = (8, 16, 32, 64)


def _norm(width: int) -> nn.BatchNorm2d:
    # Keras's epsilon, but PyTorch's momentum: at Keras's 0.01 the statistics lag a hundred steps behind the weights.
    return (NarrowBatchNorm if width <= NARROW else nn.BatchNorm2d)(width, eps=1e-3)


def _stem_layer(inputs: int) -> nn.Sequential:
    return nn.Sequential(PairConv(inputs, STEM_WIDTH, 3), _norm(STEM_WIDTH), nn.ReLU(inplace=True))


def _separable(inputs: int, outputs: int) -> nn.Sequential:
    depthwise = PairConv(inputs, inputs, 3, padding=1, groups=inputs)
    return nn.Sequential(depthwise, PairConv(inputs, outputs, 1), _norm(outputs))


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.shortcut = nn.Sequential(PairConv(inputs, outputs, 1), _norm(outputs))
        self.main = nn.Sequential(
            _separable(inputs, outputs), nn.ReLU(inplace=True), _separable(outputs, outputs), nn.MaxPool2d(3, 2, 1)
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
        # NarrowBatchNorm takes paired maps only in training, and when they fill two or more of its rows exactly.
        if not (self.training and images.is_cpu and len(images) * STEM_WIDTH % (2 * LANES) == 0):
            return self.blocks(self.stem(images)).mean((2, 3))
        narrow = self.blocks[0](self.stem(paired(images)))
        return self.blocks[1:](unpaired(narrow)).mean((2, 3))

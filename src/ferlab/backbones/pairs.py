"""Two images in the channels of one, for training narrow layers on a CPU.

Convolution and pooling kernels work along the channels, so 8 or 16 of them leave the vector registers part empty. With
the batch's second half stacked behind the first half's channels, the same function fills them.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def paired(maps: Tensor) -> Tensor:
    """(batch, channels, ...) to (batch / 2, 2·channels, ...), channels-last."""
    return torch.cat(maps.permute(0, 2, 3, 1).chunk(2), 3).permute(0, 3, 1, 2)


def unpaired(maps: Tensor) -> Tensor:
    return torch.cat(maps.permute(0, 2, 3, 1).chunk(2, 3)).permute(0, 3, 1, 2)


class PairConv(nn.Conv2d):
    """A dense or depthwise convolution without bias or stride, which also takes paired maps."""

    def __init__(self, inputs: int, outputs: int, side: int, *, padding: int = 0, groups: int = 1) -> None:
        super().__init__(inputs, outputs, side, padding=padding, groups=groups, bias=False)

    def forward(self, input: Tensor) -> Tensor:
        if input.shape[1] == self.in_channels:
            return super().forward(input)
        if self.groups > 1:
            return F.conv2d(input, self.weight.repeat(2, 1, 1, 1), padding=self.padding, groups=2 * self.groups)
        # Block-diagonal, since two groups would be as narrow as before.
        weight, zeros = self.weight, torch.zeros_like(self.weight)
        both = torch.cat([torch.cat([weight, zeros], 1), torch.cat([zeros, weight], 1)])
        return F.conv2d(input, both, padding=self.padding)

"""The networks as a competent user would write them with the libraries' own layers. Each ends in its features."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional as F
from torchvision.ops import DropBlock2d


def convolution(inputs, outputs, kernel):
    return [nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False), nn.BatchNorm2d(outputs)]


def average():
    return [nn.AdaptiveAvgPool2d(1), nn.Flatten()]


class XceptionBlock(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.shortcut = nn.Sequential(nn.Conv2d(inputs, outputs, 1, 2, bias=False), nn.BatchNorm2d(outputs, 1e-3))
        first, second = self.separable(inputs, outputs), self.separable(outputs, outputs)
        self.main = nn.Sequential(*first, nn.ReLU(True), *second, nn.MaxPool2d(3, 2, 1))

    @staticmethod
    def separable(inputs, outputs):
        depthwise = nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False)
        return depthwise, nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs, 1e-3)

    def forward(self, x):
        return self.shortcut(x) + self.main(x)


def mini_xception(channels):
    stem = [(nn.Conv2d(inputs, 8, 3, bias=False), nn.BatchNorm2d(8, 1e-3), nn.ReLU(True)) for inputs in (channels, 8)]
    return nn.Sequential(*stem[0], *stem[1], *(XceptionBlock(c, 2 * c) for c in (8, 16, 32, 64)), *average())


class Attention(nn.Module):
    def __init__(self, width):
        super().__init__()
        hidden = max(width // 16, 4)
        self.pointwise = nn.Sequential(*convolution(width, width, 1))
        self.mlp = nn.Sequential(
            nn.Linear(21 * width, hidden, bias=False), nn.ReLU(True), nn.Linear(hidden, width, bias=False), nn.Sigmoid()
        )

    def forward(self, x):
        y = self.pointwise(x)
        pyramid = torch.cat([F.adaptive_avg_pool2d(y, cells).flatten(1) for cells in (1, 2, 4)], 1)
        return x + y * self.mlp(pyramid)[:, :, None, None]


class SpamCnn(nn.Module):
    def __init__(self, channels, width):
        super().__init__()
        self.stages = nn.ModuleList()
        for stage, (inputs, outputs) in enumerate(pairwise([channels, *(width * n for n in (1, 2, 4, 8, 8))])):
            layers = []
            for position, size in enumerate((inputs, outputs)):
                layers += [Attention(size)] if stage < 3 and stage + position else []
                layers += [*convolution(size, outputs, 3), nn.Mish()]
                layers += [DropBlock2d(0.1, 3)] if stage < 3 else []
            self.stages.append(nn.Sequential(*layers))
        self.pool = nn.MaxPool2d(2, ceil_mode=True)
        self.fuse = nn.Sequential(*convolution(6 * width, width, 1))

    def forward(self, x):
        low = self.pool(self.stages[0](x))
        fine = self.stages[1](low)
        coarse = self.stages[2](self.pool(fine))
        top = self.stages[4](self.pool(self.stages[3](self.pool(coarse))))
        mask = self.fuse(torch.cat([fine, F.interpolate(coarse, fine.shape[2:], mode="bilinear")], 1)).softmax(1)
        return torch.cat([top.mean((2, 3)), (low * mask).mean((2, 3))], 1)


class FlattenByPixel(nn.Module):
    def forward(self, x):
        return x.permute(0, 2, 3, 1).flatten(1)


def dense_subnet(kernels, channels, side, width, dense, dropout, dense_dropout):
    layers = []
    for stage, sizes in enumerate(kernels):
        for size in sizes:
            layers += [*convolution(channels, width << stage, size), nn.ReLU(True)]
            channels = width << stage
        layers += [nn.MaxPool2d(2), nn.Dropout(dropout)]
    hidden = [nn.Linear(channels * (side // 8) ** 2, dense, bias=False), nn.BatchNorm1d(dense), nn.ReLU(True)]
    return nn.Sequential(*layers, FlattenByPixel(), *hidden, nn.Dropout(dense_dropout))


def subnet_b(channels, width, dropout, classes):
    """This one ends in its logits."""
    layers = []
    for stage, size in enumerate((7, 5, 3, 3)):
        layers += [*convolution(channels, width << stage, size), *convolution(width << stage, width << stage, size)]
        layers += [nn.ReLU(True), nn.AvgPool2d(2, ceil_mode=True), nn.Dropout(dropout)]
        channels = width << stage
    last = nn.Conv2d(2 * channels, classes, 3, padding=1)
    return nn.Sequential(*layers, *convolution(channels, 2 * channels, 3), last, *average())

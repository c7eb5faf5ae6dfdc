"""Parts for the DDP tests, in a module that the other ranks can import."""

import os

import torch
from torch import nn

from ferlab import ranks
from ferlab.backbones import Backbone
from ferlab.methods import Classifier, SpamCnn


class NoBatchNorm(Backbone):
    """Treats every face alone, so that sharing a batch changes nothing."""

    def __init__(self, *, channels: int):
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(channels, 4, 4, 4), nn.Tanh(), nn.AdaptiveAvgPool2d(2), nn.Flatten())

    def forward(self, images):
        return self.layers(images)


class Watched(SpamCnn):
    def on_train_batch_end(self, *_):
        first, *others = ranks.gathered(self.loss.centers.positions)
        assert all(torch.equal(first, other) for other in others)


class Dying(Classifier):
    def on_train_batch_start(self, *_):
        if self.global_rank == 1 and self.global_step == 7 and os.path.exists(os.environ["FERLAB_CACHE"] + "/die"):
            os._exit(9)

"""The yardstick: a network trained the way a competent user would write it with the same libraries.

A default Lightning Trainer, float32, NCHW, and per-sample albumentations over arrays in memory. Its loss is plain
cross-entropy and its optimizer Adam, which can only flatter it. Prints steady-state images per second.
"""

import argparse
import logging
import os
import time
import warnings

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

import albumentations as A
import cv2
import numpy as np
import pytorch_lightning as pl
import torch
from torch import nn

from benchmarks import plain_networks
from benchmarks.fer_am import PlainUnits
from ferlab.cli.compose import compose_config
from ferlab.faces.mean_face import MEAN_FACE
from ferlab.parts import build

CLASSES, WARMUP = 7, 3


class PlainFerAm(nn.Module):
    """With a loop over the local units. The trunk and the single global unit are ferlab's."""

    def __init__(self, ours):
        super().__init__()
        self.trunk, self.whole, self.dense, self.dropout = ours.trunk, ours.whole, ours.dense, ours.dropout
        self.local = PlainUnits(ours.local, ours.patch).to(memory_format=torch.contiguous_format)
        self.register_buffer("centres", ours.centres(torch.tensor(MEAN_FACE).float()[None]))

    def forward(self, images):
        maps = self.trunk(images)
        local, (vector, gate) = self.local(maps, self.centres.expand(len(maps), -1, -1)), self.whole(maps)
        return self.dropout(self.dense(torch.cat([local.flatten(1), (vector * gate[..., None]).flatten(1)], 1))).relu()


def network(backbone, embedding_size, channels, side):
    name = backbone["_target_"].rpartition(".")[2]
    if name == "SubnetB":
        return plain_networks.subnet_b(channels, backbone["width"], backbone["dropout"], CLASSES)
    if name == "MiniXception":
        body = plain_networks.mini_xception(channels)
    elif name == "Residual":  # made of the library's own layers as it is
        body = build("backbone", backbone, channels=channels, image_size=side)
    elif name == "FerAm":
        body = PlainFerAm(build("backbone", backbone, channels=channels, image_size=side))
    elif name == "SpamCnn":
        body = plain_networks.SpamCnn(channels, backbone["width"])
    else:
        kernels = [[11], [5], [3]] if name == "SubnetA" else [[3, 3], [3, 3], [3]]
        sizes = (backbone[key] for key in ("width", "dense", "dropout", "dense_dropout"))
        body = plain_networks.dense_subnet(kernels, channels, side, *sizes)
    width = body(torch.zeros(2, channels, side, side)).shape[1]
    embedding = [nn.Linear(width, embedding_size)] if embedding_size else []
    return nn.Sequential(body, *embedding, nn.Linear(embedding_size or width, CLASSES))


class Model(pl.LightningModule):
    def __init__(self, net):
        super().__init__()
        self.net, self.ticks = net, []

    def training_step(self, batch, _):
        self.ticks.append(time.perf_counter())
        return nn.functional.cross_entropy(self.net(batch[0]), batch[1])

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), 0.01)


class Faces(torch.utils.data.Dataset):
    def __init__(self, count, side, channels, augment):
        self.images = np.random.default_rng(0).integers(0, 256, (count, side, side, channels), dtype=np.uint8)
        self.side = round(side * augment["crop"])
        zoom, shift, rotate = (augment[key] for key in ("zoom", "shift", "rotate"))
        ranges = {"scale": (1 - zoom, 1 + zoom), "translate_percent": (-shift, shift), "rotate": (-rotate, rotate)}
        warp = A.Affine(**ranges, interpolation=cv2.INTER_CUBIC if augment["cubic"] else cv2.INTER_LINEAR, p=1)
        change = warp if self.side == side else A.RandomCrop(self.side, self.side)
        self.augment = A.Compose([A.HorizontalFlip(), change, A.Normalize(0, 1), A.ToTensorV2()])

    def __len__(self):
        return len(self.images)

    def __getitem__(self, index):
        return self.augment(image=self.images[index])["image"], index % CLASSES


def images_per_second(config, backbone, side, channels, workers, steps):
    faces = Faces(steps * config.batch_size, side, channels, config.augment)
    model = Model(network(backbone, config.embedding_size, channels, faces.side))
    loader = torch.utils.data.DataLoader(
        faces, config.batch_size, shuffle=True, num_workers=workers, pin_memory=torch.cuda.is_available()
    )
    pl.Trainer(max_epochs=1, devices=1, logger=False, enable_checkpointing=False, enable_progress_bar=False).fit(
        model, loader
    )
    return config.batch_size * (len(model.ticks) - 1 - WARMUP) / (model.ticks[-1] - model.ticks[WARMUP])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", help="only its sizes and ranges are read from conf/")
    for number in ("side", "channels", "steps"):
        parser.add_argument(number, type=int)
    parser.add_argument("workers", type=int, nargs="+", help="each is tried, and the fastest counts")
    options = parser.parse_args()
    logging.getLogger("pytorch_lightning").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    config = compose_config([f"experiment={options.experiment}"])
    sizes = [(options.side, options.channels, workers, options.steps) for workers in options.workers]
    backbones = config.members.values() or [config.backbone]
    rates = [max(images_per_second(config, backbone, *each) for each in sizes) for backbone in backbones]
    print(len(rates) / sum(1 / rate for rate in rates))

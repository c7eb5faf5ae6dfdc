"""Batches, taken by index. What an epoch holds is a function of the seed and the epoch's number, and nothing else."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ferlab.data.augment import Augmentation, Matrices, warp_on_device, warp_on_host
from ferlab.data.dataset import Dataset
from ferlab.data.manifest import Indices
from ferlab.faces.transforms import ImageTransforms


class Batch(NamedTuple):
    faces: Tensor  # (batch, side, side, channels), from 0 to 255
    labels: Tensor
    distributions: Tensor


@dataclass(frozen=True)
class Draw:
    """All the chance in one epoch. The arrays have an entry per sample, in the order of training."""

    positions: Indices  # among the source's rows
    matrices: Matrices
    seeds: Indices  # for the albumentations transforms
    network_seed: int  # for dropout and the like


def draw_epoch(
    labels: Indices, augmentation: Augmentation, *, size: int, count: int, balanced: bool, seed: int, epoch: int
) -> Draw:
    """Draw `count` samples: every row once, and some again to fill the last batch, or every class equally often."""
    rng = np.random.default_rng([seed, epoch])
    if balanced:
        classes = rng.permutation(np.unique(labels))
        shares = np.array_split(np.arange(count), len(classes))
        members = (rng.permutation(np.flatnonzero(labels == label)) for label in classes)
        chosen = [np.resize(rows, len(share)) for rows, share in zip(members, shares, strict=True)]
        positions = rng.permutation(np.concatenate(chosen))
    else:
        positions = np.resize(rng.permutation(len(labels)), count)
    return Draw(
        positions, augmentation.draw(count, size, rng), rng.integers(2**31, size=count), int(rng.integers(2**31))
    )


def class_weights(labels: Indices, classes: int) -> Tensor:
    """The other way to balance: weights under which every class counts the same, and whose mean over the rows is 1."""
    counts = torch.from_numpy(np.bincount(labels, minlength=classes))
    return counts.sum() / counts.count_nonzero() / counts.clamp_min(1)


class HostBatches:
    """Some rows of a data set, read from the cache's memory map and augmented on the CPU."""

    def __init__(self, dataset: Dataset, rows: Indices, augmentation: Augmentation) -> None:
        assert dataset.faces is not None
        manifest = dataset.manifest
        self.faces, self.rows = dataset.faces, rows
        self.side = augmentation.crop_size(self.faces.shape[1])
        self.transforms = ImageTransforms(augmentation.transforms) if augmentation.transforms else None
        self.labels = torch.from_numpy(manifest.labels[rows])
        votes = manifest.distributions
        one_hot = torch.eye(len(manifest.classes))[self.labels]
        self.distributions = one_hot if votes is None else torch.from_numpy(votes[rows]).float()

    def plain(self, span: slice) -> Batch:
        return Batch(torch.from_numpy(self.faces[self.rows[span]]), self.labels[span], self.distributions[span])

    def augmented(self, draw: Draw, span: slice) -> Batch:
        positions = draw.positions[span]
        faces = self._transformed(self.faces[self.rows[positions]], draw.seeds[span])
        warped = warp_on_host(faces, draw.matrices[span], self.side)
        return Batch(torch.from_numpy(warped), self.labels[positions], self.distributions[positions])

    def _transformed(self, faces: NDArray[np.uint8], seeds: Indices) -> NDArray[np.uint8]:
        if self.transforms is None:
            return faces
        return np.stack([self.transforms(face, int(seed))[0] for face, seed in zip(faces, seeds, strict=True)])


class ResidentBatches:
    """The same rows, held on a device. An epoch's draw goes over in one copy, so no step waits for the host."""

    def __init__(self, host: HostBatches, device: torch.device) -> None:
        self.rows, self.side = host.rows, host.side
        self.faces = torch.empty((len(host.rows), *host.faces.shape[1:]), dtype=torch.uint8, device=device)
        for start in range(0, len(host.rows), 4096):  # in pieces, to spare the host's memory
            self.faces[start : start + 4096] = host.plain(slice(start, start + 4096)).faces
        self.labels, self.distributions = host.labels.to(device), host.distributions.to(device)
        self.draw: Draw | None = None

    def plain(self, span: slice) -> Batch:
        return Batch(self.faces[span], self.labels[span], self.distributions[span])

    def augmented(self, draw: Draw, span: slice) -> Batch:
        if draw is not self.draw:
            self.draw = draw
            self.positions = torch.from_numpy(draw.positions).to(self.faces.device)
            self.matrices = torch.from_numpy(draw.matrices).to(self.faces.device)
        positions = self.positions[span]
        warped = warp_on_device(self.faces[positions], self.matrices[span], self.side)
        return Batch(warped, self.labels[positions], self.distributions[positions])


@dataclass(frozen=True)
class Epoch(torch.utils.data.Dataset[Batch]):
    """A data set whose items are whole batches: augmented as `draw` says, or without one plain and in order."""

    source: HostBatches | ResidentBatches
    batch_size: int
    samples: int
    draw: Draw | None = None

    def __len__(self) -> int:
        return -(-self.samples // self.batch_size)

    def __getitem__(self, index: int) -> Batch:
        span = slice(index * self.batch_size, (index + 1) * self.batch_size)
        return self.source.augmented(self.draw, span) if self.draw else self.source.plain(span)

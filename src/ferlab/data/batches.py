"""Batches, taken by index. What an epoch holds is a function of the seed and the epoch's number, and nothing else."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ferlab.data.augment import Augmentation, Matrices, erase, warp_on_device, warp_on_host, warp_points
from ferlab.data.dataset import Dataset
from ferlab.data.manifest import Indices
from ferlab.faces.images import Pixels, Points
from ferlab.faces.occlusion import KINDS, occlude
from ferlab.faces.transforms import ImageTransforms

BLOCK_VALUES = 2**24  # pixel values that a device augments at once


class Batch(NamedTuple):
    faces: Tensor  # (batch, side, side, channels), from 0 to 255
    labels: Tensor
    distributions: Tensor
    landmarks: Tensor | None = None  # (batch, 68, 2), as shares of the side

    def part(self, span: slice) -> "Batch":
        return Batch._make(None if column is None else column[span] for column in self)


@dataclass(frozen=True)
class Draw:
    """All the chance in one epoch. The arrays have an entry per sample, in the order of training."""

    positions: Indices  # among the source's rows
    matrices: Matrices
    seeds: Indices  # for occluders and the albumentations transforms
    network_seed: int  # for dropout and the like
    blanks: NDArray[np.float32] | None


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
    matrices, seeds = augmentation.draw(count, size, rng), rng.integers(2**31, size=count)
    return Draw(positions, matrices, seeds, int(rng.integers(2**31)), augmentation.draw_blanks(count, rng))


def class_weights(labels: Indices, classes: int) -> Tensor:
    """The other way to balance: weights under which every class counts the same, and whose mean over the rows is 1."""
    counts = torch.from_numpy(np.bincount(labels, minlength=classes))
    return counts.sum() / counts.count_nonzero() / counts.clamp_min(1)


class HostBatches:
    """Some rows of a data set, read from the cache's memory map and augmented on the CPU."""

    def __init__(self, dataset: Dataset, rows: Indices, augmentation: Augmentation, *, landmarks: bool = False) -> None:
        """`landmarks` is whether the batches hold them."""
        assert dataset.faces is not None
        manifest = dataset.manifest
        self.faces, self.rows, self.size = dataset.faces, rows, dataset.faces.shape[1]
        self.side, self.occlusion = augmentation.crop_size(self.size), augmentation.occlusion
        self.cubic = bool(augmentation.cubic)
        self.transforms = ImageTransforms(augmentation.transforms)
        self.per_image = bool(augmentation.transforms or self.occlusion)  # work that only the host can do
        self.labels = torch.from_numpy(manifest.labels[rows])
        votes = manifest.distributions
        one_hot = torch.eye(len(manifest.classes))[self.labels]
        self.distributions = one_hot if votes is None else torch.from_numpy(votes[rows]).float()
        self.points, self.with_landmarks = dataset.landmarks if landmarks or self.occlusion else None, landmarks

    def plain(self, span: slice) -> Batch:
        rows = self.rows[span]
        landmarks = self.landmarks(self.points_of(rows))
        return Batch(torch.from_numpy(self.faces[rows]), self.labels[span], self.distributions[span], landmarks)

    def augmented(self, draw: Draw, span: slice) -> Batch:
        positions, matrices = draw.positions[span], draw.matrices[span]
        faces, points = self.faces[self.rows[positions]], self.points_of(self.rows[positions])
        for index, seed in enumerate(draw.seeds[span].tolist() if self.per_image else ()):
            faces[index], moved = self._changed(faces[index], None if points is None else points[index], seed)
            if points is not None and moved is not None:
                points[index] = moved
        warped = torch.from_numpy(warp_on_host(faces, matrices, self.side, cubic=self.cubic))
        if draw.blanks is not None:
            warped = erase(warped, torch.from_numpy(draw.blanks[span]))
        return Batch(warped, self.labels[positions], self.distributions[positions], self.landmarks(points, matrices))

    def points_of(self, rows: Indices) -> Points | None:
        return None if self.points is None else self.points[rows]

    def landmarks(self, points: Points | None, matrices: Matrices | None = None) -> Tensor | None:
        if points is None or not self.with_landmarks:
            return None
        moved, side = (points, self.size) if matrices is None else (warp_points(points, matrices), self.side)
        return torch.from_numpy((moved + 0.5) / side)

    def _changed(self, face: Pixels, points: Points | None, seed: int) -> tuple[Pixels, Points | None]:
        if self.occlusion and points is not None and (rng := np.random.default_rng(seed)).random() < self.occlusion:
            face, _ = occlude(face, points, kind=KINDS[rng.integers(len(KINDS))], pool="train", rng=rng)
        return self.transforms(face, seed, points if self.with_landmarks else None)


class ResidentBatches:
    """The same rows, held on a device. Many batches are augmented at once, which leaves a step only slices to take."""

    def __init__(self, host: HostBatches, device: torch.device) -> None:
        self.host, self.rows, self.device = host, host.rows, device
        self.at_once = max(1, BLOCK_VALUES // math.prod(host.faces.shape[1:]))
        self.faces = torch.empty((len(host.rows), *host.faces.shape[1:]), dtype=torch.uint8, device=device)
        for start in range(0, len(host.rows), self.at_once):  # in pieces, to spare the host's memory
            self.faces[start : start + self.at_once] = torch.from_numpy(host.faces[host.rows[start:][: self.at_once]])
        self.labels, self.distributions = host.labels.to(device), host.distributions.to(device)
        self.landmarks = self._here(host.landmarks(host.points_of(host.rows)))
        self.draw: Draw | None = None
        self.block_start = self.block_stop = 0

    def plain(self, span: slice) -> Batch:
        return Batch(self.faces, self.labels, self.distributions, self.landmarks).part(span)

    def augmented(self, draw: Draw, span: slice) -> Batch:
        if draw is not self.draw or not self.block_start <= span.start < span.stop <= self.block_stop:
            size = span.stop - span.start
            self.draw, self.block_start, self.block_stop = draw, span.start, span.stop + self.at_once // size * size
            self.block = self._block(draw, slice(self.block_start, self.block_stop))
        return self.block.part(slice(span.start - self.block_start, span.stop - self.block_start))

    def _block(self, draw: Draw, span: slice) -> Batch:
        host, positions = self.host, self._here(draw.positions[span])
        warped = warp_on_device(self.faces[positions], self._here(draw.matrices[span]), host.side, cubic=host.cubic)
        if draw.blanks is not None:
            warped = erase(warped, self._here(draw.blanks[span]))
        landmarks = host.landmarks(host.points_of(self.rows[draw.positions[span]]), draw.matrices[span])
        return Batch(warped, self.labels[positions], self.distributions[positions], self._here(landmarks))

    def _here(self, values: Any) -> Any:
        return None if values is None else torch.as_tensor(values).to(self.device, non_blocking=True)


@dataclass(frozen=True)
class Epoch(torch.utils.data.Dataset[Batch]):
    """A data set whose items are whole batches: augmented as `draw` says, or without one plain and in order."""

    source: HostBatches | ResidentBatches
    batch_size: int
    samples: int
    draw: Draw | None = None
    rank: int = 0
    ranks: int = 1  # they take the batches in turn, and so that all have as many, the last turn wraps around

    @property
    def batches(self) -> int:
        return math.ceil(self.samples / self.batch_size)

    def __len__(self) -> int:
        return math.ceil(self.batches / self.ranks)

    def __getitem__(self, index: int) -> Batch:
        start = (index * self.ranks + self.rank) % self.batches * self.batch_size
        span = slice(start, start + self.batch_size)
        return self.source.augmented(self.draw, span) if self.draw else self.source.plain(span)

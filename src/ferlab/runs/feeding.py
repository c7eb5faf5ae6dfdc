"""Hands a split's batches to Lightning, an epoch at a time."""

import numpy as np
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader

from ferlab import ranks
from ferlab.data.augment import Augmentation
from ferlab.data.batches import Batch, Epoch, HostBatches, ResidentBatches, draw_epoch
from ferlab.data.dataset import Dataset
from ferlab.data.manifest import Indices
from ferlab.runs.plan import Plan

RESIDENT_SHARE = 0.1  # of a card's memory; the rest is for the network, and for a sweep's other jobs
MOST_WORKERS = 8


class Feeder(pl.LightningDataModule):
    def __init__(
        self,
        *,
        dataset: Dataset,
        train: Indices,
        val: Indices,
        augmentation: Augmentation,
        plan: Plan,
        val_batches: int,
        balanced: bool,
        landmarks: bool,
        seed: int,
        device: torch.device,
        workers: int | None,
    ) -> None:
        super().__init__()
        assert dataset.faces is not None
        self.augmentation, self.plan, self.balanced, self.seed = augmentation, plan, balanced, seed
        self.labels, self.size = dataset.manifest.labels[train], dataset.faces.shape[1]
        self.val_batches = val_batches
        on_gpu = device.type == "cuda"
        needed = (len(train) + len(val)) * np.prod(dataset.faces.shape[1:])
        hosts = [HostBatches(dataset, rows, augmentation, landmarks=landmarks) for rows in (train, val)]
        # Of all its memory and not of what is free, or the last bits of a result would depend on the card's other jobs.
        resident = on_gpu and not hosts[0].per_image and needed < RESIDENT_SHARE * torch.cuda.mem_get_info(device)[1]
        self.train, self.val = (ResidentBatches(host, device) if resident else host for host in hosts)
        self.pin_memory = on_gpu and not resident
        if workers is None:  # on a CPU they would only take cores from the network
            workers = min(MOST_WORKERS, torch.get_num_threads() - 1) if on_gpu else 0
        self.workers = 0 if resident else workers

    def train_dataloader(self) -> DataLoader[Batch]:
        # From the step and not Lightning's epoch counter, which lags by one just after a resume.
        assert self.trainer is not None
        plan, step = self.plan, self.trainer.global_step
        epoch = step // plan.steps_per_epoch
        steps = min(plan.steps_per_epoch, plan.steps - step) or 1  # Lightning asks even when none is left
        count = plan.steps_per_epoch * plan.samples_per_step
        draw = draw_epoch(
            self.labels,
            self.augmentation,
            size=self.size,
            count=count,
            balanced=self.balanced,
            seed=self.seed,
            epoch=epoch,
        )
        torch.manual_seed(draw.network_seed + ranks.own())
        share, samples = plan.batch_size // ranks.count(), steps * plan.samples_per_step
        return self._loader(Epoch(self.train, share, samples, draw, ranks.own(), ranks.count()), self.workers)

    def val_dataloader(self) -> DataLoader[Batch]:
        size = self.plan.batch_size
        return self._loader(Epoch(self.val, size, self.val_batches * size, None, ranks.own(), ranks.count()), workers=0)

    def _loader(self, epoch: Epoch, workers: int) -> DataLoader[Batch]:
        # With a generator of its own, starting a loader takes nothing from the stream that dropout draws on.
        return DataLoader(epoch, None, num_workers=workers, pin_memory=self.pin_memory, generator=torch.Generator())

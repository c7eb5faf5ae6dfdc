"""Hands a split's batches to Lightning, an epoch at a time."""

import os

import numpy as np
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader

from ferlab.data.augment import Augmentation
from ferlab.data.batches import Batch, Epoch, HostBatches, ResidentBatches, draw_epoch
from ferlab.data.dataset import Dataset
from ferlab.data.manifest import Indices
from ferlab.runs.trainers import Plan

RESIDENT_SHARE = 0.25  # of a card's free memory; the rest is for the network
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
        balanced: bool,
        seed: int,
        device: torch.device,
        workers: int | None,
    ) -> None:
        super().__init__()
        assert dataset.faces is not None
        self.augmentation, self.plan, self.balanced, self.seed = augmentation, plan, balanced, seed
        self.labels, self.size = dataset.manifest.labels[train], dataset.faces.shape[1]
        on_gpu = device.type == "cuda"
        needed = (len(train) + len(val)) * np.prod(dataset.faces.shape[1:])
        resident = (
            on_gpu and not augmentation.transforms and needed < RESIDENT_SHARE * torch.cuda.mem_get_info(device)[0]
        )
        hosts = (HostBatches(dataset, rows, augmentation) for rows in (train, val))
        self.train, self.val = (ResidentBatches(host, device) if resident else host for host in hosts)
        self.pin_memory = on_gpu and not resident
        if workers is None:  # on a CPU they would only take cores from the network
            workers = min(MOST_WORKERS, (os.cpu_count() or 1) - 1) if on_gpu else 0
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
        torch.manual_seed(draw.network_seed)
        return self._loader(Epoch(self.train, plan.batch_size, steps * plan.samples_per_step, draw), self.workers)

    def val_dataloader(self) -> DataLoader[Batch]:
        return self._loader(Epoch(self.val, self.plan.batch_size, len(self.val.rows)), workers=0)

    def _loader(self, epoch: Epoch, workers: int) -> DataLoader[Batch]:
        # With a generator of its own, starting a loader takes nothing from the stream that dropout draws on.
        return DataLoader(epoch, None, num_workers=workers, pin_memory=self.pin_memory, generator=torch.Generator())

"""Lightning's Trainer, set up as a run needs it."""

import logging
import signal
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.plugins.io import TorchCheckpointIO
from pytorch_lightning.strategies import DDPStrategy
from pytorch_lightning.utilities.exceptions import MisconfigurationException
from pytorch_lightning.utilities.warnings import PossibleUserWarning

from ferlab import ranks
from ferlab.errors import UserError, first_line
from ferlab.recognizers.checkpoint import write_tensors
from ferlab.runs.config import RunConfig
from ferlab.runs.trainer_arguments import PLANNED, checked_arguments, device_of, devices_of, precision_of


def make_trainer(config: RunConfig, callbacks: Sequence[pl.Callback] = (), **planned: Any) -> pl.Trainer:
    _quiet_lightning()
    devices, device = devices_of(config), device_of(config)
    defaults: dict[str, Any] = {"enable_model_summary": False}
    if device.type == "cuda":
        defaults["deterministic"] = "warn"
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    users = {name: value for name, value in checked_arguments(config.trainer).items() if name not in PLANNED}
    ours = {
        "accelerator": device.type,
        "devices": [each.index for each in devices] if device.type == "cuda" else len(devices),
        "strategy": DDPStrategy(broadcast_buffers=False) if len(devices) > 1 else "auto",
        "use_distributed_sampler": False,  # it would pad the ranks' shares with rows that then count twice
        "precision": precision_of(config),
        "callbacks": [*callbacks, OwnSignals()],
        "logger": False,  # a stage logs, under its own name
        "plugins": [AtomicCheckpointIO(), OwnRanks()],
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "num_sanity_val_steps": 0,
        "reload_dataloaders_every_n_epochs": 1,
    }
    try:
        return pl.Trainer(**(defaults | users | ours | planned))
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise UserError(f"Lightning refuses these trainer settings: {first_line(error)}") from None


def solver_trainer() -> pl.Trainer:
    """For a fit that takes seconds on a CPU in full precision, and so needs none of the user's settings."""
    _quiet_lightning()
    return pl.Trainer(accelerator="cpu", max_epochs=1, barebones=True, plugins=[LightningEnvironment()])


class OwnRanks(LightningEnvironment):
    """Lightning starts no process (`runs.team` does), and does not take a Slurm job for one rank of several."""

    @property
    def creates_processes_externally(self) -> bool:
        return True

    def local_rank(self) -> int:
        return ranks.own()

    def node_rank(self) -> int:
        return 0


class OwnSignals(pl.Callback):
    """Under DDP, Lightning's SIGTERM handler talks to the other ranks in the middle of whatever they are saying."""

    def __init__(self) -> None:
        self.handler = signal.getsignal(signal.SIGTERM)

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        if trainer.world_size > 1 and signal.getsignal(signal.SIGTERM) != self.handler:
            signal.signal(signal.SIGTERM, self.handler)


class AtomicCheckpointIO(TorchCheckpointIO):
    """Lightning's own writes to the system's temporary folder and moves the file, which across disks is a copy."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        write_tensors(Path(path), checkpoint)


def _quiet_lightning() -> None:
    for package in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(package).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", category=PossibleUserWarning)  # advice on workers and log intervals
    warnings.filterwarnings("ignore", message=".*persistent_workers")  # under spawn; each epoch is a new loader
    warnings.filterwarnings("ignore", message=".*isinstance.treespec, LeafSpec.*")  # Lightning's use of torch
    warnings.filterwarnings("ignore", message=".*this fit will run with no optimizer")  # ADMM has none
    warnings.filterwarnings("ignore", message="Grad strides do not match")  # on sides of 1, where they mean nothing
    warnings.filterwarnings("ignore", message="`broadcast_buffers` is deprecated")  # torch 2.11 has no other name

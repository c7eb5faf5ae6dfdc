"""From `trainer.*` and `length` to a plan of steps and a Lightning Trainer."""

import difflib
import inspect
import logging
import math
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pytorch_lightning as pl
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, StrictInt
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.plugins.io import TorchCheckpointIO
from pytorch_lightning.strategies import DDPStrategy
from pytorch_lightning.utilities.exceptions import MisconfigurationException
from pytorch_lightning.utilities.warnings import PossibleUserWarning

from ferlab import ranks
from ferlab.errors import UserError, first_line
from ferlab.parts import checked
from ferlab.recognizers.checkpoint import write_tensors
from ferlab.runs.config import RunConfig
from ferlab.runs.hardware import best_precision, choose_devices

MOST_VALIDATIONS = 150  # else a tiny data set, with an epoch every step, spends its time on checkpoints
BatchLimit = Annotated[StrictInt, Field(gt=0)] | Annotated[float, Field(gt=0, le=1)]
RULES = {
    "max_steps": PositiveInt | Literal[-1],
    "max_epochs": PositiveInt | Literal[-1],
    "check_val_every_n_epoch": PositiveInt,
    "accumulate_grad_batches": PositiveInt,
    "limit_train_batches": BatchLimit,
    "limit_val_batches": BatchLimit,
    "gradient_clip_val": NonNegativeFloat,
    "precision": Literal["auto", "bf16-mixed", "bf16", "16-mixed", 16, "32-true", 32, "32"],
    "devices": PositiveInt | Literal[-1, "auto"] | Annotated[list[NonNegativeInt], Field(min_length=1)],
    "strategy": Literal["auto", "ddp"],
    "num_nodes": Literal[1],
}
REFUSED = {
    "a run sets this itself": (
        "logger callbacks plugins barebones enable_checkpointing default_root_dir reload_dataloaders_every_n_epochs "
        "use_distributed_sampler num_sanity_val_steps model_registry"
    ),
    "every run validates, saves and scores. For a quick try, use trainer.max_steps=2": "fast_dev_run overfit_batches",
    "every test row is scored": "limit_test_batches limit_predict_batches",
    "a run resumes from the end of an epoch. Use trainer.check_val_every_n_epoch": "val_check_interval",
    "the schedule needs a fixed length. Use trainer.max_steps or max_epochs": "max_time min_steps min_epochs",
}
PLANNED = {"max_steps", "max_epochs", "limit_train_batches", "limit_val_batches", "check_val_every_n_epoch"}
INCIDENTAL = {
    *("accelerator", "devices", "num_nodes", "strategy", "profiler", "detect_anomaly"),
    *("enable_progress_bar", "enable_model_summary", "log_every_n_steps"),
}


@dataclass(frozen=True)
class Length:
    count: int
    unit: str

    @classmethod
    def limits(cls, config: RunConfig) -> list[Self]:
        """The user's max_steps and max_epochs, of which the first reached ends the run, or else the recipe's length."""
        arguments = checked_arguments(config.trainer)
        given = [cls(arguments.get(f"max_{unit}", -1), unit) for unit in ("steps", "epochs")]
        recipe = re.fullmatch(r"([1-9]\d*) ?(step|epoch)s?", config.length)
        if not recipe:
            raise UserError(f"length={config.length} should be like 500steps or 30epochs.")
        return [length for length in given if length.count > 0] or [cls(int(recipe[1]), f"{recipe[2]}s")]

    def __str__(self) -> str:
        return f"{self.count} {self.unit}"


@dataclass(frozen=True, kw_only=True)
class Plan:
    steps: int  # of the optimizer
    steps_per_epoch: int
    samples_per_step: int
    batch_size: int
    epochs_per_check: int

    @classmethod
    def of(cls, config: RunConfig, rows: int) -> Self:
        arguments = checked_arguments(config.trainer)
        sharers, accumulated = len(devices_of(config)), arguments.get("accumulate_grad_batches", 1)
        if config.batch_size % sharers or config.batch_size < 2 * sharers:
            raise UserError(
                f"batch_size={config.batch_size} is shared among {sharers} devices. "
                f"Make it a multiple of {sharers}, and at least {2 * sharers}."
            )
        batch_size = min(config.batch_size, max(rows // sharers, 2) * sharers)
        batches = limited(math.ceil(rows / batch_size), arguments.get("limit_train_batches"))
        per_epoch = math.ceil(batches / accumulated)
        steps = min(length.count * (per_epoch if length.unit == "epochs" else 1) for length in Length.limits(config))
        return cls(
            steps=steps,
            steps_per_epoch=per_epoch,
            samples_per_step=batch_size * accumulated,
            batch_size=batch_size,
            epochs_per_check=arguments.get("check_val_every_n_epoch", math.ceil(steps / per_epoch / MOST_VALIDATIONS)),
        )

    def checks_at(self, step: int) -> bool:
        return step == self.steps or step % (self.steps_per_epoch * self.epochs_per_check) == 0


def limited(batches: int, limit: float | None) -> int:
    """Apply one of Lightning's limits: a count, or a share, which here rounds up."""
    return min(batches, limit) if isinstance(limit, int) else math.ceil(batches * (limit or 1))


def checked_arguments(trainer: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that are set, once it is sure that a run can honour them."""
    known = inspect.signature(pl.Trainer).parameters
    arguments = {name: value for name, value in trainer.items() if value is not None}
    for name, value in arguments.items():
        if name not in known:
            close = "".join(f" Did you mean trainer.{match}?" for match in difflib.get_close_matches(name, known, 1))
            raise UserError(f"trainer.{name} is not an argument of Lightning's Trainer.{close}")
        for reason, names in REFUSED.items():
            if name in names.split():
                raise UserError(f"trainer.{name} cannot be set: {reason}.")
        arguments[name] = checked(f"trainer.{name}", value, RULES.get(name, Any))
    return arguments


def result_affecting(trainer: Mapping[str, Any]) -> dict[str, Any]:
    left_out = INCIDENTAL | {"max_steps", "max_epochs"}  # these two count as the run's length
    return {name: value for name, value in checked_arguments(trainer).items() if name not in left_out}


def devices_of(config: RunConfig) -> list[torch.device]:
    arguments = checked_arguments(config.trainer)
    return choose_devices(arguments.get("accelerator", "auto"), arguments.get("devices", 1))


def device_of(config: RunConfig) -> torch.device:
    """This process's own."""
    return devices_of(config)[ranks.own()]


def precision_of(config: RunConfig) -> Any:
    precision = config.trainer["precision"]
    return best_precision(device_of(config)) if precision in ("auto", None) else precision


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
        "callbacks": list(callbacks),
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


class AtomicCheckpointIO(TorchCheckpointIO):
    """Lightning's own writes to the system's temporary folder and moves the file, which across disks is a copy."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        write_tensors(Path(path), checkpoint)


def _quiet_lightning() -> None:
    for package in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(package).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", category=PossibleUserWarning)  # advice on workers and log intervals
    warnings.filterwarnings("ignore", message=".*isinstance.treespec, LeafSpec.*")  # Lightning's use of torch
    warnings.filterwarnings("ignore", message=".*this fit will run with no optimizer")  # ADMM has none
    warnings.filterwarnings("ignore", message="Grad strides do not match")  # on sides of 1, where they mean nothing
    warnings.filterwarnings("ignore", message="`broadcast_buffers` is deprecated")  # torch 2.11 has no other name

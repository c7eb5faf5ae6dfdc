"""Which of Lightning's arguments a run takes as `trainer.*`, and the devices and precision that they come to."""

import inspect
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import pytorch_lightning as pl
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, StrictInt

from ferlab import ranks
from ferlab.errors import UserError, guess
from ferlab.parts import checked
from ferlab.runs.config import RunConfig
from ferlab.runs.hardware import best_precision, choose_devices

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


def checked_arguments(trainer: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that are set, once it is sure that a run can honour them."""
    known = inspect.signature(pl.Trainer).parameters
    arguments = {name: value for name, value in trainer.items() if value is not None}
    for name, value in arguments.items():
        if name not in known:
            close = guess(name, known, "trainer.")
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

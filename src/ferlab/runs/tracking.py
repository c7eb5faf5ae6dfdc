"""Weights & Biases. The run's folder is the record; W&B gets a copy."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pytorch_lightning.loggers import WandbLogger

from ferlab.errors import UserError, first_line
from ferlab.runs.config import RunConfig


@contextmanager
def tracking(config: RunConfig, *, folder: Path, name: str, run_id: str) -> Iterator[WandbLogger | None]:
    """One W&B run, closed whatever happens: else the next job of a sweep would land in it."""
    settings = config.logger
    if settings.mode == "disabled":
        yield None
        return
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    os.environ.setdefault("WANDB_SILENT", "true")
    import wandb

    online, unmonitored = settings.mode == "online", not settings.system_monitor
    quiet = wandb.Settings(
        console="off", x_disable_stats=unmonitored, x_disable_meta=unmonitored, x_disable_machine_info=unmonitored
    )
    try:
        run = wandb.init(
            name=name,
            dir=folder,
            id=run_id,
            project=settings.project,
            entity=settings.entity,
            group=settings.group,
            mode=settings.mode,
            resume="allow" if online else None,
            reinit="create_new",
            config={"cfg": config.model_dump(mode="json")},  # under one key, which a sweep's parameters cannot replace
            settings=quiet,
        )
    except wandb.errors.Error as error:
        raise UserError(
            f"W&B did not start: {first_line(error)}\nRun `wandb login`, or use logger.mode=offline."
        ) from None
    exit_code = 1
    try:
        run.define_metric("*", step_metric="trainer/global_step")
        yield WandbLogger(experiment=run)
        exit_code = 0
    finally:
        run.finish(exit_code)

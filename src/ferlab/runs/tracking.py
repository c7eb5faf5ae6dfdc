"""Weights & Biases. The run's folder is the record; W&B gets a copy."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

from pytorch_lightning.loggers import WandbLogger

from ferlab.errors import UserError, first_line
from ferlab.evaluation.predictions import read_predictions
from ferlab.files import read_json
from ferlab.runs.config import RunConfig
from ferlab.runs.folder import METRICS, PREDICTIONS, best_checkpoints

if TYPE_CHECKING:
    from wandb import Run


def under_agent() -> bool:
    """A W&B agent has named the run, and waits for its figures."""
    return "WANDB_SWEEP_ID" in os.environ


@contextmanager
def tracking(config: RunConfig, folder: Path, record: Mapping[str, Any]) -> Iterator[WandbLogger | None]:
    """One W&B run, which gets the folder's results if the block succeeds, and is marked as failed if not."""
    if config.logger.mode == "disabled":
        yield None
        return
    # With the tables and models that wait for upload inside it, an offline run needs nothing in the home folder.
    defaults = {
        "WANDB_ERROR_REPORTING": "false",
        "WANDB_SILENT": "true",
        "WANDB_DATA_DIR": str(folder.absolute() / "wandb"),
    }
    with patch.dict(os.environ, {name: value for name, value in defaults.items() if name not in os.environ}):
        run, exit_code = _start(config, folder, record), 1
        try:
            run.define_metric("*", step_metric="trainer/global_step")
            yield WandbLogger(experiment=run)
            _log_results(run, config, folder, record["classes"])
            exit_code = 0
        finally:
            run.finish(exit_code)


def _start(config: RunConfig, folder: Path, record: Mapping[str, Any]) -> "Run":
    import wandb

    settings, unmonitored = config.logger, not config.logger.system_monitor
    quiet = wandb.Settings(
        console="off", x_disable_stats=unmonitored, x_disable_meta=unmonitored, x_disable_machine_info=unmonitored
    )
    try:
        return wandb.init(
            name=record["name"],
            dir=folder,
            id=None if under_agent() else record["wandb_id"],
            project=settings.project,
            entity=settings.entity,
            group=settings.group,
            mode=settings.mode,
            resume="allow",
            reinit="create_new",
            config={"cfg": config.model_dump(mode="json")},  # under one key, which a sweep's parameters cannot replace
            settings=quiet,
        )
    except wandb.errors.Error as error:
        raise UserError(
            f"W&B did not start: {first_line(error)}\nRun `wandb login`, or use logger.mode=offline."
        ) from None


def _log_results(run: "Run", config: RunConfig, folder: Path, classes: list[str]) -> None:
    import wandb

    metrics = read_json(folder / METRICS)
    for split, rows in read_predictions(folder / PREDICTIONS, ("split", "label", "prediction")).groupby("split"):
        labels, guesses = ([classes.index(name) for name in rows[column]] for column in ("label", "prediction"))
        matrix = wandb.plot.confusion_matrix(y_true=labels, preds=guesses, class_names=classes, title=str(split))
        run.log({f"{split}/confusion": matrix})
    run.summary.update(metrics)  # the chosen checkpoint's figures, in place of each curve's last point
    if config.logger.log_model:
        model = wandb.Artifact(f"model-{run.id}", type="model", metadata=metrics)
        for path in best_checkpoints(folder):
            model.add_file(str(path), path.relative_to(folder).as_posix(), skip_cache=True)
        run.log_artifact(model)

"""What a fit shows while it lasts. A sweep's view reads the lines that go to a log."""

from typing import Any

import pytorch_lightning as pl
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from ferlab.console import err
from ferlab.runs.keeper import Keeper

LINES_WITHOUT_TERMINAL = 10


class ProgressBar(pl.Callback):
    """One bar over all the steps. A log file gets a line at each tenth instead."""

    def __init__(self, keeper: Keeper) -> None:
        self.keeper, self.steps, self.title = keeper, keeper.plan.steps, keeper.stage.name or "training"
        text = TextColumn("{task.description}", markup=False)
        columns = text, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.fields[scores]}")
        self.bar = Progress(*columns, console=err, refresh_per_second=4, disable=err.quiet or not err.is_terminal)

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self.task = self.bar.add_task(self.title, total=self.steps, completed=trainer.global_step, scores="")
        self.tenths = LINES_WITHOUT_TERMINAL * trainer.global_step // self.steps
        self.bar.start()

    def on_train_batch_end(self, trainer: pl.Trainer, *_: Any) -> None:
        self.bar.update(self.task, completed=trainer.global_step)

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        if not self.keeper.plan.checks_at(trainer.global_step):
            return
        row = self.keeper.history[-1]
        formats = {"train/loss": "loss {:.3f}", "val/accuracy": "val accuracy {:.1%}"}
        scores = ", ".join(text.format(row[key]) for key, text in formats.items() if key in row)
        self.bar.update(self.task, scores=scores)
        tenths = LINES_WITHOUT_TERMINAL * trainer.global_step // self.steps
        if self.bar.disable and tenths > self.tenths:
            self.tenths = tenths
            err.print(f"{self.title} {trainer.global_step}/{self.steps}  {scores}")

    def on_train_end(self, *_: Any) -> None:
        self.bar.live.stop()

    def on_exception(self, *_: Any) -> None:
        self.bar.live.stop()

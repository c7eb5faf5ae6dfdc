"""What happens around the training steps: keeping checkpoints and history, timing, and the progress bar."""

import signal
import time
from typing import Any

import pytorch_lightning as pl
import torch
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from ferlab.console import err
from ferlab.errors import UserError
from ferlab.recognizers.checkpoint import Checkpoint, read_checkpoint
from ferlab.runs.folder import BEST, LAST
from ferlab.runs.plan import Plan
from ferlab.runs.stage import Stage

TRAINING_STATE = {"global_step", "state_dict", "optimizer_states", "lr_schedulers", "loops", "callbacks", "schedule"}
WARMUP_STEPS = 3
LINES_WITHOUT_TERMINAL = 10


class Keeper(pl.Callback):
    """At each check, notes the module's measurements and saves last.ckpt, and best.ckpt if validation has improved.

    With no validation rows, the latest weights are the best.
    """

    def __init__(self, stage: Stage, plan: Plan, checkpoint: Checkpoint) -> None:
        self.stage, self.plan, self.checkpoint = stage, plan, checkpoint
        self.select = stage.config.select if len(stage.val) else None
        self.history: list[dict[str, float]] = []
        self.best_step = 0
        self.best_buffers: dict[str, torch.Tensor] = {}  # the loss's own state, such as class centres

    def earlier_step(self) -> int:
        """Where an earlier attempt got to, or 0. Lightning itself would go on from any file whose tensors fit."""
        last = self.stage.folder / LAST
        if not last.exists():
            return 0
        try:
            read_checkpoint(self.stage.folder / BEST)
            state = read_checkpoint(last)
            own = state.get("stage", self._mark()) == self._mark()  # format 1 may lack it
            if not (own and set(state) >= TRAINING_STATE):
                raise UserError(f"{last} does not hold this run's training state.")
        except UserError as error:
            raise UserError(f"{error}\nTo train this part from its start, delete {last}.") from None
        return state["global_step"]

    def on_train_batch_start(self, trainer: pl.Trainer, *_: Any) -> None:
        if trainer.global_step + 1 == self.plan.steps:
            trainer.check_val_every_n_epoch = 1  # the last step validates, wherever it falls

    def on_train_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        step = trainer.global_step
        if not self.plan.checks_at(step):
            return
        row = {"step": step, "epoch": step / self.plan.steps_per_epoch} | module.measurements()
        self.history.append(row)
        self.stage.log(row)
        if max(self.history, key=self._merit) is row:
            self.best_step = step
            self.best_buffers = {name: buffer.cpu().clone() for name, buffer in module.loss.named_buffers()}
            if trainer.is_global_zero:
                self.checkpoint.save(self.stage.folder / BEST)
        # After the best: if a kill falls between the two, the epoch is repeated and both are written again.
        trainer.save_checkpoint(self.stage.folder / LAST, weights_only=False)

    def on_save_checkpoint(self, trainer: pl.Trainer, module: pl.LightningModule, checkpoint: dict[str, Any]) -> None:
        checkpoint.update(self.checkpoint.header(), stage=self._mark())

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history, "best_step": self.best_step, "best_buffers": self.best_buffers}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def _mark(self) -> str:
        return f"{self.stage.identity}/{self.stage.name}"

    def _merit(self, row: dict[str, float]) -> tuple[float, ...]:
        if self.select is None:
            return (row["step"],)
        return (0 if self.select == "loss" else row[f"val/{self.select}"], -row["val/loss"])


class OwnSignals(pl.Callback):
    """Under DDP, Lightning's SIGTERM handler talks to the other ranks in the middle of whatever they are saying."""

    def __init__(self) -> None:
        self.handler = signal.getsignal(signal.SIGTERM)

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        if trainer.world_size > 1 and signal.getsignal(signal.SIGTERM) != self.handler:
            signal.signal(signal.SIGTERM, self.handler)


class Stopwatch(pl.Callback):
    """Times the whole fit, and its steady state: steps with their data, less validation and a process's first steps."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.seconds = self.steady_seconds = 0.0
        self.steady_images = 0

    def figures(self) -> dict[str, float]:
        return {"train/seconds": self.seconds, "train/images_per_second": self.steady_images / self.steady_seconds}

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._started = self._tick = time.perf_counter()
        self._earlier_seconds = self.seconds
        self._warmup = min(WARMUP_STEPS, self.plan.steps - trainer.global_step - 1)

    def on_train_batch_end(self, trainer: pl.Trainer, module: pl.LightningModule, *_: Any) -> None:
        if trainer.is_last_batch and module.device.type == "cuda":
            torch.cuda.synchronize(module.device)
        now = time.perf_counter()
        self._warmup -= 1
        if self._warmup < 0:
            self.steady_seconds += now - self._tick
            self.steady_images += self.plan.batch_size
        self._tick, self.seconds = now, self._earlier_seconds + now - self._started

    def on_train_epoch_end(self, *_: Any) -> None:
        self._tick = time.perf_counter()

    def state_dict(self) -> dict[str, Any]:
        return {"seconds": self.seconds, "steady_seconds": self.steady_seconds, "steady_images": self.steady_images}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)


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

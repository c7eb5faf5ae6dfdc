"""Keeping a fit's history and checkpoints, and finding where an earlier attempt stopped."""

from typing import Any

import pytorch_lightning as pl
import torch

from ferlab.errors import UserError
from ferlab.recognizers.checkpoint import Checkpoint, read_checkpoint
from ferlab.runs.folder import BEST, LAST
from ferlab.runs.plan import Plan
from ferlab.runs.stage import Stage

TRAINING_STATE = {"global_step", "state_dict", "optimizer_states", "lr_schedulers", "loops", "callbacks", "schedule"}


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

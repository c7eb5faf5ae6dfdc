"""How long a fit takes, across the attempts that it needed."""

import time
from typing import Any

import pytorch_lightning as pl
import torch

from ferlab.runs.plan import Plan

WARMUP_STEPS = 3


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

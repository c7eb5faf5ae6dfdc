"""A backbone, a loss and an optimizer, each chosen freely.

With mini-Xception and the cosine loss this is the method of Wu, Su, Liu, Li and Su, "Facial Expression Recognition
Algorithm Based on Cosine Distance Loss Function", Laser & Optoelectronics Progress 56(24), 2019:

    L = L_AM(FC2) + λ·L_I(FC1)

Departures: L is divided by the batch size; the learning rate follows the validation loss, not the test loss; and the
paper gives no width for FC1, no patience and no rate for the centres, so those in conf/ are ours.
"""

import math
from collections.abc import Callable
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR
from torchmetrics import MeanMetric
from torchmetrics.classification import MulticlassConfusionMatrix

from ferlab.data.batches import Batch
from ferlab.errors import UserError
from ferlab.evaluation.metrics import confusion_scores
from ferlab.losses import Loss, Targets
from ferlab.recognizers import Network
from ferlab.solvers.schedules import Schedule


class Classifier(pl.LightningModule):
    class_weights: Tensor | None

    def __init__(
        self,
        *,
        recognizer: Network,
        loss: Loss,
        optimizer: Callable[..., Optimizer],
        schedule: Schedule,
        steps: int,
        class_weights: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.recognizer, self.loss = recognizer, loss
        self.make_optimizer, self.schedule, self.steps = optimizer, schedule, steps
        self.register_buffer("class_weights", class_weights, persistent=False)
        self.val_loss = MeanMetric(nan_strategy="disable")
        self.val_confusion = MulticlassConfusionMatrix(len(recognizer.classes), validate_args=False)
        # Sums on the device, read only at a validation, so that no training step waits for the host.
        self.totals: dict[str, Tensor] = {}
        self.totalled_batches = 0
        self.validation: dict[str, float] = {}

    def configure_optimizers(self) -> Any:
        optimizer = self.make_optimizer([weight for weight in self.parameters() if weight.requires_grad])
        scheduler = LambdaLR(optimizer, lambda step: self.schedule.factor_at(step / self.steps))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}

    def training_step(self, batch: Batch) -> Tensor:
        terms, logits = self._terms(batch)
        accuracy = (logits.argmax(1) == batch.labels).float().mean()
        for name, value in (terms | {"accuracy": accuracy}).items():
            self.totals[name] = self.totals.get(name, 0) + value.detach()
        self.totalled_batches += 1
        if self.device.type == "cpu":  # where looking costs nothing
            self._require_finite(self.totals)
        return terms["loss"]

    def configure_gradient_clipping(
        self, optimizer: Optimizer, gradient_clip_val: float | None = None, gradient_clip_algorithm: str | None = None
    ) -> None:
        # Lightning's own clipping refuses fused optimizers under mixed precision.
        if not gradient_clip_val:
            return
        scaler = getattr(self.trainer.precision_plugin, "scaler", None)
        if scaler and optimizer.defaults.get("fused"):  # Lightning has unscaled for the others
            scaler.unscale_(optimizer)
        clip = nn.utils.clip_grad_value_ if gradient_clip_algorithm == "value" else nn.utils.clip_grad_norm_
        clip(self.parameters(), gradient_clip_val)

    def validation_step(self, batch: Batch) -> None:
        terms, logits = self._terms(batch)
        self.val_loss.update(terms["loss"], len(batch.labels))
        self.val_confusion.update(logits.argmax(1), batch.labels)

    def on_validation_epoch_end(self) -> None:
        loss = self.val_loss.compute()
        self._require_finite(self.totals | {"validation loss": loss})
        self.validation = {"loss": loss.item()} | confusion_scores(self.val_confusion.compute())
        self.schedule.observe(self.global_step / self.steps, loss.item())
        self.val_loss.reset()
        self.val_confusion.reset()

    def measurements(self) -> dict[str, float]:
        """The means since the last call, and the latest validation."""
        self._require_finite(self.totals)
        means = {f"train/{name}": total.item() / self.totalled_batches for name, total in self.totals.items()}
        self.totals, self.totalled_batches = {}, 0
        return {"lr": self._learning_rate()} | means | {f"val/{name}": value for name, value in self.validation.items()}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["schedule"] = vars(self.schedule)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        vars(self.schedule).update(checkpoint["schedule"])

    def _terms(self, batch: Batch) -> tuple[dict[str, Tensor], Tensor]:
        outputs = self.recognizer.outputs(batch.faces)
        with torch.autocast(self.device.type, enabled=False):
            per_sample = self.loss(outputs, Targets(batch.labels, batch.distributions))
        weights = 1 if self.class_weights is None else self.class_weights[batch.labels]
        terms = {f"loss_{name}": (values * weights).mean() for name, values in per_sample.items()}
        return terms | {"loss": torch.stack(list(terms.values())).sum()}, outputs.logits

    def _learning_rate(self) -> float:
        return self.trainer.optimizers[0].param_groups[0]["lr"]

    def _require_finite(self, values: dict[str, Tensor]) -> None:
        for name, value in values.items():
            if math.isfinite(value):
                continue
            broken = next((key for key, weight in self.named_parameters() if not weight.isfinite().all()), None)
            cause = f"the weights {broken} have overflowed" if broken else "the network's outputs have overflowed"
            raise UserError(
                f"Training stopped by step {self.global_step + 1}: {name.replace('loss_', 'the loss term ')} is "
                f"{value.item()}, as {cause} at learning rate {self._learning_rate():.3g}. "
                "Lower optimizer.lr, or set trainer.gradient_clip_val=1."
            )

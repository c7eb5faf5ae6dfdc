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
from torchmetrics.functional.classification import multiclass_confusion_matrix

from ferlab import ranks
from ferlab.data.batches import Batch
from ferlab.errors import UserError
from ferlab.evaluation.metrics import confusion_scores
from ferlab.graphs import Replayed, can_record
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
        # Kept on the device and read only at a validation, so that no step waits for the host.
        self.measured: list[Tensor] = []  # for each training batch, a value for each of `measures`
        self.measures: list[str] = []
        self.validated: list[tuple[Tensor, Tensor, Tensor]] = []  # summed loss, guesses and labels
        self.validation: dict[str, float] = {}
        self.replaying = False

    def on_fit_start(self) -> None:
        trainer = self.trainer
        plain_step = trainer.accumulate_grad_batches == trainer.world_size == 1 and trainer.precision != "16-mixed"
        self.replaying = self.device.type == "cuda" and plain_step and can_record(self)
        self.weights = [weight for weight in self.parameters() if weight.requires_grad]
        self.learn = Replayed(self._learn)
        self.judge: Callable[..., tuple[Tensor, Tensor]] = Replayed(self._judge) if self.replaying else self._judge

    def configure_optimizers(self) -> Any:
        optimizer = self.make_optimizer([weight for weight in self.parameters() if weight.requires_grad])
        scheduler = LambdaLR(optimizer, lambda step: self.schedule.factor_at(step / self.steps))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}

    def training_step(self, batch: Batch) -> Tensor:
        if self.replaying:
            loss, measured, self.gradients = self.learn(*batch)
        else:
            loss, measured = self._measure(batch)
        self.measured.append(measured.clone())
        if self.device.type == "cpu":  # where looking costs nothing
            self._require_finite(self._named(measured))
        return loss

    def backward(self, loss: Tensor, *arguments: Any, **options: Any) -> None:
        if not self.replaying:
            return super().backward(loss, *arguments, **options)
        for weight, gradient in zip(self.weights, self.gradients, strict=True):  # the replay has computed them
            weight.grad = gradient
        return None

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

    def on_validation_start(self) -> None:
        for buffer in self.buffers():  # each rank has its own batch norm statistics, and rank 0's are the ones saved
            ranks.copy_from_first(buffer)

    def validation_step(self, batch: Batch) -> None:
        loss, logits = self.judge(*batch)
        self.validated.append((loss[None] * len(logits), logits.argmax(1), batch.labels))

    def on_validation_epoch_end(self) -> None:
        own = [[part.cpu() for part in batch] for batch in self.validated]
        in_order = [batch for turn in zip(*ranks.gathered(own), strict=True) for batch in turn]
        loader: Any = self.trainer.val_dataloaders
        losses, guesses, labels = map(torch.cat, zip(*in_order[: loader.dataset.batches], strict=True))
        self.validated, loss = [], losses.sum().item() / len(labels)
        self._require_finite(self._means() | {"validation loss": loss})
        confusion = multiclass_confusion_matrix(guesses, labels, len(self.recognizer.classes), validate_args=False)
        self.validation = {"loss": loss} | confusion_scores(confusion)
        self.schedule.observe(self.global_step / self.steps, loss)

    def measurements(self) -> dict[str, float]:
        """The means since the last call, and the latest validation."""
        means, self.measured = self._means(), []
        self._require_finite(means)
        parts = {"train": means, "val": self.validation}
        named = {f"{split}/{name}": value for split, part in parts.items() for name, value in part.items()}
        return {"lr": self._learning_rate()} | named

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["schedule"] = vars(self.schedule)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        vars(self.schedule).update(checkpoint["schedule"])

    def _learn(self, *batch: Any) -> tuple[Tensor, Tensor, list[Tensor | None]]:
        """Both passes in one function, so that a CUDA graph can hold them."""
        self.zero_grad()
        loss, measured = self._measure(Batch(*batch))
        with torch.autocast(self.device.type, enabled=False):
            loss.backward()
        return loss.detach(), measured, [weight.grad for weight in self.weights]

    def _judge(self, *batch: Any) -> tuple[Tensor, Tensor]:
        terms, logits = self._terms(Batch(*batch))
        return terms["loss"], logits

    def _measure(self, batch: Batch) -> tuple[Tensor, Tensor]:
        terms, logits = self._terms(batch)
        measures = terms | {"accuracy": (logits.argmax(1) == batch.labels).float().mean()}
        self.measures = list(measures)
        return terms["loss"], torch.stack(list(measures.values())).detach()

    def _means(self) -> dict[str, float]:
        return self._named(ranks.summed(torch.stack(self.measured).mean(0)) / ranks.count())

    def _named(self, measured: Tensor) -> dict[str, float]:
        return dict(zip(self.measures, measured.tolist(), strict=True))

    def _terms(self, batch: Batch) -> tuple[dict[str, Tensor], Tensor]:
        outputs = self.recognizer.outputs(batch.faces, batch.landmarks)
        with torch.autocast(self.device.type, enabled=False):
            per_sample = self.loss(outputs, Targets(batch.labels, batch.distributions))
        weights = 1 if self.class_weights is None else self.class_weights[batch.labels]
        terms = {f"loss_{name}": (values * weights).mean() for name, values in per_sample.items()}
        return terms | {"loss": torch.stack(list(terms.values())).sum()}, outputs.logits

    def _learning_rate(self) -> float:
        return self.trainer.optimizers[0].param_groups[0]["lr"]

    def _require_finite(self, values: dict[str, float]) -> None:
        for name, value in values.items():
            if math.isfinite(value):
                continue
            broken = next((key for key, weight in self.named_parameters() if not weight.isfinite().all()), None)
            cause = f"the weights {broken} have overflowed" if broken else "the network's outputs have overflowed"
            raise UserError(
                f"Training stopped by step {self.global_step + 1}: {name.replace('loss_', 'the loss term ')} is "
                f"{value}, as {cause} at learning rate {self._learning_rate():.3g}. "
                "Lower optimizer.lr, or set trainer.gradient_clip_val=1."
            )

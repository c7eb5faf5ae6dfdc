"""From `length` and `trainer.*` to how many steps a fit takes, and at which of them it validates."""

import math
import re
from dataclasses import dataclass
from typing import Self

from ferlab.errors import UserError
from ferlab.runs.config import RunConfig
from ferlab.runs.trainer_arguments import checked_arguments, devices_of

MOST_VALIDATIONS = 150  # else a tiny data set, with an epoch every step, spends its time on checkpoints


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

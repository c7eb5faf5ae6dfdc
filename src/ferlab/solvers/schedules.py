"""Learning-rate schedules, as functions of progress from 0 to 1, so that they stretch with a run's length."""

import math
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat

Share = Annotated[float, Field(ge=0, lt=1)]
Factor = Annotated[float, Field(gt=0, le=1)]
ROUNDING = 1e-9  # progress is a quotient, so a step that lies on a boundary can fall just short of it


class Schedule:
    """Constant. A subclass keeps its state in plain attributes, which checkpoints store."""

    def factor_at(self, progress: float) -> float:
        return 1.0

    def observe(self, progress: float, validation_loss: float) -> None:
        pass


@dataclass(kw_only=True)
class Plateau(Schedule):
    """Multiply by `factor` whenever the validation loss has not fallen for `patience` of the run.

    A noisy loss can keep setting records by chance and leave the model at the first rate, several points worse. So if
    there has been no drop by `latest`, one comes then.
    """

    factor: Factor
    patience: Share
    latest: Annotated[float, Field(gt=0, le=1)] | None
    drops: list[float] = field(default_factory=list)  # the progress at each, so that a refit can replay them
    lowest_loss: float = math.inf
    waiting_since: float = 0.0

    def factor_at(self, progress: float) -> float:
        forced = [self.latest] if self.latest and not any(drop <= self.latest for drop in self.drops) else []
        return self.factor ** sum(drop <= progress + ROUNDING for drop in self.drops + forced)

    def observe(self, progress: float, validation_loss: float) -> None:
        if validation_loss < self.lowest_loss:
            self.lowest_loss, self.waiting_since = validation_loss, progress
        elif progress - self.waiting_since + ROUNDING >= self.patience:
            self.drops.append(progress)
            self.waiting_since = progress


@dataclass(kw_only=True)
class Step(Schedule):
    """Multiply by `factor` each time that `every` has passed since `after`. Both count in a run of `out_of`."""

    factor: Factor
    after: NonNegativeFloat
    every: PositiveFloat
    out_of: PositiveFloat

    def factor_at(self, progress: float) -> float:
        return self.factor ** max(0, math.floor((progress * self.out_of - self.after) / self.every + ROUNDING))


@dataclass(kw_only=True)
class Linear(Schedule):
    """Rise from a tenth over the first `warmup` of the run, then fall to zero."""

    warmup: Share

    def factor_at(self, progress: float) -> float:
        if progress < self.warmup:
            return 0.1 + 0.9 * progress / self.warmup
        return self.falling((progress - self.warmup) / (1 - self.warmup))

    def falling(self, progress: float) -> float:
        return 1 - progress


class Cosine(Linear):
    def falling(self, progress: float) -> float:
        return (1 + math.cos(math.pi * progress)) / 2

"""An evaluation's resolved config, typed. Its defaults and their reasons are in conf/eval.yaml."""

from pathlib import Path
from typing import Literal

from pydantic import ValidationInfo, field_validator

from ferlab.data.points import Source
from ferlab.faces.corruption import CORRUPTIONS
from ferlab.faces.occlusion import KINDS
from ferlab.runs.config import Part, Section, Seed

_CHOICES = {"occlusions": KINDS, "corruptions": tuple(CORRUPTIONS)}


class EvalConfig(Section):
    checkpoint: Path
    dataset: Part | None = None  # None for the run's own
    split: Literal["test", "val", "train", "all"] | None
    occlusions: list[str]
    corruptions: list[str]
    subsets: Path | None
    against: Path | None
    seed: Seed

    landmarks: Source | None
    landmark_model: Path | None
    skip_bad: bool
    accelerator: Literal["auto", "cpu"]
    output_dir: Path | None

    @field_validator(*_CHOICES, mode="before")
    @classmethod
    def _in_usual_order(cls, given: object, info: ValidationInfo) -> list[str]:
        choices, names = _CHOICES[str(info.field_name)], given if isinstance(given, list) else [given]
        if any(name not in choices for name in names):
            raise ValueError(f"it should be some of [{','.join(choices)}], or [] for none")
        return [name for name in choices if name in names]

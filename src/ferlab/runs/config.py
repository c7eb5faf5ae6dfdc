"""A run's resolved config, typed. Its defaults and their reasons are in conf/."""

from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

from ferlab.data.splits import Protocol

Part = dict[str, Any]  # a spec; see `ferlab.parts`
Seed = Annotated[int, Field(ge=0, lt=2**32)]
FoldCount = Annotated[int, Field(ge=2)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class PreprocessConfig(Section):
    align: bool
    equalize: bool
    median: NonNegativeInt
    gcn: bool


class PaperConfig(Section):
    select_on_test: bool
    share_subjects: bool
    folds: FoldCount | None


class LoggerConfig(Section):
    mode: Literal["offline", "online", "disabled"]
    project: str
    entity: str | None
    group: str | None
    system_monitor: bool
    log_model: bool | None = None


class RunConfig(Section):
    method: Part
    dataset: Part
    train_on: dict[str, Part]
    backbone: Part = {}
    loss: Part = {}
    optimizer: Part = {}
    scheduler: Part = {}
    augment: Part = {}
    members: dict[str, Part]
    checkpoints: list[Path]
    trainer: dict[str, Any]
    logger: LoggerConfig

    seed: Seed
    length: str
    batch_size: Annotated[int, Field(ge=2)]  # batch norm needs two
    embedding_size: PositiveInt | None
    balance: Literal["none", "sample", "weight"]
    select: Literal["accuracy", "mean_class_accuracy", "macro_f1", "loss"]
    tta: Literal["none", "flip", "ten_crop", "zoom"]

    image_size: Annotated[int, Field(ge=8)] | None
    preprocess: PreprocessConfig
    landmarks: Literal["dataset", "dlib", "template"] | None = None
    landmark_model: Path | None
    skip_bad: bool

    protocol: Literal["strict", "paper"]
    paper: PaperConfig
    folds: FoldCount | None
    fold: NonNegativeInt | None
    split_seed: Seed
    refit: bool
    score_test: bool

    workers: NonNegativeInt | None
    output_dir: Path | None

    def as_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False, allow_unicode=True)

    def split_protocol(self) -> Protocol:
        if self.protocol == "strict":
            return Protocol(seed=self.split_seed, folds=self.folds, fold=self.fold)
        return Protocol(
            seed=self.split_seed,
            folds=self.folds or self.paper.folds,
            fold=self.fold,
            select_on_test=self.paper.select_on_test,
            share_subjects=self.paper.share_subjects,
        )

"""From a config to its data: one data set, or several to train on and another to test on."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ferlab.data.cache import open_manifest
from ferlab.data.dataset import Dataset, concatenate, open_dataset
from ferlab.data.manifest import Manifest
from ferlab.data.points import Source, as_shares, open_with_landmarks, source_at_hand
from ferlab.data.splits import Splits, make_splits
from ferlab.errors import UserError
from ferlab.faces.preprocessing import Preprocessing
from ferlab.parts import prepare
from ferlab.runs.borrowing import borrow
from ferlab.runs.config import RunConfig

FALLBACK_IMAGE_SIZE = 100


class RunData:
    """The rows of a run and their splits. The same rows open with any preprocessing, as ensemble members need."""

    def __init__(self, config: RunConfig) -> None:
        if config.train_on and (config.split_protocol().folds or config.fold is not None):
            raise UserError("train_on= tests on the whole of another data set, so it has no folds. Drop one of them.")
        self._config = config
        self._tested = open_manifest(config.dataset)
        self._trained = [open_manifest(spec, f"train_on.{name}") for name, spec in config.train_on.items()]
        self._opened: dict[Preprocessing, Dataset] = {}
        self.notices: list[str] = []
        self.landmark_source = self._choose_landmarks()  # None if the run has no use for landmarks
        trained = self._trained or [self._tested]
        self.preprocessing = Preprocessing(
            size=config.image_size or max(manifest.image_size or FALLBACK_IMAGE_SIZE for manifest in trained),
            channels=max(manifest.channels for manifest in trained),
            **config.preprocess.model_dump(exclude={"gcn"}),
        )
        self.dataset = self.open(self.preprocessing)
        self.notices[:0] = self.dataset.notices

    @cached_property
    def splits(self) -> Splits:
        splits = make_splits(self.dataset, self._config.split_protocol())
        self.notices += splits.notices + _untrained_classes(self.dataset.manifest, splits)
        return splits

    def open(self, preprocessing: Preprocessing) -> Dataset:
        if preprocessing not in self._opened:
            tested, *trained = (self._open(manifest, preprocessing) for manifest in (self._tested, *self._trained))
            self._opened[preprocessing] = self._across(trained, tested) if trained else tested
        return self._opened[preprocessing]

    def landmarks(self, preprocessing: Preprocessing) -> NDArray[Any]:
        return as_shares(self.open(preprocessing))

    def _choose_landmarks(self) -> Source | None:
        config = self._config
        if not _needs_landmarks(config):
            if config.landmarks:
                self.notices.append(f"landmarks={config.landmarks} has no effect without FER-AM or augment.occlusion.")
            return None
        source = config.landmarks or source_at_hand([self._tested, *self._trained], config.landmark_model)
        if source == "template" and not config.landmarks:
            self.notices.append(
                "dlib's landmark model is not installed, so every face gets the mean face's landmarks. "
                "For each face's own, install libdlib-data or set landmark_model=FILE."
            )
        return source

    def _open(self, manifest: Manifest, preprocessing: Preprocessing) -> Dataset:
        skip_bad, model = self._config.skip_bad, self._config.landmark_model
        if source := self.landmark_source:
            return open_with_landmarks(manifest, preprocessing, source=source, skip_bad=skip_bad, landmark_model=model)
        return open_dataset(manifest, preprocessing, skip_bad=skip_bad, landmark_model=model)

    def _across(self, trained: list[Dataset], tested: Dataset) -> Dataset:
        known = {name for dataset in trained for name in dataset.manifest.classes}
        splits = tested.manifest.splits
        held_out = next(rows for name in ("test", "val", "", "train") if len(rows := np.flatnonzero(splits == name)))
        tested = tested.take(held_out)
        test_part = _only_classes(tested, known)
        if len(test_part) < len(tested) and not self._opened:
            unknown = ", ".join(name for name in tested.manifest.classes if name not in known)
            self.notices.append(f"Left out {len(tested) - len(test_part):,} test rows of untrained classes: {unknown}.")
        parts = [dataset.take(np.flatnonzero(dataset.manifest.splits != "test")) for dataset in trained]
        if not all(len(part) for part in parts):
            raise UserError("train_on= names a data set that is for testing only. Give that one as dataset=.")
        # One set's validation rows would stand for all, so unless each has its own they train, and a part is held out.
        if not all((part.manifest.splits == "val").any() for part in parts):
            parts = [_as_split(part, "train") for part in parts]
        return concatenate([*parts, _as_split(test_part, "test")])


def _needs_landmarks(config: RunConfig) -> bool:
    specs = {"backbone": config.backbone} | {f"members.{name}": spec for name, spec in config.members.items()}
    backbones = [prepare(key, spec).func for key, spec in specs.items() if spec]
    return (
        bool(config.augment.get("occlusion"))
        or any(getattr(backbone, "uses_landmarks", False) for backbone in backbones)
        or any(borrow(path, config.fold or 0).recognizer.uses_landmarks for path in config.checkpoints)
    )


def _untrained_classes(manifest: Manifest, splits: Splits) -> list[str]:
    """A notice, if held-out rows have a class that their training rows lack."""
    untrained: set[int] = set()
    for split in splits.each:
        trained = set(manifest.labels[split.train])
        if len(trained) < 2:
            raise UserError(
                f"Once rows are held out, {manifest.name} has only {manifest.classes[min(trained)]} left to train on. "
                "Add images or subjects to the other classes."
            )
        untrained |= set(manifest.labels[np.union1d(split.val, split.test)]) - trained
    names = ", ".join(manifest.classes[label] for label in sorted(untrained))
    where = " in some folds" * (len(splits.each) > 1)
    return [f"No training row{where} is labelled {names}. Held-out rows that are still count."] if untrained else []


def _as_split(dataset: Dataset, split: str) -> Dataset:
    return replace(dataset, manifest=replace(dataset.manifest, splits=np.full(len(dataset), split, dtype=object)))


def _only_classes(dataset: Dataset, classes: set[str]) -> Dataset:
    kept = np.flatnonzero([name in classes for name in dataset.manifest.classes])
    dataset = dataset.take(np.flatnonzero(np.isin(dataset.manifest.labels, kept)))
    manifest = dataset.manifest
    if not len(dataset):
        raise UserError(f"{manifest.name} has none of the classes that are trained: {', '.join(sorted(classes))}.")
    votes = None if manifest.distributions is None else manifest.distributions[:, kept]
    narrowed = replace(
        manifest,
        classes=tuple(manifest.classes[position] for position in kept),
        labels=np.searchsorted(kept, manifest.labels),
        distributions=None if votes is None else votes / votes.sum(1, keepdims=True),
    )
    return replace(dataset, manifest=narrowed)

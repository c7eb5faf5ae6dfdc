"""The protocol: which rows train, which validate and which are kept for the final score."""

from dataclasses import dataclass

import numpy as np

from ferlab.data.dataset import Dataset
from ferlab.data.grouping import deal, linked_groups
from ferlab.data.manifest import Indices
from ferlab.errors import UserError

DEFAULT_FOLDS = 10
VALIDATION_PARTS = 10  # one is held out
TEST_PARTS = 5
REPEATED_SHARE = 0.01  # where each split numbers its files anew, a few duplicates get one name by chance


@dataclass(frozen=True, kw_only=True)
class Protocol:
    seed: int
    folds: int | None
    fold: int | None
    select_on_test: bool = False
    share_subjects: bool = False


@dataclass(frozen=True, kw_only=True)
class Split:
    train: Indices
    val: Indices
    test: Indices
    fold: int | None = None


@dataclass(frozen=True)
class Splits:
    each: list[Split]
    description: str
    notices: list[str]  # what a reader of the score must be told


def make_splits(dataset: Dataset, protocol: Protocol) -> Splits:
    if len(dataset.manifest.classes) < 2:
        raise UserError(f"{dataset.manifest.name} has only the class {dataset.manifest.classes[0]}. It takes two.")
    splitter = _Splitter(dataset, protocol)
    official = {name: np.flatnonzero(dataset.manifest.splits == name) for name in ("train", "val", "test", "")}
    if not len(official["train"]) and not len(official[""]):
        raise UserError(
            f"{dataset.manifest.name} is for testing only. Name what to train on, as in train_on=[rafdb,affectnet]."
        )
    folds = _fold_count(dataset, protocol, splitter, unsplit=official[""])
    pool = np.concatenate([official["train"], official[""]])
    if folds:
        splits = splitter.cross_validation(pool, folds)
        description = f"{folds} folds of {'all' if len(official['']) else 'the training'} rows, {splitter.grouping}"
    elif len(official["test"]):
        splits = [splitter.with_validation(pool, official["test"], val=official["val"])]
        description = "the data set's own test rows"
    elif len(official["val"]):
        splits = [splitter.with_validation(pool, official["val"])]
        description = "the data set's validation rows serve as test rows"
    else:
        splits = [splitter.with_validation(*splitter.hold_out(pool, TEST_PARTS))]
        description = f"a fifth held out for testing, {splitter.grouping}"
    if protocol.select_on_test:
        description += "; validated on the test rows"
    elif not folds and len(official["test"]) and len(official["val"]):
        description = "the data set's own training, validation and test rows"
    else:
        description += "; a tenth of the rest held out for validation"
    own_test = not folds and len(official["test"]) + len(official["val"]) > 0
    return Splits(splits, description, _notices(dataset, protocol, splits, own_test=own_test))


class _Splitter:
    """Cuts rows into parts of like classes, with a person, or the copies of an image, all on one side."""

    def __init__(self, dataset: Dataset, protocol: Protocol) -> None:
        self.manifest, self.protocol = dataset.manifest, protocol
        if protocol.share_subjects:
            self.groups, self.grouping = np.arange(len(dataset)), "at random"
        else:
            self.groups = linked_groups(self.manifest.subjects, dataset.image_hashes)
            self.grouping = "grouped by subject" if any(self.manifest.subjects) else "with duplicates kept together"

    def group_count(self, rows: Indices) -> int:
        return len(np.unique(self.groups[rows]))

    def cross_validation(self, rows: Indices, folds: int) -> list[Split]:
        if folds > self.group_count(rows):
            raise UserError(
                f"folds={folds} is more than the {self.group_count(rows)} subjects or distinct images "
                f"of {self.manifest.name}. Use fewer folds."
            )
        if self.protocol.fold is not None and self.protocol.fold >= folds:
            raise UserError(f"fold={self.protocol.fold} does not exist: the {folds} folds count from 0 to {folds - 1}.")
        parts = self._deal(rows, folds)
        wanted = range(folds) if self.protocol.fold is None else [self.protocol.fold]
        return [self.with_validation(rows[parts != fold], rows[parts == fold], fold=fold) for fold in wanted]

    def with_validation(
        self, rows: Indices, test: Indices, val: Indices | None = None, fold: int | None = None
    ) -> Split:
        if self.protocol.select_on_test:
            val = test
        elif val is None or not len(val):
            rows, val = self.hold_out(rows, VALIDATION_PARTS, turn=fold or 0)
        return Split(train=rows, val=val, test=test, fold=fold)

    def hold_out(self, rows: Indices, parts: int, turn: int = 0) -> tuple[Indices, Indices]:
        parts = min(parts, self.group_count(rows))
        if parts < 2:
            raise UserError(
                f"{self.manifest.name} has too few subjects or distinct images to keep training, validation and test "
                "apart. It takes three."
            )
        held = self._deal(rows, parts) == parts - 1 - turn % parts  # the first part has the largest group
        return rows[~held], rows[held]

    def _deal(self, rows: Indices, parts: int) -> Indices:
        return deal(self.groups[rows], self.manifest.labels[rows], parts, self.protocol.seed)


def _fold_count(dataset: Dataset, protocol: Protocol, splitter: _Splitter, unsplit: Indices) -> int | None:
    if protocol.folds:
        return protocol.folds
    if len(unsplit) and (all(dataset.manifest.subjects) or protocol.share_subjects or protocol.fold is not None):
        return min(DEFAULT_FOLDS, splitter.group_count(unsplit))
    if protocol.fold is not None:
        raise UserError(
            f"{dataset.manifest.name} has its own split, so it has no fold={protocol.fold}. "
            "Add folds=10 to cross-validate over its training rows."
        )
    return None


def _notices(dataset: Dataset, protocol: Protocol, splits: list[Split], *, own_test: bool) -> list[str]:
    name, subjects, keys = dataset.manifest.name, dataset.manifest.subjects, dataset.row_keys
    met = repeated = total = 0
    for split in splits:
        before_test = split.train if protocol.select_on_test else np.concatenate([split.train, split.val])
        people = set(subjects[before_test]) - {""}
        met += sum(subject in people for subject in subjects[split.test])
        total += len(split.test)
        repeated += np.isin(keys[split.test], keys[before_test]).sum() if own_test else 0
    if met and not protocol.share_subjects:
        raise UserError(
            f"In {name}, {met:,} of {total:,} test rows show a person who is also outside the test split. Leave the "
            "split to ferlab, which keeps people apart, or accept it with "
            "protocol=paper paper.share_subjects=true paper.select_on_test=false."
        )
    if repeated > REPEATED_SHARE * total:
        raise UserError(
            f"In {name}, {repeated:,} of {total:,} test rows are training or validation rows too, with the same name "
            "and image. Take them out of one side, or test on other data."
        )
    notices = []
    if protocol.select_on_test:
        notices.append("Selected on test (protocol=paper): the test rows chose the model, so the score is optimistic.")
    if met:
        notices.append(f"People are shared (protocol=paper): {met / total:.0%} of test rows show someone trained on.")
    elif not own_test and not all(subjects):
        notices.append("Subjects are unknown, so one person may occur in both training and test rows.")
    return notices

"""Which trials may be averaged, and which may be compared.

A candidate is the trials that differ only in seed and fold. A study is the candidates that share data and protocol.
"""

import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any, TypeVar

from ferlab.reports.comparison.axes import Design, Values, design_of, levels
from ferlab.reports.comparison.trials import FINGERPRINT, Trial

Key = TypeVar("Key", bound=Hashable)
DEVICE = "device"
_PROTOCOL = ("protocol", "split_seed", "folds", "paper.select_on_test", "paper.share_subjects", "paper.folds")
_NO_RECIPE = ("seed", "fold", FINGERPRINT, *_PROTOCOL)
_REFIT = "; then refitted on those too"  # a way to train, which leaves the scored rows as they are
_ORIGINS: dict[str, Callable[[Trial], str]] = {
    DEVICE: lambda trial: trial.hardware.partition(",")[0],
    "hardware": lambda trial: trial.hardware,
    "code": lambda trial: trial.code,
}


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    trials: Sequence[Trial]  # finished or not
    values: Values = field(default_factory=dict)

    @cached_property
    def done(self) -> list[Trial]:
        return [trial for trial in self.trials if not trial.problem]

    @cached_property
    def folds(self) -> set[int | None]:
        return {trial.fold for trial in self.done}

    def figure(self, key: str) -> float | None:
        """The mean over folds of the mean over seeds. None unless every fold has it."""
        folds = grouped((trial for trial in self.done if key in trial.figures), lambda trial: trial.fold)
        if not folds or len(folds) < len(self.folds):
            return None
        return fmean(fmean(trial.figures[key] for trial in trials) for trials in folds.values())

    def by_seed(self, key: str) -> list[float]:
        """The mean over folds, for each seed that has them all."""
        seeds = grouped((trial for trial in self.done if key in trial.figures), lambda trial: trial.seed)
        whole = [trials for trials in seeds.values() if len(trials) == len(self.folds)]
        return [fmean(trial.figures[key] for trial in trials) for trials in whole]

    def in_fold(self, fold: int | None) -> "Candidate":
        return Candidate(self.name, [trial for trial in self.done if trial.fold == fold])

    def having(self, key: str) -> "Candidate":
        return Candidate(self.name, [trial for trial in self.done if key in trial.figures])

    def seconds(self) -> dict[str, float]:
        """The training time of one seed, with all its folds, by hardware."""
        timed = grouped((trial for trial in self.done if "train/seconds" in trial.figures), lambda each: each.hardware)
        means = {name: fmean(trial.figures["train/seconds"] for trial in trials) for name, trials in timed.items()}
        return {name: mean * len(self.folds) for name, mean in means.items()}


@dataclass(frozen=True, eq=False)
class Study:
    candidates: list[Candidate]
    design: Design
    split: str  # in words

    @cached_property
    def trials(self) -> list[Trial]:
        return [trial for candidate in self.candidates for trial in candidate.trials]

    @cached_property
    def folds(self) -> set[int | None]:
        return {fold for candidate in self.candidates for fold in candidate.folds}

    @property
    def settings(self) -> dict[str, Any]:
        return {key: value for key, value in self.trials[0].settings.items() if key in _PROTOCOL}

    @property
    def fingerprint(self) -> str:
        return self.trials[0].fingerprint

    @cached_property
    def dataset(self) -> str:
        reader = self.trials[0].settings["dataset._target_"].removesuffix(".read").rpartition(".")[2]
        return next((trial.record["dataset"] for trial in self.trials if trial.record), reader)

    @cached_property
    def synthetic(self) -> bool:
        return any(trial.synthetic for trial in self.trials)

    @cached_property
    def labels(self) -> list[str]:
        """What must stand beside every figure."""
        meanings = {"paper.select_on_test": "selected on test", "paper.share_subjects": "people may be shared"}
        paper = ", ".join(meaning for key, meaning in meanings.items() if self.settings.get(key))
        protocol = "protocol=paper" + f": {paper}" * bool(paper)
        return ["synthetic data"] * self.synthetic + [protocol] * (self.settings["protocol"] == "paper")


def grouped(trials: Iterable[Trial], key: Callable[[Trial], Key]) -> dict[Key, list[Trial]]:
    groups: dict[Key, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(key(trial), []).append(trial)
    return groups


def studies_of(trials: Sequence[Trial]) -> list[Study]:
    # A job that never started has no record of its split, and takes that of a run which asked for the same.
    splits = {_asked(trial): trial.record["facts"]["split"].removesuffix(_REFIT) for trial in trials if trial.record}

    def protocol(trial: Trial) -> tuple[str, ...]:
        split = trial.record["facts"]["split"].removesuffix(_REFIT) if trial.record else splits.get(_asked(trial), "")
        return (
            split,
            trial.fingerprint,
            *(str(trial.settings.get(key)) for key in _PROTOCOL if not key.endswith("folds")),
        )

    return [_study(members, split) for (split, *_), members in grouped(trials, protocol).items()]


def _asked(trial: Trial) -> tuple[Any, ...]:
    return "fold" in trial.settings, trial.fingerprint, *(trial.settings.get(key) for key in _PROTOCOL)


def _study(trials: Sequence[Trial], split: str) -> Study:
    # A machine may have chosen the source. It needs naming only where two were used.
    sources_differ = len({trial.landmark_source for trial in trials} - {""}) > 1

    def recipe(trial: Trial) -> dict[str, Any]:
        own = {key: value for key, value in trial.settings.items() if key not in _NO_RECIPE}
        return own | ({"landmarks": trial.landmark_source} if sources_differ and trial.landmark_source else {})

    recipes: list[dict[str, Any]] = []
    members: list[list[Trial]] = []
    for alike in grouped(trials, lambda trial: json.dumps(recipe(trial), sort_keys=True)).values():
        for origin, group in _without_repeats(alike):
            recipes.append(recipe(group[0]) | origin)
            members.append(group)
    design = design_of(recipes, [[word for trial in group for word in trial.overrides] for group in members])
    candidates = [Candidate(*parts) for parts in zip(design.names, members, design.values, strict=True)]
    if design.gridded:
        orders = {axis: levels(values[axis] for values in design.values) for axis in design.axes}
        candidates.sort(key=lambda candidate: [order.index(candidate.values[axis]) for axis, order in orders.items()])
    else:
        candidates.sort(key=lambda candidate: "=" in candidate.name)  # the base first
    return Study(candidates, design, split)


def _without_repeats(trials: list[Trial]) -> list[tuple[dict[str, str], list[Trial]]]:
    """One seed that was run twice is not two seeds. Such runs are parted by the first thing that tells them apart."""

    def repeats(group: Sequence[Trial]) -> bool:
        return len({(trial.seed, trial.fold) for trial in group}) < len(group)

    if not repeats(trials):
        return [({}, trials)]
    for name, origin in _ORIGINS.items():
        if not any(map(repeats, (groups := grouped(trials, origin)).values())):
            return [({name: value}, group) for value, group in groups.items()]
    # Only the repeats leave. With a row for every folder, the luckiest seed would compete with the others' means.
    attempts: list[list[Trial]] = []
    for run in grouped(trials, lambda trial: trial.folder).values():
        if attempt := next((attempt for attempt in attempts if not repeats(attempt + run)), None):
            attempt += run
        else:
            attempts.append(run)
    return [({"folder": str(attempt[0].folder)}, attempt) for attempt in attempts]

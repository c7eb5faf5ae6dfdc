"""A study's winner, its intervals and its verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ferlab.errors import UserError
from ferlab.reports.comparison.bootstrap import ALPHA, Estimate, seeds_differ
from ferlab.reports.comparison.evidence import gather
from ferlab.reports.comparison.studies import Candidate, Study
from ferlab.reports.comparison.trials import Trial
from ferlab.reports.metrics import ACCURACY, METRICS, SPLITS, Metric

PER_FOLD = "chosen per fold"


@dataclass(frozen=True)
class Difference:
    value: float  # the candidate's score less the reference's
    estimate: Estimate | None
    verdict: str


@dataclass(frozen=True)
class Comparison:
    """What one split's rows say."""

    split: str
    units: str  # what the bootstrap drew, or why it could not
    resampled: bool
    intervals: dict[Candidate, tuple[float, float]]
    reference: Candidate | None
    differences: dict[Candidate, Difference]
    family: int  # how many comparisons the correction is for


@dataclass(frozen=True)
class Findings:
    study: Study
    metric: Metric
    chosen_on: str  # "val", or "test" under a protocol that has no other rows to choose on
    winner: Candidate | None  # where the folds disagree, made of each fold's own choice
    choices: dict[int | None, Candidate]  # by fold
    comparisons: dict[str, Comparison]  # by split

    @property
    def candidates(self) -> list[Candidate]:
        pieced = [self.winner] if self.winner and self.winner not in self.study.candidates else []
        return self.study.candidates + pieced

    @cached_property
    def splits(self) -> list[str]:
        return [split for split in SPLITS if any(self.score(each, split) is not None for each in self.study.candidates)]

    @property
    def lead(self) -> Comparison | None:
        return next(reversed(self.comparisons.values()), None)

    @property
    def by_fold(self) -> bool:
        """Whether each of several folds made its own choice."""
        averaged = any(trial.averaged for trial in self.study.trials)
        return len(self.choices) > 1 and self.chosen_on == "val" and not averaged

    def key(self, split: str) -> str:
        return f"{split}/{self.metric.name}"

    def gap(self, candidate: Candidate) -> str:
        """Why it cannot stand beside the others, if it cannot."""
        if not candidate.done:
            return candidate.trials[0].problem
        return "lacks folds" * (candidate.folds != self.study.folds)

    def score(self, candidate: Candidate, split: str) -> float | None:
        return None if self.gap(candidate) else candidate.figure(self.key(split))


def findings_of(study: Study, metric_name: str | None) -> Findings:
    metric = METRICS[metric_name] if metric_name else _usual_metric(study.trials)
    done = [trial for trial in study.trials if not trial.problem]
    chosen_on = "test" if study.settings.get("paper.select_on_test") else "val"
    key = f"{chosen_on}/{metric.name}"
    if done and not any(key in trial.figures for trial in done):
        known = [name for name in METRICS if any(f"{chosen_on}/{name}" in trial.figures for trial in done)]
        raise UserError(f"The runs on {study.dataset} have no {key}. metric= can be: {', '.join(known)}.")
    whole = [each for each in study.candidates if each.done and each.folds == study.folds]
    eligible = [each for each in whole if each.figure(key) is not None]
    choices = _choose(study, eligible, metric, key)
    winner = _winner(choices)
    comparisons = {}
    # Validation rows speak for the candidates whose test rows are still unscored.
    if any(each.figure(f"test/{metric.name}") is None for each in eligible):
        comparisons["val"] = _compare(study, eligible, _best(eligible, metric, key), metric, "val", picked_here=True)
    pieced = [winner] if winner and winner not in whole else []
    if tested := [each for each in whole + pieced if each.figure(f"test/{metric.name}") is not None]:
        reference = winner if winner in tested else None
        comparisons["test"] = _compare(study, tested, reference, metric, "test", picked_here=chosen_on == "test")
    return Findings(study, metric, chosen_on, winner, choices, comparisons)


def _usual_metric(trials: Sequence[Trial]) -> Metric:
    """What the runs chose their own models by, or accuracy if they disagree."""
    names = {_selected_on(trial) for trial in trials}
    return METRICS.get(names.pop(), ACCURACY) if len(names) == 1 else ACCURACY


def _selected_on(trial: Trial) -> str:
    select = trial.settings["select"]
    if trial.settings["method._target_"].endswith(".EdlLrl"):
        return "kl"
    if select == "loss":  # each loss has a scale of its own; these two are what they all aim at
        return "kl" if trial.settings.get("loss._target_", "").endswith(".Kl") else "nll"
    return select


def _best(candidates: Sequence[Candidate], metric: Metric, key: str) -> Candidate:
    """Of equals, the first. Rounding keeps the order of a sum from breaking a tie."""
    return max(candidates, key=lambda candidate: round(metric.merit(candidate.figure(key) or 0), 12))


def _choose(study: Study, eligible: Sequence[Candidate], metric: Metric, key: str) -> dict[int | None, Candidate]:
    """Each fold chooses for itself, as its validation rows are other folds' test rows."""
    if not eligible:
        return {}
    folds = sorted(study.folds, key=lambda fold: fold or 0)
    if key.startswith("test/") or any(trial.averaged for trial in study.trials):
        return dict.fromkeys(folds, _best(eligible, metric, key))
    choices = {}
    for fold in folds:
        parts = {candidate.in_fold(fold): candidate for candidate in eligible}
        choices[fold] = parts[_best(list(parts), metric, key)]
    return choices


def _winner(choices: dict[int | None, Candidate]) -> Candidate | None:
    if len(set(choices.values())) < 2:
        return next(iter(choices.values()), None)
    return Candidate(PER_FOLD, [trial for fold, chosen in choices.items() for trial in chosen.in_fold(fold).done])


def _compare(
    study: Study,
    candidates: Sequence[Candidate],
    reference: Candidate | None,
    metric: Metric,
    split: str,
    *,
    picked_here: bool,
) -> Comparison:
    key, count = f"{split}/{metric.name}", len(candidates)
    evidence = gather(study, [candidate.having(key) for candidate in candidates], metric, split)
    # A reference that these very rows picked could have been any candidate, so every pair counts.
    family = count * (count - 1) // 2 if picked_here else count - 1
    scores = {candidate: candidate.figure(key) or 0 for candidate in candidates}
    draws, intervals, differences = evidence.draws, {}, {}
    for at, (candidate, score) in enumerate(scores.items()):
        if draws and (own := draws.estimate(score, at)):
            intervals[candidate] = max(own.low, 0), min(own.high, 1) if metric.percent else own.high
        if reference and candidate is not reference:
            gap = score - scores[reference]
            estimate = draws.estimate(gap, at, candidates.index(reference), family) if draws else None
            verdict = _verdict(estimate, metric, candidate.by_seed(key), reference.by_seed(key))
            differences[candidate] = Difference(gap, estimate, verdict)
    return Comparison(split, evidence.units, draws is not None, intervals, reference, differences, family)


def _verdict(estimate: Estimate | None, metric: Metric, seeds: list[float], reference_seeds: list[float]) -> str:
    if estimate is None:
        return "no verdict"
    if estimate.p >= ALPHA:
        return "indistinguishable"
    doubted = min(len(seeds), len(reference_seeds)) > 1 and not seeds_differ(seeds, reference_seeds)
    return ("better" if metric.merit(estimate.value) > 0 else "worse") + ", within seed spread" * doubted

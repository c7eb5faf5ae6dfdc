"""A study's tables: the scores, the differences, and what each fold chose."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import stdev

from ferlab.reports.blocks import ABSENT, Cell, Table
from ferlab.reports.comparison.bootstrap import RESAMPLES
from ferlab.reports.comparison.findings import Comparison, Findings
from ferlab.reports.comparison.studies import Candidate
from ferlab.reports.metrics import ACCURACY, DISTRIBUTION_METRICS, METRICS, SPLITS, UNSEEN, Metric

Column = Callable[[Candidate], str | Cell]


def scores_table(findings: Findings) -> Table:
    metric, lead = findings.metric, findings.lead
    columns: dict[str, Column] = {}
    for split, word in SPLITS.items():
        columns[f"{word.capitalize()}\n{metric.heading}"] = _figure(split, metric)
        if comparison := findings.comparisons.get(split):
            suffix = f"\n({word})" * (len(findings.comparisons) > 1)
            columns[f"95%\ninterval{suffix}"] = _interval(comparison, metric)
            columns[f"SD over\nseeds{suffix}"] = _spread(split, metric)
    beside = DISTRIBUTION_METRICS if metric in DISTRIBUTION_METRICS else [METRICS["accuracy_tta"], UNSEEN]
    for other in (each for each in (ACCURACY, *beside) if each != metric):
        for split in findings.comparisons:
            columns[f"{SPLITS[split].capitalize()}\n{other.heading}"] = _figure(split, other)
    hardware = list(dict.fromkeys(trial.hardware for trial in findings.study.trials if not trial.problem))
    columns["Parameters"] = _parameters
    columns["Training\ntime"] = lambda each: _time(each, hardware)
    columns["Seeds"] = lambda each: _seeds(findings, each)
    if findings.study.folds - {None}:
        columns["Folds"] = lambda each: str(len(each.folds))
    columns["Status"] = lambda each: Cell(status(findings, each), flagged=True)
    caption = [
        "Means over folds and seeds." if findings.study.folds - {None} else "Means over seeds.",
        _choice(findings) * (len(findings.candidates) > 1 and findings.winner is not None),
        _resampling(lead, "Intervals are from a") if lead and (lead.intervals or not lead.resampled) else "",
        f"Trained on {'; '.join(name + _mark(name, hardware) for name in hardware)}." * bool(hardware),
    ]
    return _table(findings, findings.candidates, columns, findings.winner, caption)


def differences_table(findings: Findings, comparison: Comparison) -> Table:
    metric, found = findings.metric, comparison.differences

    def interval(candidate: Candidate) -> str:
        estimate = found[candidate].estimate
        return f"[{metric.text(estimate.low, '+')}, {metric.text(estimate.high, '+')}]" if estimate else ABSENT

    def p(candidate: Candidate) -> str:
        estimate = found[candidate].estimate
        return ABSENT if estimate is None else "<0.001" if estimate.p < 0.001 else f"{estimate.p:.3f}"

    columns: dict[str, Column] = {
        f"Difference in\n{metric.title}{' (points)' * metric.percent}": lambda each: metric.text(
            found[each].value, "+"
        ),
        "95% interval,\ncorrected": interval,
        "p,\ncorrected": p,
        "SD over\nseeds": _spread(comparison.split, metric),
        "Verdict": lambda each: found[each].verdict,
    }
    assert comparison.reference
    counts = [len(each.by_seed(findings.key(comparison.split))) for each in (comparison.reference, *found)]
    pairs = ": every pair, as these rows also chose the winner" * (comparison.family > len(found))
    caption = [
        f"Each against {comparison.reference.name}, on the same {SPLITS[comparison.split]} rows.",
        _resampling(comparison, "Paired"),
        f"Bonferroni's correction for {comparison.family:,} comparisons{pairs}."
        * (comparison.resampled and comparison.family > 1),
        "With one seed, a verdict is on the trained models, and another seed may change it." * (min(counts) < 2),
        "Within seed spread: the rows tell the models apart, but Welch's test on the seeds does not."
        * any("seed" in difference.verdict for difference in found.values()),
    ]
    return _table(findings, list(found), columns, None, caption)


def folds_table(findings: Findings) -> Table:
    metric, rows = findings.metric, []
    for fold, chosen in findings.choices.items():
        scores = [metric.text(chosen.in_fold(fold).figure(findings.key(split))) for split in SPLITS]
        rows.append([str(fold), chosen.name, *scores])
    header = ["Fold", "Chosen", *(f"{word.capitalize()}\n{metric.heading}" for word in SPLITS.values())]
    return _without_empty_columns(header, rows, 2, "Each fold chose on its own validation rows.")


def status(findings: Findings, candidate: Candidate) -> str:
    """Empty if nothing is amiss."""
    problems = Counter(trial.problem for trial in candidate.trials if trial.problem)
    runs = len({trial.folder for trial in candidate.trials})
    words = [problem if count == runs else f"{count} of {runs} {problem}" for problem, count in problems.items()]
    if candidate.done and (gap := findings.gap(candidate)):
        words.append(f"{gap}, so not ranked")
    return ", ".join(words)


def shortfalls(findings: Findings, candidates: Sequence[Candidate]) -> str:
    """For a chart, where a mean over the runs that are left looks like any other."""
    return "".join(f" {each.name}: {amiss}." for each in candidates if (amiss := status(findings, each)))


def duration(seconds: float) -> str:
    size, unit = (3600, "h") if seconds >= 7200 else (60, "min") if seconds >= 120 else (1, "s")
    return f"{seconds / size:,.{int(seconds < 10 * size)}f} {unit}"


def spread(candidate: Candidate, key: str) -> float | None:
    return stdev(seeds) if len(seeds := candidate.by_seed(key)) > 1 else None


def _table(
    findings: Findings,
    candidates: Sequence[Candidate],
    columns: dict[str, Column],
    winner: Candidate | None,
    caption: Sequence[str],
) -> Table:
    design = findings.study.design
    axes = design.axes if design.gridded else []
    rows = []
    for candidate in candidates:
        if axes and candidate.values:
            names = [candidate.values[axis] for axis in axes]
        else:
            names = [candidate.name] + [""] * (len(axes) - 1)
        cells = [*names, *(column(candidate) for column in columns.values())]
        strong = candidate is winner and len(candidates) > 1
        rows.append([Cell(cell, strong=strong) if isinstance(cell, str) else cell for cell in cells])
    return _without_empty_columns([*(axes or ["Run"]), *columns], rows, len(axes) or 1, " ".join(filter(None, caption)))


def _without_empty_columns(header: list[str], rows: Sequence[Sequence[str | Cell]], names: int, caption: str) -> Table:
    cells = Table(header, rows).cells
    kept = [at for at in range(len(header)) if at < names or any(row[at].text not in ("", ABSENT) for row in cells)]
    return Table([header[at] for at in kept], [[row[at] for at in kept] for row in cells], names, caption)


def _figure(split: str, metric: Metric) -> Column:
    return lambda candidate: metric.text(candidate.figure(f"{split}/{metric.name}"))


def _spread(split: str, metric: Metric) -> Column:
    return lambda candidate: metric.text(spread(candidate, f"{split}/{metric.name}"))


def _interval(comparison: Comparison, metric: Metric) -> Column:
    texts = {each: f"[{', '.join(map(metric.text, ends))}]" for each, ends in comparison.intervals.items()}
    return lambda candidate: texts.get(candidate, ABSENT)


def _parameters(candidate: Candidate) -> str:
    return ABSENT if (count := candidate.figure("parameters")) is None else f"{count:,.0f}"


def _time(candidate: Candidate, hardware: list[str]) -> str:
    times = [duration(seconds) + _mark(name, hardware) for name, seconds in candidate.seconds().items()]
    return ", ".join(times) or ABSENT


def _mark(name: str, hardware: list[str]) -> str:
    return f" ({hardware.index(name) + 1})" * (len(hardware) > 1)


def _seeds(findings: Findings, candidate: Candidate) -> str:
    def count(trials: Candidate) -> str:
        counts = Counter(trial.fold for trial in trials.done).values() or [0]
        return str(min(counts)) + f" to {max(counts)}" * (max(counts) > min(counts))

    tested = candidate.having(findings.key("test"))
    return count(candidate) + f" ({count(tested)} tested)" * (0 < len(tested.done) < len(candidate.done))


def _choice(findings: Findings) -> str:
    where = "in each fold on its validation rows" if findings.by_fold else f"on {SPLITS[findings.chosen_on]}"
    return f"Bold: chosen {where}."


def _resampling(comparison: Comparison, opening: str) -> str:
    if not comparison.resampled:
        return f"Nothing could be resampled: {comparison.units}."
    return f"{opening} bootstrap ({RESAMPLES:,} draws) of {comparison.units}."

"""A study as a page's sections, which every output but the CSV is made from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ferlab.reports.blocks import Block, Notice, Paragraph, Row, Section, collapsed_lists
from ferlab.reports.comparison.axes import BASE
from ferlab.reports.comparison.cost import cost_charts
from ferlab.reports.comparison.figures import axis_charts
from ferlab.reports.comparison.findings import Findings
from ferlab.reports.comparison.studies import Study
from ferlab.reports.comparison.tables import differences_table, folds_table, scores_table
from ferlab.reports.metrics import SPLITS
from ferlab.runs.folder import folder_name

_LISTED_FAILURES = 10


def titles_of(studies: Sequence[Study]) -> list[str]:
    """Each data set's name with its labels, and with whatever tells two studies of one name apart."""
    details = [list(study.labels) for study in studies]
    for at, study in enumerate(studies):
        alike = [other for other in studies if (other.dataset, other.labels) == (study.dataset, study.labels)]
        facts = [
            (f"data {each.fingerprint[:8]}", each.split, f"split_seed={each.settings['split_seed']}") for each in alike
        ]
        own = facts[alike.index(study)]
        details[at] += [fact for position, fact in enumerate(own) if any(each[position] != fact for each in facts)]
    return [
        study.dataset + f" ({'; '.join(filter(None, each))})" * any(each)
        for study, each in zip(studies, details, strict=True)
    ]


def study_sections(findings: Findings, title: str, stem: str) -> list[Section]:
    """The names of the charts' files start with `stem`."""
    study = findings.study
    shared = f"{'Base' if study.candidates[0].name == BASE else 'Settings'}: {study.design.shared}." * bool(
        study.design.shared
    )
    note = f"{f'Split: {study.split}.' * bool(study.split)} {shared}".strip()
    along_axes, against_time = (
        [replace(chart, title=f"{chart.title}, on {title}", name=folder_name(stem, chart.name)) for chart in charts]
        for charts in (axis_charts(findings), cost_charts(findings))
    )
    blocks: list[Block] = [*map(Notice, notices(findings)), *map(Paragraph, _summary(findings))]
    blocks += [*[Row(along_axes)] * bool(along_axes), scores_table(findings), *[Row(against_time)] * bool(against_time)]
    sections = [Section(title, blocks, note)]
    if len(set(findings.choices.values())) > 1:
        sections.append(Section(f"Choice in each fold: {title}", [folds_table(findings)]))
    sections += [
        Section(f"Differences on {SPLITS[split]}: {title}", [differences_table(findings, comparison)])
        for split, comparison in findings.comparisons.items()
        if comparison.differences
    ]
    return sections


def runs_section(studies: Sequence[Study], left_out: Sequence[str]) -> Section:
    runs = {trial.folder: trial for study in studies for trial in study.trials}
    broken = [f"{folder}: {run.problem}. {run.error}".strip() for folder, run in runs.items() if run.problem]
    commands = [f"{folder}: {run.record['command']}" for folder, run in runs.items() if not run.problem]
    lists = {"Finished runs": commands, "Runs with no result": broken, "Folders left out": left_out}
    shown = [Notice(line.partition("\n")[0]) for line in broken[:_LISTED_FAILURES]]
    shown += [Notice(f"Left out {line}") for line in left_out[:_LISTED_FAILURES]]
    return Section("Runs", [*shown, *collapsed_lists(lists)])


def notices(findings: Findings) -> list[str]:
    done = {trial.folder: trial for trial in findings.study.trials if not trial.problem}
    counts = Counter(notice for trial in done.values() for notice in trial.record["notices"])
    found = [notice + f" ({count} of {len(done)} runs)" * (count < len(done)) for notice, count in counts.items()]
    if mixed := [each.name for each in findings.study.candidates if len({trial.code for trial in each.done}) > 1]:
        found.append(f"Averaged over runs made by different versions of the code: {'; '.join(mixed)}.")
    if findings.chosen_on == "val" and len(findings.choices) > 1 and not findings.by_fold and len(done) > 1:
        found.append(
            "Some runs lack their fold_N folders, so the choice is by the mean over folds. One fold's validation rows "
            "are another's test rows, which makes the chosen score a little optimistic."
        )
    return found


def _summary(findings: Findings) -> list[str]:
    winner, metric, lead = findings.winner, findings.metric, findings.lead
    if not winner or not lead or len(findings.study.candidates) < 2:
        return []
    basis = f"{SPLITS[findings.chosen_on]} {metric.title}"
    if winner in findings.study.candidates:
        text = f"Chosen on {basis}{' in every fold' * findings.by_fold}: {winner.name}."
    else:
        commonest, count = Counter(findings.choices.values()).most_common(1)[0]
        text = f"Chosen on {basis} in each fold; most often {commonest.name}, in {count} of {len(findings.choices)}."
    if (score := findings.score(winner, "test")) is None:
        text += " Its test rows are unscored."
    else:
        text += f" Test {metric.title}: {metric.text(score)}{'%' * metric.percent}."
    comparison = lead if lead.reference else findings.comparisons.get("val", lead)
    verdicts = Counter(difference.verdict for difference in comparison.differences.values())
    if comparison.reference and verdicts:
        counts = "; ".join(f"{count} {verdict}" for verdict, count in verdicts.items())
        against = "it" if comparison.reference is winner else comparison.reference.name
        text += f" The others against {against}, on {SPLITS[comparison.split]}: {counts}."
    return [text]

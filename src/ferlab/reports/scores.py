"""The sections that show metrics.json."""

import re
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from ferlab.evaluation.intervals import accuracy_estimate, cluster_column, is_right
from ferlab.reports.blocks import ABSENT, Block, Card, Notice, Row, Section, Table
from ferlab.reports.metrics import DISTRIBUTION_METRICS, SPLITS

Metrics = Mapping[str, float]

SPLIT_TITLES = {split: word.capitalize() for split, word in SPLITS.items()}
_SCORES = {  # label and format, in the order shown
    "accuracy": ("Accuracy", ".2%"),
    "accuracy_fold_mean": ("Accuracy, mean over folds", ".2%"),
    "accuracy_std": ("Accuracy, standard deviation over folds", ".2%"),
    "accuracy_tta": ("Accuracy with test-time augmentation", ".2%"),
    "accuracy_unseen": ("Accuracy on images not in training", ".2%"),
    "mean_class_accuracy": ("Mean class accuracy", ".2%"),
    "macro_f1": ("Macro F1", ".2%"),
    "nll_raw": ("NLL before the temperature", ".3f"),
    "nll": ("NLL after the temperature", ".3f"),
    "ece_raw": ("Calibration error before the temperature", ".2%"),
    "ece": ("Calibration error after the temperature", ".2%"),
    **{each.name: (f"{each.title} {'↑' if each.higher_is_better else '↓'}", ".4f") for each in DISTRIBUTION_METRICS},
    "count": ("Samples", ",.0f"),
    "count_unseen": ("Samples not in training", ",.0f"),
}
_GROUPS = {
    "Calibration": ("nll_raw", "nll", "ece_raw", "ece"),
    "Distributions": tuple(each.name for each in DISTRIBUTION_METRICS),
}
_TRAINING = {
    "folds": ("Folds", "{:,.0f}"),
    "train/count": ("Training samples", "{:,.0f}"),
    "train/steps": ("Steps", "{:,.0f}"),
    "train/best_step": ("Chosen step", "{:,.0f}"),
    "train/seconds": ("Time", "{:,.1f} s"),
    "train/images_per_second": ("Speed", "{:,.0f} images/s"),
    "train/converged": ("Fits that converged", "{:.0%}"),
    "lambda1": ("λ1", "{:.3g}"),
    "parameters": ("Parameters", "{:,.0f}"),
    "temperature": ("Temperature", "{:.3f}"),
}
_HEADLINES = ("accuracy_unseen", "accuracy_tta", "mean_class_accuracy", "macro_f1", "kl")


def headline_section(metrics: Metrics, notices: Sequence[str], *, split: str, rows: pd.DataFrame) -> Section:
    """`rows` are the split's predictions, of every fold."""
    title, (pooled, low, high) = SPLIT_TITLES[split], accuracy_estimate(rows)
    accuracy = metrics.get(f"{split}/accuracy", pooled)
    cards = [Card(f"{title} accuracy", score_text("accuracy", accuracy), f"95% interval {low:.1%} to {high:.1%}")]
    cards += [
        Card(score_label(name), score_text(name, metrics[key]))
        for name in _HEADLINES
        if (key := f"{split}/{name}") in metrics
    ]
    note = f"{is_right(rows).sum():,} of {len(rows):,} samples are right. Wilson's interval takes {clustering(rows)}."
    if metrics.get("folds", 1) > 1:
        note = f"Scores are means over {metrics['folds']:.0f} folds, and the interval is for the folds pooled. {note}"
    return Section(f"{title} result", [Row(cards), *map(Notice, notices)], note)


def clustering(predictions: pd.DataFrame) -> str:
    return "each person's rows together" if cluster_column(predictions) == "subject" else "the samples as independent"


def scores_section(metrics: Metrics) -> Section:
    names = _ordered(key.partition("/")[2] for key in metrics if key.partition("/")[0] in SPLIT_TITLES)
    grouped = {name for group in _GROUPS.values() for name in group}
    groups = {"Recognition": [name for name in names if name not in grouped]}
    groups |= {title: [name for name in names if name in group] for title, group in _GROUPS.items()}
    tables: list[Block] = [_score_table(metrics, title, group) for title, group in groups.items() if group]
    if training := [[label, text.format(metrics[key])] for key, (label, text) in _TRAINING.items() if key in metrics]:
        tables.append(Table(["Training", ""], training))
    if weights := [[key.partition("/")[2], f"{metrics[key]:.3f}"] for key in metrics if key.startswith("weight/")]:
        tables.append(Table(["Member", "Weight"], weights))
    return Section("Scores", [Row(tables[start : start + 2]) for start in range(0, len(tables), 2)])


def comparison_section(metrics: Metrics) -> Section:
    scores: dict[str, dict[str, dict[str, float]]] = {"test": {}, "val": {}}  # by split, rival and score
    for key, value in metrics.items():
        if match := re.fullmatch(r"compare/(.+)/(val|test)/([^/]+)", key):
            scores[match[2]].setdefault(match[1], {})[match[3]] = value
    tables = []
    for split, rivals in scores.items():
        names = _ordered(name for row in rivals.values() for name in row)
        rows = [[rival, *(score_text(name, row.get(name)) for name in names)] for rival, row in rivals.items()]
        header = [SPLIT_TITLES[split], *(score_label(name).removesuffix(" after the temperature") for name in names)]
        tables += [Table(header, rows)] if rows else []
    return Section("Side by side", tables)


def _score_table(metrics: Metrics, title: str, names: Sequence[str]) -> Table:
    splits = [split for split in SPLIT_TITLES if any(f"{split}/{name}" in metrics for name in names)]
    rows = [
        [score_label(name), *(score_text(name, metrics.get(f"{split}/{name}")) for split in splits)] for name in names
    ]
    return Table([title, *(SPLIT_TITLES[split] for split in splits)], rows)


def _ordered(names: Iterable[str]) -> list[str]:
    present = dict.fromkeys(names)
    return [name for name in _SCORES | present if name in present]


def score_label(name: str) -> str:
    return _SCORES[name][0] if name in _SCORES else name


def score_text(name: str, value: float | None) -> str:
    return ABSENT if value is None else format(value, _SCORES[name][1] if name in _SCORES else ".4g")

"""What a finished run or sweep prints."""

from collections.abc import Mapping
from typing import Any

from rich import box
from rich.padding import Padding
from rich.table import Column, Table

from ferlab.console import out
from ferlab.reports.metrics import DISTRIBUTION_METRICS
from ferlab.runs.folder import REPORT
from ferlab.runs.run import Result

COLUMNS = {
    "accuracy": ("accuracy", ".2%"),
    "mean_class_accuracy": ("class mean", ".2%"),
    "macro_f1": ("macro F1", ".2%"),
    "nll": ("NLL", ".3f"),
    "ece": ("ECE", ".3f"),
    "count": ("rows", ","),
}
DISTRIBUTION_COLUMNS = {metric.name: (metric.title, ".4f") for metric in DISTRIBUTION_METRICS}


def print_summary(result: Result) -> None:
    metrics = result.metrics
    if result.repeated:
        out.print("This run has finished before. Its result:")
    splits = [split for split in ("val", "test") if f"{split}/count" in metrics]
    rivals = dict.fromkeys(key.split("/")[1] for key in metrics if key.startswith("compare/"))
    prefixes = {split: split for split in splits} | {f" {rival}": f"compare/{rival}/{splits[-1]}" for rival in rivals}
    out.print(_table(metrics, prefixes, COLUMNS))
    if f"{splits[-1]}/kl" in metrics:
        out.print(_table(metrics, prefixes, DISTRIBUTION_COLUMNS))
    out.print()
    if metrics.get("train/converged", 1) < 1:
        out.print("ADMM stopped before it had converged. Raise trainer.max_steps.", style="yellow")
    if "test/accuracy_std" in metrics:
        out.print(
            f"Means over {metrics['folds']} folds; test accuracy has a deviation of {metrics['test/accuracy_std']:.2%}."
        )
    if "test/accuracy_tta" in metrics:
        out.print(f"With test-time views: {metrics['test/accuracy_tta']:.2%}.")
    if "test/accuracy_unseen" in metrics and metrics["test/count_unseen"] < metrics["test/count"]:
        out.print(
            f"On the {metrics['test/count_unseen']:,} test images that do not also occur in training: "
            f"{metrics['test/accuracy_unseen']:.2%}."
        )
    if "train/images_per_second" in metrics:
        out.print(
            f"Trained for {metrics['train/seconds']:,.0f} s at {metrics['train/images_per_second']:,.0f} images/s."
        )
    for notice in result.notices:
        out.print(notice, style="yellow")
    out.print(f"Report: {result.folder / REPORT}")


def _table(metrics: Mapping[str, Any], prefixes: Mapping[str, str], columns: Mapping[str, tuple[str, str]]) -> Padding:
    headings = (Column(title, justify="right", overflow="fold") for title, _ in columns.values())
    table = Table("", *headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, prefix in prefixes.items():
        table.add_row(name, *(_cell(metrics, f"{prefix}/{key}", form) for key, (_, form) in columns.items()))
    return Padding(table, (1, 0, 0, 0), expand=False)


def _cell(metrics: Mapping[str, Any], key: str, form: str) -> str:
    return format(metrics[key], form) if key in metrics else ""

"""A run's report.html, made from the files in its folder alone."""

from pathlib import Path
from typing import Any

from ferlab.errors import UserError
from ferlab.evaluation.predictions import read_predictions
from ferlab.files import read_json
from ferlab.reports.blocks import Collapsed, Facts, Section, collapsed_lists
from ferlab.reports.classes import classes_section, confusion_counts
from ferlab.reports.curves import curves_section
from ferlab.reports.distributions import distributions_section, groups_section
from ferlab.reports.embedding import embedding_section
from ferlab.reports.page import write_page
from ferlab.reports.scores import SPLIT_TITLES, comparison_section, headline_section, scores_section
from ferlab.runs.folder import CONFIG, HISTORY, METRICS, PREDICTIONS, RECORD, REPORT, read_record

_REQUIRED = (RECORD, CONFIG, METRICS, PREDICTIONS)


def write_report(folder: Path) -> Path:
    run, metrics = _read_run(folder), read_json(folder / METRICS)
    predictions = read_predictions(folder / PREDICTIONS)
    split = "test" if predictions["split"].eq("test").any() else "val"  # a run may leave its test rows unscored
    rows = predictions[predictions["split"] == split]
    samples = f"{SPLIT_TITLES[split]} samples"
    folds = metrics.get("folds", 1) > 1
    drawn = f"{samples} of the first fold" if folds else samples
    sections = [
        headline_section(metrics, run["notices"], split=split, rows=rows),
        comparison_section(metrics),
        scores_section(metrics),
        classes_section(confusion_counts(rows[["label", "prediction"]], run["classes"]), run["classes"], samples),
        curves_section(folder / HISTORY),
        embedding_section(folder / "embedding.npz", run["classes"], drawn),
        distributions_section(folder / "distributions.npz", run["classes"], drawn),
        groups_section(folder / "groups.npz", run["classes"], folds=folds),
        _record_section(run, (folder / CONFIG).read_text(encoding="utf-8")),
    ]
    path = folder / REPORT
    write_page(path, kind=f"run on {run['dataset']}", title=run["name"], command=run["command"], sections=sections)
    return path


def _read_run(folder: Path) -> dict[str, Any]:
    if missing := [name for name in _REQUIRED if not (folder / name).is_file()]:
        raise UserError(
            f"{folder} is not a finished run: it lacks {', '.join(missing)}. Repeat its command to finish it."
        )
    return read_record(folder)


def _record_section(run: dict[str, Any], config: str) -> Section:
    facts = {
        "data set": run["dataset"],
        **run["facts"],
        "data fingerprint": run["fingerprint"],
        "identity": run["identity"],
    }
    lists = collapsed_lists({"Skipped": run["skipped"], "No face found, used whole": run["faceless"]})
    return Section("How it was run", [Facts(facts), *lists, Collapsed(CONFIG, config)])

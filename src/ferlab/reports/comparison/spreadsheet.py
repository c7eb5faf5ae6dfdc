"""Every study in one CSV: a row for each candidate, with unrounded figures and scores from 0 to 1."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from ferlab.console import printable
from ferlab.formulas import as_text
from ferlab.reports.comparison.axes import number
from ferlab.reports.comparison.findings import Findings
from ferlab.reports.comparison.sections import notices
from ferlab.reports.comparison.studies import Candidate
from ferlab.reports.comparison.tables import spread, status
from ferlab.reports.metrics import METRICS, SPLITS, UNSEEN

OPENING = "dataset,data_fingerprint,synthetic,data_protocol,data_split,name,"  # a CSV has no room for a stamp


def spreadsheet(studies: Sequence[Findings]) -> str:
    parts = [_parts(findings, candidate) for findings in studies for candidate in findings.candidates]
    columns = list(dict.fromkeys(column for same in zip(*parts, strict=True) for part in same for column in part))
    rows = [{column: value for part in each for column, value in part.items()} for each in parts]
    columns = [name for name in columns if any(row.get(name) is not None for row in rows)]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(map(_cell, line) for line in (columns, *([row.get(name) for name in columns] for row in rows)))
    return printable(text.getvalue())


def _parts(findings: Findings, candidate: Candidate) -> list[dict[str, Any]]:
    """The row in parts, so that the columns which only some rows have stay with their kind."""
    study = findings.study
    leading = study.dataset, study.fingerprint, study.synthetic, study.settings["protocol"], study.split, candidate.name
    seconds = candidate.seconds()
    runs = {trial.folder: trial.record.get("command", "") for trial in candidate.trials}
    return [
        dict(zip(OPENING.rstrip(",").split(","), leading, strict=True)),
        # An axis may be called what one of the report's columns is.
        {
            f"{axis} (setting)" if axis in ("dataset", "hardware") else axis: value
            for axis, value in candidate.values.items()
        },
        {
            "split_seed": study.settings["split_seed"],
            "status": status(findings, candidate) or "finished",
            "seeds": len({trial.seed for trial in candidate.done}),
            "folds": len(candidate.folds - {None}) or None,
            "metric": findings.metric.name,
            "chosen": candidate is findings.winner,
        },
        *(_scores(findings, candidate, split) for split in SPLITS),
        {
            "parameters": candidate.figure("parameters"),
            "train/seconds": next(iter(seconds.values())) if len(seconds) == 1 else None,
            "hardware": " / ".join(dict.fromkeys(trial.hardware for trial in candidate.done)),
            "notices": " ".join(notices(findings)),
            "command": next(iter(runs.values())) if candidate in study.candidates else "",
            "folders": " | ".join(map(str, runs)),
        },
    ]


def _scores(findings: Findings, candidate: Candidate, split: str) -> dict[str, Any]:
    scores: dict[str, Any] = {name: candidate.figure(f"{split}/{name}") for name in (*METRICS, UNSEEN.name)}
    comparison = findings.comparisons.get(split)
    low, high = comparison.intervals.get(candidate, (None, None)) if comparison else (None, None)
    difference = comparison.differences.get(candidate) if comparison else None
    estimate = difference and difference.estimate
    scores |= {
        "low": low,
        "high": high,
        "seed_sd": spread(candidate, findings.key(split)),
        "against": comparison.reference.name if difference and comparison and comparison.reference else None,
        "difference": difference and difference.value,
        "difference_low": estimate and estimate.low,
        "difference_high": estimate and estimate.high,
        "p": estimate and estimate.p,
        "verdict": difference and difference.verdict,
        "resampled": comparison.units if comparison and comparison.resampled else None,
    }
    return {f"{split}/{name}": value for name, value in scores.items()}


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return as_text(value) if isinstance(value, str) and number(value) is None else value

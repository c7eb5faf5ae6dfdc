"""An evaluation's folder. It takes the place of an earlier evaluation, and of nothing else."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ferlab.errors import UserError
from ferlab.evaluation.findings import Findings
from ferlab.evaluation.notices import exposure
from ferlab.evaluation.predictions import read_predictions, write_predictions
from ferlab.files import read_json, write_json
from ferlab.reports.evaluation import write_evaluation_report
from ferlab.runs.folder import METRICS, OWN_FILES, PREDICTIONS, RECORD, REPORT, refuse_file
from ferlab.runs.sweep_record import SWEEP_RECORD

FORMAT = 1
EVAL_RECORD, CONDITIONS = "eval.json", "conditions.csv"


def require_free(folder: Path) -> None:
    refuse_file(folder)
    shared = () if (folder / EVAL_RECORD).exists() else (*OWN_FILES, CONDITIONS)
    if taken := [name for name in (RECORD, SWEEP_RECORD, *shared) if (folder / name).exists()]:
        raise UserError(f"{folder} is not an evaluation's folder: it has a {taken[0]}. Name another output_dir.")


def write_evaluation(folder: Path, findings: Findings, record: Mapping[str, Any]) -> None:
    """metrics.json goes first and comes last, so that it never stands beside another evaluation's files."""
    (folder / METRICS).unlink(missing_ok=True)
    write_json(folder / EVAL_RECORD, {"format": FORMAT, **record})
    write_predictions(folder / PREDICTIONS, findings.clean)
    write_predictions(folder / CONDITIONS, findings.table)
    write_evaluation_report(folder / REPORT, findings, record["command"])
    write_json(folder / METRICS, findings.metrics)


def read_rival(folder: Path, shown: Mapping[str, Any]) -> tuple[pd.DataFrame, list[str]]:
    """The predictions of another evaluation, which must have been `shown` the same pictures, and what it had seen."""
    if not all((folder / name).is_file() for name in (EVAL_RECORD, CONDITIONS, METRICS)):
        raise UserError(f"against={folder} is not a finished evaluation. Name the folder that `ferlab eval` wrote.")
    record = read_json(folder / EVAL_RECORD)
    if record["format"] != FORMAT:
        raise UserError(f"{folder} has format {record['format']}, and this ferlab reads {FORMAT}. Evaluate it again.")
    for key, here in shown.items():
        there = record["shown"][key]
        if here != there and None not in (here, there):
            raise UserError(
                f"against={folder} was scored on other pictures. Its {key} is {there}, and this one's is {here}. "
                "Evaluate both with the same dataset, split, seed and landmarks."
            )
    notices = [f"In against={folder}: {notice}" for notice in exposure(read_json(folder / METRICS))]
    return read_predictions(folder / CONDITIONS, ("condition", "id", "label", "prediction")), notices

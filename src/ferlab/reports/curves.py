"""The section that draws history.csv."""

from pathlib import Path

import numpy as np
import pandas as pd

from ferlab.reports.blocks import Block, Legend, Row, Section
from ferlab.reports.charts import Chart, Dots, Line, Points, colour

_TERM = "train/loss_"


def curves_section(path: Path) -> Section:
    if not path.exists():
        return Section("Training", [])
    history = pd.read_csv(path, dtype={"stage": str}).fillna({"stage": ""})
    if "objective" in history:
        return _convergence_section(history)
    stages = {str(stage): rows for stage, rows in history.groupby("stage", sort=False)}
    colours = {stage: colour(position) for position, stage in enumerate(stages)} if len(stages) > 1 else {}
    accuracies = {"train/accuracy": "training", "val/accuracy": "validation"}
    by_class = {"val/mean_class_accuracy": "validation, mean class"}
    terms = {column: column.removeprefix(_TERM) for column in history if column.startswith(_TERM)}
    charts = [  # where colours tell stages apart, a chart has room for two columns: one dashed, one solid
        _chart("Loss", stages, {"train/loss": "training", "val/loss": "validation"}, colours),
        _chart("Accuracy", stages, accuracies if colours else accuracies | by_class, colours, y_format="%"),
        _chart("Learning rate", stages, {"lr": "learning rate"}, colours),
        _chart("Mean class accuracy", stages, by_class if colours else {}, colours, y_format="%"),
        _chart("Terms of the training loss", stages, terms, {}),
    ]
    drawn = [chart for chart in charts if chart.lines]
    blocks: list[Block] = [Row(drawn), Legend(colours)] if colours else [Row(drawn)]
    note = "A dot marks the chosen step." + (" Dashed lines are for training samples." if colours else "")
    return Section("Training", blocks if drawn else [], note)


def _convergence_section(history: pd.DataFrame) -> Section:
    history["objective"] -= history.groupby("stage")["objective"].transform("last")
    residuals = ["primal_residual", "dual_residual"]
    history[residuals] = np.log10(history[residuals].where(history[residuals] > 0))
    stages = {str(stage): rows for stage, rows in history.groupby("stage", sort=False)}
    charts = [
        _chart("Objective, less its final value", stages, {"objective": "objective"}, {}),
        _chart("Residuals, log₁₀", stages, {"primal_residual": "primal", "dual_residual": "dual"}, {}),
        _chart("Nuclear norm, summed over groups", stages, {"nuclear_norm": "nuclear norm"}, {}),
    ]
    note = "A step is one ADMM round." + (" Each fold has a line." if len(stages) > 1 else "")
    return Section("Convergence", [Row([chart for chart in charts if chart.lines])], note)


def _chart(
    title: str,
    stages: dict[str, pd.DataFrame],
    names: dict[str, str],
    stage_colours: dict[str, str],
    y_format: str = ",g",
) -> Chart:
    """Draw the columns that `names` has, coloured by stage if `stage_colours` is given and else by column."""
    lines, dots, legend = [], [], {}
    for position, (column, name) in enumerate(names.items()):
        for stage, rows in stages.items():
            if not len(points := _points(rows, column)):
                continue
            shade = stage_colours.get(stage, colour(position))
            dashed = bool(stage_colours) and column.startswith("train/")
            lines.append(Line(points, shade, f"{stage} {name}".strip(), dashed))
            dots.append(Dots(_points(rows[rows["best"] == 1], column), [shade], radius=4, outlined=True))
            legend[name] = shade
    key = None if stage_colours or "lr" in names else Legend(legend)
    return Chart(title=title, lines=lines, dots=dots, legend=key, x_label="step", y_format=y_format)


def _points(rows: pd.DataFrame, column: str) -> Points:
    if column not in rows:
        return np.empty((0, 2))
    points = np.column_stack([rows["step"], rows[column]]).astype(float)
    return points[np.isfinite(points).all(axis=1)]

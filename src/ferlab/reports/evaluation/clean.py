"""The sections on the faces as they are: the result, its calibration and the worst mistakes."""

import numpy as np

from ferlab.evaluation.findings import Findings
from ferlab.evaluation.metrics import CALIBRATION_BINS
from ferlab.reports.blocks import Block, Card, Facts, Legend, Notice, Row, Section, Table
from ferlab.reports.charts import Chart, Dots, Line, colour
from ferlab.reports.evaluation.cells import INTERVAL
from ferlab.reports.pictures import Gallery, Picture
from ferlab.reports.scores import clustering, score_label, score_text

_HEADLINES = ("accuracy_unseen", "accuracy_fold_mean", "accuracy_tta", "mean_class_accuracy", "macro_f1", "ece", "kl")
_COLOURS = {"after": colour(0), "before": colour(1)}
_GREY = colour(9)


def result_section(findings: Findings, *, as_cards: bool) -> Section:
    prefix = f"{findings.split}/"
    scores = {key.removeprefix(prefix): value for key, value in findings.metrics.items() if key.startswith(prefix)}
    if scores["count_unseen"] == scores["count"]:
        del scores["accuracy_unseen"]
    interval = f"{INTERVAL} {scores['accuracy_low']:.1%} to {scores['accuracy_high']:.1%}"
    cards = [Card("Accuracy", score_text("accuracy", scores["accuracy"]), interval)]
    cards += [Card(score_label(name), score_text(name, scores[name])) for name in _HEADLINES if name in scores]
    lines = {card.label: ", ".join(filter(None, (card.value, card.detail))) for card in cards}
    note = f"{findings.metrics['data/rows'].capitalize()}. Intervals take {clustering(findings.clean)}."
    title = f"Result on {scores['count']:,} {findings.split} rows".replace(" all rows", " rows")
    return Section(title, [Row(cards) if as_cards else Facts(lines), *map(Notice, findings.notices)], note)


def calibration_section(findings: Findings) -> Section:
    bins = {stage: findings.reliability[stage] for stage in reversed(_COLOURS)}
    legend = Legend({f"{stage} the temperature": shade for stage, shade in _COLOURS.items()})

    def chart(title: str, column: str, *guides: Line) -> Chart:
        points = {stage: table[["confidence", column]].to_numpy() for stage, table in bins.items()}
        return Chart(
            title=title,
            lines=[*guides, *(Line(each, _COLOURS[stage], stage) for stage, each in points.items())],
            dots=[Dots(each, [_COLOURS[stage]] * len(each), 3.5, outlined=True) for stage, each in points.items()],
            legend=legend,
            x_label="confidence",
            x_format="%",
            y_format="%",
            size=(340, 290),
        )

    rows = [
        [label, *(score_text(name, findings.metrics[f"{findings.split}/{name}{end}"]) for end in ("_raw", ""))]
        for name, label in (("ece", "Calibration error"), ("nll", "NLL"))
    ]
    diagram = chart("Reliability: accuracy", "accuracy", Line(np.array([[0.0, 0], [1, 1]]), _GREY, dashed=True))
    shares = chart("Share of the samples", "share", Line(np.array([[0.0, 0], [1, 0]]), _GREY, dashed=True))
    note = (
        f"In {CALIBRATION_BINS} bins of confidence; below the diagonal is overconfident. "
        "The temperature is the checkpoint's own, and is not fitted anew."
    )
    return Section("Calibration", [Row([diagram, shares]), Table(["Temperature", "Before", "After"], rows)], note)


def mistakes_section(findings: Findings) -> Section:
    pictures = [
        Picture.of(each.face, each.id, f"{each.prediction} {each.confidence:.0%}\nlabel: {each.label}")
        for each in findings.mistakes
        if each.face is not None
    ]
    rows = [[each.id, each.label, each.prediction, f"{each.confidence:.1%}"] for each in findings.mistakes]
    table = Table(["Sample", "Label", "Prediction", "Confidence"], rows, names=3)
    shown: Block = Gallery("", pictures, large=True) if pictures else table
    note = "The wrong answers that were given with the most confidence." + " Point at a face to see its id." * bool(
        pictures
    )
    return Section("Worst mistakes", [shown] if rows else [], note)

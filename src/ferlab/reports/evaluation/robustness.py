"""The sections on harder conditions: occlusion, corruptions and subsets, and the comparison with another checkpoint."""

from ferlab.evaluation.findings import Findings
from ferlab.reports.blocks import ABSENT, Block, Cell, Row, Section, Table
from ferlab.reports.evaluation.cells import INTERVAL, accuracy_cells, difference_cells, groups
from ferlab.reports.pictures import Gallery, Picture

_CHANGE = "The change is from the same faces when clean, in points."
_LIST_COUNTS = {"listed": "Lines", "duplicates": "Twice", "unmatched": "Unmatched", "other_label": "Other label"}


def occlusion_section(findings: Findings) -> Section:
    note = f"Drawn occluders, of shapes and textures that training never uses. {_CHANGE}"
    return Section("Synthetic occlusion", _condition_blocks(findings, "occlusion/"), note)


def corruption_section(findings: Findings) -> Section:
    return Section("Corruptions", _condition_blocks(findings, "corruption/"), _CHANGE)


def subsets_section(findings: Findings) -> Section:
    metrics = findings.metrics
    scores: list[list[str | Cell]] = [
        [_title(name), f"{metrics[f'{name}/count']:,}", *accuracy_cells(metrics, name)]
        for name in groups(metrics, "subset/", "accuracy")
    ]
    lists = [
        [_title(name), *(f"{metrics[f'{name}/{count}']:,}" for count in _LIST_COUNTS)]
        for name in groups(metrics, "subset/", "listed")
    ]
    tables = [
        Table(["Subset", "Samples", "Accuracy", INTERVAL], scores),
        Table(["List", *_LIST_COUNTS.values()], lists),
    ]
    note = "Clean samples that a list names. Each counts once, and with the data set's label."
    return Section("Subsets", [Row([table for table in tables if table.rows])] if lists else [], note)


def against_section(findings: Findings) -> Section:
    metrics = findings.metrics
    rows: list[list[str | Cell]] = [
        [
            "clean" if name == findings.split else name.replace("/", ": ", 1).replace("_", " "),
            f"{metrics[f'{name}/paired']:,}",
            *(f"{metrics[f'{name}/against'] + gain:.2%}" for gain in (metrics[f"{name}/gain"], 0)),
            *difference_cells(metrics, f"{name}/gain"),
        ]
        for name in groups(metrics, "", "gain")
    ]
    note = "On the samples that both scored. A gain is in points. "
    note += "The intervals are not corrected for their number, and say nothing of other training seeds."
    table = Table(["Condition", "Samples", "This", "Other", "Gain", INTERVAL], rows)
    return Section(f"Against {findings.facts.get('compared against')}", [table] if rows else [], note)


def _condition_blocks(findings: Findings, prefix: str) -> list[Block]:
    metrics = findings.metrics
    if not (names := groups(metrics, prefix, "accuracy")):
        return []
    rows: list[list[str | Cell]] = [
        [title, *accuracy_cells(metrics, name), *change, f"{metrics[f'{name}/ece']:.1%}"]
        for title, name, change in [
            ("clean", findings.split, [Cell(ABSENT)] * 2),
            *((_title(name), name, difference_cells(metrics, f"{name}/change")) for name in names),
        ]
    ]
    shown = {_title(name): faces for name, faces in findings.examples.items() if name in ("clean", *names)}
    galleries = [
        Gallery("", [Picture.of(face, title, title) for title, face in zip(shown, faces, strict=True)])
        for faces in zip(*shown.values(), strict=True)
    ]
    return [Table(["Condition", "Accuracy", INTERVAL, "Change", INTERVAL, "ECE"], rows), Row(galleries)]


def _title(name: str) -> str:
    return name.rpartition("/")[2].replace("_", " ")

"""What `ferlab eval` shows, on a page and in the terminal."""

from pathlib import Path

from ferlab.evaluation.findings import Findings
from ferlab.reports.blocks import Facts, Section, collapsed_lists
from ferlab.reports.classes import classes_section, confusion_counts
from ferlab.reports.evaluation.clean import calibration_section, mistakes_section, result_section
from ferlab.reports.evaluation.looks import gates_section, looks_sections
from ferlab.reports.evaluation.robustness import (
    against_section,
    corruption_section,
    occlusion_section,
    subsets_section,
)
from ferlab.reports.page import write_page


def summary_sections(findings: Findings) -> list[Section]:
    return [
        result_section(findings, as_cards=False),
        *(make(findings) for make in (occlusion_section, subsets_section, corruption_section)),
        gates_section(findings.metrics),
        against_section(findings),
    ]


def write_evaluation_report(path: Path, findings: Findings, command: str) -> None:
    counts = confusion_counts(findings.clean, findings.classes)
    sections = [
        result_section(findings, as_cards=True),
        *(make(findings) for make in (against_section, occlusion_section, subsets_section, corruption_section)),
        calibration_section(findings),
        classes_section(counts, findings.classes, "Clean samples"),
        mistakes_section(findings),
        gates_section(findings.metrics),
        *looks_sections(findings.looks),
        Section("How it was scored", [Facts(findings.facts), *collapsed_lists(findings.lists)]),
    ]
    kind = f"evaluation on {findings.metrics['data/name']}"
    write_page(path, kind=kind, title=findings.name, command=command, sections=sections)

"""`ferlab report`: a table to publish, from any set of run folders."""

import glob
import os
from pathlib import Path

from ferlab.cli.options import Options, parse_options
from ferlab.console import out
from ferlab.errors import UserError
from ferlab.reports.comparison.findings import findings_of
from ferlab.reports.comparison.outputs import SUFFIXES, sections_of, write_outputs
from ferlab.reports.comparison.studies import studies_of
from ferlab.reports.comparison.trials import find_trials
from ferlab.reports.metrics import METRICS
from ferlab.reports.terminal import print_sections
from ferlab.runs.folder import OUTPUTS


class ReportOptions(Options):
    """Compare runs, and write the result as HTML, Markdown, LaTeX, CSV and SVG."""

    input: list[Path]
    """a sweep, a run, a folder that holds them, or a pattern; for several, repeat the key or write [A,B]"""
    output: Path | None = None
    """the folder to write to; by default the input, or outputs/report for several"""
    metric: str | None = None
    """what to choose and compare by, such as macro_f1 or kl; by default what the runs selected on"""


def main(arguments: list[str]) -> None:
    options = parse_options("report", arguments, ReportOptions)
    if options.metric and options.metric not in METRICS:
        raise UserError(f"metric={options.metric} is unknown. Choices: {', '.join(METRICS)}.")
    inputs = [path for pattern in options.input for path in _matches(pattern)]
    output = options.output or (inputs[0] if len(inputs) == 1 else OUTPUTS / "report")
    report(inputs, output, options.metric)


def report(inputs: list[Path], output: Path, metric: str | None = None) -> None:
    trials, left_out = find_trials(inputs)
    studies = [findings_of(study, metric) for study in studies_of(trials)]
    print_sections(sections_of(studies, left_out))
    title = Path(os.path.commonpath([path.resolve() for path in inputs])).name or "Runs"
    page = write_outputs(studies, left_out, output, title)
    out.print(f"Report: {page}, with {', '.join(SUFFIXES[1:])} beside it")


def _matches(pattern: Path) -> list[Path]:
    """A shell leaves the * in input=runs/fast* as it is."""
    found = [] if pattern.exists() else [path for path in map(Path, sorted(glob.glob(str(pattern)))) if path.is_dir()]
    return found or [pattern]

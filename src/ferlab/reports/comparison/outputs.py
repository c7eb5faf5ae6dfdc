"""Writing a report's files, over no file but its own."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from ferlab.errors import UserError
from ferlab.files import write_text
from ferlab.reports.blocks import Section, flattened
from ferlab.reports.charts import Chart
from ferlab.reports.comparison.findings import Findings
from ferlab.reports.comparison.sections import runs_section, study_sections, titles_of
from ferlab.reports.comparison.spreadsheet import OPENING, spreadsheet
from ferlab.reports.latex import latex
from ferlab.reports.markdown import escape, markdown
from ferlab.reports.page import standalone_svg, write_page

STAMP = "Written by ferlab report, which writes over this file."
SUFFIXES = (".html", ".md", ".tex", ".csv")
_STEM = "results"
_HEAD = 400  # bytes, within which a file of ours says so


def sections_of(studies: Sequence[Findings], left_out: Sequence[str], stem: str = _STEM) -> list[Section]:
    titles, sections = titles_of([findings.study for findings in studies]), []
    for at, (findings, title) in enumerate(zip(studies, titles, strict=True)):
        name = findings.study.dataset
        namesakes = sum(other.study.dataset == name for other in studies[:at])
        prefix = f"{stem}-{name}{f'-{namesakes + 1}' * bool(namesakes)}" if len(studies) > 1 else stem
        sections += study_sections(findings, title, prefix)
    return [*sections, runs_section([findings.study for findings in studies], left_out)]


def write_outputs(studies: Sequence[Findings], left_out: Sequence[str], folder: Path, title: str) -> Path:
    """Return the page's path. Where another's file has one of the names, all of them get a number."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"output={folder} is a file. Name a folder.")
    for number in itertools.count(1):
        stem = _STEM + f"_{number}" * (number > 1)
        sections = sections_of(studies, left_out, stem)
        blocks = (block for section in sections for block in flattened(section.blocks))
        charts = {folder / f"{block.name}.svg": block for block in blocks if isinstance(block, Chart)}
        page, text, tex, table = (folder / f"{stem}{suffix}" for suffix in SUFFIXES)
        if all(map(_is_free, (page, text, tex, table, *charts))):
            break
    earlier = re.findall(r"\]\(([\w.-]+\.svg)\)", text.read_text(encoding="utf-8")) if text.exists() else []
    for path, chart in charts.items():
        write_text(path, standalone_svg(chart, STAMP))
    write_page(page, kind="report", title=title, stamp=STAMP, sections=sections)
    write_text(text, f"<!-- {STAMP} -->\n\n# {escape(title)}\n\n{markdown(sections)}")
    write_text(tex, f"% {STAMP}\n{latex(sections)}")
    write_text(table, spreadsheet(studies))
    for path in (folder / name for name in earlier):
        if path not in charts and _is_free(path):  # it shows runs as they no longer are
            path.unlink(missing_ok=True)
    return page


def _is_free(path: Path) -> bool:
    if not path.is_file():
        return not path.exists()
    with path.open("rb") as file:
        head = file.read(_HEAD)
    return STAMP.encode() in head or head.startswith(OPENING.encode())

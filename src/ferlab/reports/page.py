"""The shell of every report: one HTML file that needs no other file, no network and no script."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ferlab.files import write_text
from ferlab.reports.blocks import Section

_TEMPLATES = Environment(
    loader=PackageLoader("ferlab.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_page(path: Path, *, kind: str, title: str, command: str = "", sections: Sequence[Section]) -> None:
    shown = [section for section in sections if section.blocks]
    write_text(
        path, _TEMPLATES.get_template("page.html").render(kind=kind, title=title, command=command, sections=shown)
    )

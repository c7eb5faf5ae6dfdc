"""The shell of every report: one HTML file that needs no other file, no network and no script."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ferlab.console import printable
from ferlab.files import write_text
from ferlab.reports.blocks import Section
from ferlab.reports.charts import Chart, text_width

_TEMPLATES = Environment(
    loader=PackageLoader("ferlab.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PADDING, _LINE = 16, 16  # pixels
_TITLE_SCALE = 1.3  # of its letters against the others


def write_page(
    path: Path, *, kind: str, title: str, command: str = "", stamp: str = "", sections: Sequence[Section]
) -> None:
    shown = [section for section in sections if section.blocks]
    page = _TEMPLATES.get_template("page.html")
    write_text(path, printable(page.render(kind=kind, title=title, command=command, stamp=stamp, sections=shown)))


def standalone_svg(chart: Chart, stamp: str) -> str:
    """The chart with its title, legend and note, which on a page are HTML."""
    width, height = chart.size
    letters = width / text_width("n")
    titles = textwrap.wrap(chart.title, int(letters / _TITLE_SCALE))
    top = _LINE * len(titles) + 10
    keys, x, y = [], 0.0, top + height + _LINE * bool(chart.legend)
    for name, colour in chart.legend.colours.items() if chart.legend else ():
        room = text_width(name) + 30
        x, y = (0, y + _LINE) if x and x + room > width else (x, y)
        keys.append((round(x), y - _LINE / 2, name, colour))
        x += room
    notes = textwrap.wrap(chart.note, int(letters))
    svg = _TEMPLATES.get_template("chart.svg").render(
        chart=chart,
        stamp=stamp,
        padding=_PADDING,
        top=top,
        titles=[(_LINE * (at + 0.5), text) for at, text in enumerate(titles)],
        keys=keys,
        notes=[(y + _LINE * (at + 0.75), text) for at, text in enumerate(notes)],
        width=width + 2 * _PADDING,
        height=y + _LINE * len(notes) + 2 * _PADDING,
    )
    return printable(svg)

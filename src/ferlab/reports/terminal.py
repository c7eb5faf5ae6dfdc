"""A page's sections in the terminal. Pictures and long lists are left to the page."""

from collections.abc import Iterator, Sequence

import rich.box
import rich.table
from rich.cells import cell_len
from rich.console import JustifyMethod, RenderableType
from rich.text import Text

from ferlab.console import out
from ferlab.reports.blocks import Block, Collapsed, Facts, Notice, Paragraph, Section, Table, flattened

_WARNING = "yellow"
_GUTTER = 3  # characters between columns
_NAMES_SHARE, _NARROWEST_NAME = 0.6, 16


def print_sections(sections: Sequence[Section]) -> None:
    for section in sections:
        if parts := list(_renderables(section.blocks)):
            out.print(section.title, style="bold")
            for part in parts:
                out.print(part, soft_wrap=False)
            out.print()


def _renderables(blocks: Sequence[Block]) -> Iterator[RenderableType]:
    for block in flattened(blocks):
        match block:
            case Notice():
                yield Text(f"! {block.text}", _WARNING)
            case Paragraph():
                yield Text(block.text)
            case Collapsed():
                yield Text(block.summary)
            case Facts():
                grid = rich.table.Table.grid(rich.table.Column(style="dim"), _column("", "left"), padding=(0, 2))
                for label, text in block.values.items():
                    grid.add_row(Text(label), Text(text))
                yield grid
            case Table():
                yield from _tables(block)
                if block.caption:
                    yield Text(block.caption, "dim")


def _tables(block: Table) -> Iterator[rich.table.Table]:
    """The table in as many parts as the terminal's width needs, each starting with the rows' names."""
    columns = zip(block.header, *([cell.text for cell in cells] for cells in block.cells), strict=True)
    widths = [max(map(cell_len, "\n".join(texts).split("\n"))) + _GUTTER for texts in columns]
    # Long names wrap, to leave room for figures.
    while sum(names := widths[: block.names]) > _NAMES_SHARE * out.width and max(names) > _NARROWEST_NAME:
        widths[names.index(max(names))] -= 1
    parts: list[list[int]] = []
    for column in range(block.names, len(widths)):
        if not parts or sum(widths[at] for at in (*parts[-1], column)) - _GUTTER > out.width:
            parts.append(list(range(block.names)))
        parts[-1].append(column)
    for shown in parts:
        headings = [_column(block.header[at], "left" if at < block.names else "right") for at in shown]
        for heading, width in zip(headings[: block.names], widths, strict=False):
            heading.max_width = width - _GUTTER
        table = rich.table.Table(*headings, box=rich.box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for cells in block.cells:
            table.add_row(
                *(Text(cells[at].text, _WARNING if cells[at].flagged else "bold" * cells[at].strong) for at in shown)
            )
        yield table


def _column(title: str, justify: JustifyMethod) -> rich.table.Column:
    # Folded, as a number cut short would read as another number.
    return rich.table.Column(Text(title), justify=justify, overflow="fold")

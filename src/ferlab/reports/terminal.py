"""A page's sections in the terminal. Pictures and long lists are left to the page."""

from collections.abc import Iterator, Sequence

import rich.box
import rich.table
from rich.cells import cell_len
from rich.console import JustifyMethod, RenderableType
from rich.text import Text

from ferlab.console import out
from ferlab.reports.blocks import Block, Collapsed, Facts, Notice, Row, Section, Table

_WARNING = "yellow"
_GUTTER = 3  # characters between columns


def print_sections(sections: Sequence[Section]) -> None:
    for section in sections:
        if parts := list(_renderables(section.blocks)):
            out.print(section.title, style="bold")
            for part in parts:
                out.print(part, soft_wrap=False)
            out.print()


def _renderables(blocks: Sequence[Block]) -> Iterator[RenderableType]:
    for block in blocks:
        match block:
            case Row():
                yield from _renderables(block.blocks)
            case Notice():
                yield Text(f"! {block.text}", _WARNING)
            case Collapsed():
                yield Text(block.summary)
            case Facts():
                grid = rich.table.Table.grid(rich.table.Column(style="dim"), _column("", "left"), padding=(0, 2))
                for label, text in block.values.items():
                    grid.add_row(Text(label), Text(text))
                yield grid
            case Table():
                yield from _tables(block)


def _tables(block: Table) -> Iterator[rich.table.Table]:
    """The table in as many parts as the terminal's width needs, each starting with the rows' names."""
    columns = zip(block.header, *([cell.text for cell in cells] for cells in block.cells), strict=True)
    widths = [max(map(cell_len, "\n".join(texts).split("\n"))) + _GUTTER for texts in columns]
    parts: list[list[int]] = []
    for column in range(1, len(widths)):
        if not parts or sum(widths[at] for at in (*parts[-1], column)) - _GUTTER > out.width:
            parts.append([0])
        parts[-1].append(column)
    for shown in parts:
        headings = [_column(block.header[at], "right" if at else "left") for at in shown]
        table = rich.table.Table(*headings, box=rich.box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for cells in block.cells:
            table.add_row(*(Text(cells[at].text, _WARNING if cells[at].flagged else "") for at in shown))
        yield table


def _column(title: str, justify: JustifyMethod) -> rich.table.Column:
    # Folded, as a number cut short would read as another number.
    return rich.table.Column(Text(title), justify=justify, overflow="fold")

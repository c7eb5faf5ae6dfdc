"""A page's sections as GitHub's Markdown. A chart is a link to its own file, and long lists are left to the page."""

import re
from collections.abc import Iterator, Sequence

from ferlab.console import one_line
from ferlab.reports.blocks import Block, Cell, Notice, Paragraph, Section, Table, flattened
from ferlab.reports.charts import Chart

# An underscore within a word, and a bracket that no link follows, are plain text already.
_MARKUP = re.compile(r"[\\`*<>|&~$#]|](?=[(:[])|\[(?=[\^!])|(?<![^\W_])_|_(?![^\W_])")


def markdown(sections: Sequence[Section]) -> str:
    paragraphs = []
    for section in sections:
        if parts := [part for block in flattened(section.blocks) for part in _paragraphs(block)]:
            paragraphs += [f"## {escape(section.title)}", escape(section.note), *parts]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def _paragraphs(block: Block) -> Iterator[str]:
    match block:
        case Paragraph():
            yield escape(block.text)
        case Notice():
            yield f"> {escape(block.text)}"
        case Table():
            rules = ["---" if at < block.names else "--:" for at in range(len(block.header))]
            rows = [map(escape, block.header), rules, *(map(_cell, cells) for cells in block.cells)]
            yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
            yield escape(block.caption)
        case Chart():
            description = re.sub(r"[][]", "", block.title)
            yield f"![{escape(description)}]({block.name}.svg)"


def _cell(cell: Cell) -> str:
    return f"**{escape(cell.text.strip())}**" if cell.strong and cell.text.strip() else escape(cell.text)

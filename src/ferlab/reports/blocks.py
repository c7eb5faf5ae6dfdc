"""What a page is made of. Blocks hold plain text, and templates/blocks.html has a macro of the same name for each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

ABSENT = "–"
_LISTED_LINES = 1000


class Block:
    pass


@dataclass(frozen=True)
class Section:
    """A page leaves out a section with no blocks."""

    title: str
    blocks: Sequence[Block]
    note: str = ""


@dataclass(frozen=True)
class Row(Block):
    """Blocks side by side, as far as the window allows."""

    blocks: Sequence[Block]


@dataclass(frozen=True)
class Notice(Block):
    text: str


@dataclass(frozen=True)
class Paragraph(Block):
    text: str


@dataclass(frozen=True)
class Card(Block):
    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Cell:
    text: str
    bar: float | None = None  # 0 to 1
    flagged: bool = False
    strong: bool = False


@dataclass(frozen=True)
class Table(Block):
    """Each row is one or more names followed by figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    names: int = 1  # columns
    caption: str = ""

    @property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows]


@dataclass(frozen=True)
class Facts(Block):
    values: dict[str, str]


@dataclass(frozen=True)
class Confusion(Block):
    classes: Sequence[str]
    counts: Sequence[Sequence[int]]  # by label, then prediction


@dataclass(frozen=True)
class Correlations(Block):
    title: str
    names: Sequence[str]
    values: Sequence[Sequence[float]]  # -1 to 1; NaN where undefined


@dataclass(frozen=True)
class Bars(Block):
    """For each name, a bar per series."""

    title: str
    names: Sequence[str]
    series: Mapping[str, Sequence[float]]  # by colour


@dataclass(frozen=True)
class Collapsed(Block):
    summary: str
    text: str


@dataclass(frozen=True)
class Legend(Block):
    colours: dict[str, str]  # by name
    numbered: bool = False


def collapsed_lists(lists: Mapping[str, Sequence[str]]) -> list[Block]:
    """Each list that is not empty, under its title and length."""
    blocks: list[Block] = []
    for title, lines in lists.items():
        rest = [f"... and {len(lines) - _LISTED_LINES:,} more"] if len(lines) > _LISTED_LINES else []
        if lines:
            blocks.append(Collapsed(f"{title}: {len(lines):,}", "\n".join([*lines[:_LISTED_LINES], *rest])))
    return blocks


def flattened(blocks: Sequence[Block]) -> Iterator[Block]:
    """For an output that has no rows."""
    for block in blocks:
        yield from flattened(block.blocks) if isinstance(block, Row) else [block]

"""Tables with a header, from delimited text or a spreadsheet, as records that know their line."""

import csv
import os
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from ferlab.data.readers.text import MAX_TEXT_BYTES, RowFault, check_size, lines
from ferlab.emotions import class_name
from ferlab.errors import UserError

MAX_SPREADSHEET_BYTES = 64 << 20
SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm")
HEADER_WITHIN = 30  # rows; titles and notes may stand above it
_DELIMITERS = ",;\t|"
_Numbered = Iterator[tuple[int, list[str]]]
HeaderTest = Callable[[list[str]], object]


@dataclass(frozen=True)
class Record:
    origin: str  # "labels.csv:12"
    cells: list[str]
    columns: list[str]

    def __getitem__(self, column: str) -> str:
        at = self.columns.index(column)
        if at >= len(self.cells):
            raise RowFault(f"short row: {len(self.cells)} of {len(self.columns)} cells")
        if any(self.cells[len(self.columns) :]):
            raise RowFault(f"long row: {len(self.cells)} cells under {len(self.columns)} headings")
        if self.columns.count(column) > 1:
            raise UserError(f"{self.origin.rpartition(':')[0]} has two columns for {column!r}. Rename or remove one.")
        return self.cells[at]


@dataclass(frozen=True)
class Records:
    """Can be iterated once. Headings are spelled as class names are: " Image name" is "image_name"."""

    name: str
    columns: list[str]
    _rows: _Numbered

    def __iter__(self) -> Iterator[Record]:
        for line, cells in self._rows:
            repeats_header = cells and class_name(cells[0]) == self.columns[0] and _headings(cells) == self.columns
            if any(cells) and not repeats_header:
                yield Record(f"{self.name}:{line}", cells, self.columns)


def read_records(path: str, needed: Sequence[str], *, implied: Sequence[str] = ()) -> Records:
    """A table with the `needed` columns. A file without a header has the `implied` ones, if any are given."""
    return find_records(path, set(needed).issubset, f"the columns {', '.join(needed)}", implied=implied)


def find_records(path: str, is_header: HeaderTest, expected: str, *, implied: Sequence[str] = ()) -> Records:
    """The header decides the delimiter and the sheet: the right reading is the one in which it appears."""
    found, firsts = [], []
    is_workbook = path.lower().endswith(SPREADSHEET_SUFFIXES)
    for name, rows in _sheets(path) if is_workbook else [_delimited(path, is_header, len(implied))]:
        head = list(islice(rows, HEADER_WITHIN))
        firsts += [cells for _, cells in head if any(cells)][:1]
        at = next((at for at, (_, cells) in enumerate(head) if is_header(_headings(cells))), None)
        if at is not None:
            found.append(Records(name, _headings(head[at][1]), chain(head[at + 1 :], rows)))
        elif implied and any(len(_headings(cells)) == len(implied) for _, cells in head):
            found.append(Records(name, list(implied), chain(head, rows)))
    if len(found) > 1:
        raise UserError(f"{path} has several sheets with {expected}: {', '.join(r.name for r in found)}. Keep one.")
    if not found:
        first = f"It starts with {', '.join(firsts[0])[:100]!r}" if firsts else "It is empty"
        raise UserError(f"{path} has no header with {expected}. {first}.")
    return found[0]


def _headings(cells: Iterable[str]) -> list[str]:
    headings = [class_name(cell[:200]) for cell in cells]
    while headings and not headings[-1]:
        headings.pop()
    return headings


def _delimited(path: str, is_header: HeaderTest, implied_width: int) -> tuple[str, _Numbered]:
    text = lines(path)
    head = list(islice(text, HEADER_WITHIN))

    def fit(delimiter: str) -> tuple[int, bool]:
        rows = [_headings(_split(line, delimiter)) for line in head]
        return max((len(row) for row in rows if is_header(row)), default=0), implied_width in map(
            len, filter(None, rows)
        )

    return os.path.basename(path), _parsed(path, chain(head, text), max(_DELIMITERS, key=fit))


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True), [])


def _parsed(path: str, text: Iterable[str], delimiter: str) -> _Numbered:
    # Strict, or an unclosed quote would swallow the rows after it.
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}:{line}: {error}. Check the quotation marks on that line.") from None


def _sheets(path: str) -> Iterator[tuple[str, _Numbered]]:
    import openpyxl  # slow to import, and few data sets need it

    try:
        check_size(path, os.path.getsize(path), MAX_SPREADSHEET_BYTES)
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()), MAX_TEXT_BYTES)
        with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = {sheet.title: _cells(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except (OSError, KeyError, ValueError, SyntaxError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} cannot be read as an Excel workbook: {error}.") from None
    for title, rows in sheets.items():
        width = max(map(len, rows), default=0)
        name = os.path.basename(path) + (f"[{title}]" if len(sheets) > 1 else "")
        yield name, enumerate([row + [""] * (width - len(row)) if row else row for row in rows], 1)


def _cells(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # some writers state a size that cuts rows off
    return [["" if value is None else str(value).strip() for value in row] for row in sheet.iter_rows(values_only=True)]

"""The user's own images, listed in a csv file or an Excel workbook with labels or votes."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ferlab.data.manifest import Manifest
from ferlab.data.readers.folders import Folder, absolute, forward
from ferlab.data.readers.locate import Layout, locate, named_file, only
from ferlab.data.readers.records import SPREADSHEET_SUFFIXES, Record, find_records
from ferlab.data.readers.samples import Samples, checked_votes, most_voted, split_in
from ferlab.data.readers.table_columns import Columns, candidates, choose_columns
from ferlab.data.readers.text import RowFault, number, packed
from ferlab.data.readers.traits import sampled_traits
from ferlab.emotions import class_name, misspelt_emotion
from ferlab.errors import UserError

_OTHER_SPREADSHEETS = (".xls", ".ods", ".numbers")
_SUFFIXES = (*packed(".csv", ".tsv"), *SPREADSHEET_SUFFIXES, *_OTHER_SPREADSHEETS)
_BLANKS = ("", "-", "?", "n/a", "nan", "null")  # not "NA", which is one of JAFFE's people


def _tables(folder: Folder) -> list[str]:
    return [folder.join(name) for name in folder.files if name.lower().endswith(_SUFFIXES)]


LAYOUT = Layout(
    title="A table of images",
    source="Write a .csv, .tsv or .xlsx file with a row per image, or sort the images and use dataset=folder.",
    tree="""
        labels.csv with the columns path and label, and where you have them subject and split
        or with a column of votes per class in place of label: path,happy,sad,...
    """,
    is_top=_tables,
    is_part=lambda name: name == "images",
)


def read(
    *,
    root: Path,
    images: Path | None,
    classes: list[str] | None,
    path_column: str | None,
    label_column: str | None,
    subject_column: str | None,
    split_column: str | None,
    cropped: bool | None,
) -> Manifest:
    file, top = _find(root)
    given = {"path": path_column, "label": label_column, "subject": subject_column, "split": split_column}
    chosen = {role: heading and class_name(heading) for role, heading in given.items()}
    known = tuple(map(class_name, classes or ()))
    expected = f"a column named {path_column}" if path_column else "a path column (or one named by dataset.path_column)"
    # One cell alone is a title, such as "Image".
    records = find_records(file, lambda row: len(row) > 1 and candidates("path", row, chosen), expected)
    rows = list(records)
    columns = choose_columns(file, rows, records.columns, chosen, known)
    if not rows:
        raise UserError(f"{file} has a header and no rows.")
    samples = Samples("table", _image_folder(top, images, rows, columns.path))
    _add_rows(samples, rows, columns, known)
    samples.source(file)
    facts = {"form": "table", "columns": str(columns)}
    return samples.manifest(voted=columns.votes, cropped=cropped, facts=facts, **sampled_traits(samples.paths))


def _find(root: Path) -> tuple[str, Folder]:
    named = named_file(root)
    top = Folder(named).parent if named else locate(root, LAYOUT)
    file = named or only(_tables(top), "The table")
    if file.lower().endswith(_OTHER_SPREADSHEETS):
        raise UserError(f"{file} is in a format that cannot be read. Save it as .xlsx or .csv.")
    return file, top


def _image_folder(top: Folder, images: Path | None, rows: Sequence[Record], column: str) -> Folder:
    if images:
        return Folder(os.path.join(top.path, os.path.expanduser(images)), top.listed)
    starts = {forward(cell).partition("/")[0] for cell in _filled(rows, column)}
    is_beside = any(start in ("", "..") or top.file(start) or top.folder(start) for start in starts)
    return top if is_beside else top.folder("images") or top


def _add_rows(samples: Samples, rows: Sequence[Record], columns: Columns, classes: tuple[str, ...]) -> None:
    # A column that is empty throughout is unused. In one that is partly filled, a gap would let a row cross splits.
    split_column, subject_column = (
        column if column and _filled(rows, column) else None for column in (columns.split, columns.subject)
    )
    commas = any("," in cell for name in columns.votes for cell in _filled(rows, name))
    people: dict[str, str] = {}
    for row in rows:
        with samples.at(row.origin):
            relative, path = _located(samples.top, _required(row, columns.path))
            votes = checked_votes([_vote(row[name], commas) for name in columns.votes]) if columns.votes else []
            label = (
                _label(_required(row, columns.label), classes) if columns.label else most_voted(votes, columns.votes)
            )
            split = split_in(_required(row, split_column)) if split_column else ""
            subject = _required(row, subject_column) if subject_column else ""
            subject = people.setdefault(_plain(subject), subject)  # "s01" and "S01" are one person
            samples.add_file(relative, path, label, split, subject, votes=votes)


def _filled(rows: Sequence[Record], column: str) -> list[str]:
    cells = []
    for row in rows:
        with suppress(RowFault):
            cells.append(_required(row, column))
    return cells


def _required(row: Record, column: str) -> str:
    cell = row[column]
    if cell.lower() in _BLANKS or re.fullmatch(r"#[A-Z/0]+[!?]?", cell):  # or a formula's error, such as #N/A
        raise RowFault(f"no {column}" + (f", only {cell!r}" if cell else ""))
    return cell


def _located(base: Folder, cell: str) -> tuple[str, str]:
    """The name that the id is made of, which does not depend on where the data lies, and the path."""
    listed = forward(cell)
    if listed.startswith("~/") or os.path.isabs(listed):
        listed = forward(absolute(listed)).removeprefix(f"{forward(base.path)}/")
    return listed, listed if os.path.isabs(listed) else base.resolve(listed)


def _vote(cell: str, decimal_commas: bool) -> float:
    if decimal_commas and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell):
        raise RowFault(f"{cell!r} is ambiguous beside decimal commas: write {cell.replace('.', '')}, or only points")
    return number(cell[:-1]) / 100 if cell.endswith("%") else number(cell or "0")


@lru_cache(maxsize=1024)
def _label(cell: str, classes: tuple[str, ...]) -> str:
    name = _plain(cell)
    if classes and name not in classes:
        raise RowFault(f"unknown label {cell[:40]!r}: dataset.classes has {', '.join(classes)}")
    if not classes and (emotion := misspelt_emotion(name)):
        raise RowFault(f"unknown label {cell!r}: write {emotion}, or list all your classes in dataset.classes")
    return name


def _plain(cell: str) -> str:
    """pandas writes the whole numbers of a column with gaps as "3.0"."""
    return class_name(re.sub(r"^(\d+)\.0+$", r"\1", cell))

"""Which column of a user's table means what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ferlab.data.readers.records import Record
from ferlab.data.readers.text import RowFault, number
from ferlab.emotions import EMOTIONS
from ferlab.errors import UserError

HEADINGS = {
    "path": ("path", "image", "file", "filename", "filepath", "imagepath", "imagename", "imagefile", "img", "photo"),
    "label": ("label", "emotion", "expression", "class"),
    "subject": ("subject", "subjectid", "person", "personid", "participant", "participantid", "identity", "actor"),
    "split": ("split", "usage", "set", "subset", "partition"),
}
_NEVER_VOTES = ("", "id", "index", "age", "total", "valence", "arousal")


@dataclass(frozen=True)
class Columns:
    path: str
    label: str | None
    subject: str | None
    split: str | None
    votes: tuple[str, ...]

    def __str__(self) -> str:
        used = vars(self) | {"votes": " ".join(self.votes)}
        return ", ".join(f"{role}={column}" for role, column in used.items() if column)


def candidates(role: str, headings: Sequence[str], chosen: Mapping[str, str | None]) -> list[str]:
    if chosen[role] is not None:  # "" says that the table has no such column
        return [heading for heading in headings if heading and heading == chosen[role]]
    return [h for h in headings if h.replace("_", "") in HEADINGS[role] and h not in chosen.values()]


def choose_columns(
    file: str, rows: Sequence[Record], headings: list[str], chosen: Mapping[str, str | None], classes: Sequence[str]
) -> Columns:
    found = {role: _column(file, role, headings, chosen) for role in HEADINGS}
    votes = tuple(heading for heading in headings if heading in (classes or EMOTIONS))
    if len(votes) < 2:
        votes = ()
    if not found["label"] and not votes:
        raise UserError(
            f"{file} has no labels that can be recognised among {', '.join(headings)}. "
            "Set dataset.label_column, or name the vote columns in dataset.classes."
        )
    if votes and not classes:
        _refuse_unclear_votes(file, rows, headings, votes, list(found.values()))
    return Columns(str(found["path"]), found["label"], found["subject"], found["split"], votes)


def _column(file: str, role: str, headings: list[str], chosen: Mapping[str, str | None]) -> str | None:
    found = candidates(role, headings, chosen)
    if len(found) > 1:
        raise UserError(f"{file} has several {role} columns: {', '.join(found)}. Set dataset.{role}_column to one.")
    if chosen[role] and not found:
        raise UserError(f"dataset.{role}_column={chosen[role]} is not in {file}. Its columns: {', '.join(headings)}.")
    return found[0] if found else None


def _refuse_unclear_votes(
    file: str, rows: Sequence[Record], headings: list[str], votes: tuple[str, ...], taken: list[str | None]
) -> None:
    """Numbers next to the emotions' may be votes for another class, and leaving those out would change labels."""
    beside = range(max(headings.index(votes[0]) - 1, 0), min(headings.index(votes[-1]) + 2, len(headings)))
    for at in beside:
        if headings[at] not in (*votes, *taken, *_NEVER_VOTES) and _holds_numbers(rows, at):
            raise UserError(
                f"{file}: is {headings[at]!r} a class, like the columns beside it? Name the classes: "
                f"'dataset.classes=[{','.join(votes)}]', with {headings[at]} if it is one."
            )


def _holds_numbers(rows: Sequence[Record], at: int) -> bool:
    try:
        return bool([number(cell.removesuffix("%")) for row in rows for cell in row.cells[at : at + 1] if cell])
    except RowFault:
        return False

"""FER+ (Barsoum et al., 2016): ten people's votes for each of FER2013's faces."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from ferlab.data.manifest import Manifest
from ferlab.data.readers import fer2013 as original
from ferlab.data.readers.folders import Folder, stem
from ferlab.data.readers.locate import Layout, locate, named_file
from ferlab.data.readers.pixel_csv import SIDE
from ferlab.data.readers.records import Record, read_records
from ferlab.data.readers.samples import Samples, checked_votes, counts, split_in
from ferlab.data.readers.text import number, packed
from ferlab.errors import UserError

Rule = Literal["majority", "plurality", "distribution"]
_EMOTIONS = ("neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt")
_BALLOT = (*_EMOTIONS, "unknown", "nf")  # "nf" is "not a face"
_VOTE_FILES = packed("fer2013new.csv")
_GENERATED = {"FER2013Train": "train", "FER2013Valid": "val", "FER2013Test": "test"}
_OFFICIAL = counts(
    _EMOTIONS,
    train=(8740, 7287, 3149, 3014, 2100, 119, 532, 119),
    val=(1182, 865, 415, 351, 287, 24, 62, 13),
    test=(1090, 893, 396, 384, 273, 18, 83, 16),
)

LAYOUT = Layout(
    title="FER+",
    source="Get it from https://github.com/microsoft/FERPlus. It has votes only: the faces are FER2013's.",
    tree="""
        fer2013new.csv, with ../fer2013/fer2013.csv beside its folder (or named by dataset.fer2013)
        or FER2013Train/, FER2013Valid/ and FER2013Test/, each with its images and label.csv
    """,
    is_top=lambda folder: folder.file(*_VOTE_FILES) or any(f.file("label.csv") for f in _generated(folder).values()),
    is_part=lambda name: name in ("data", "src", "subsets", *map(str.lower, _GENERATED)),
)


def read(*, root: Path, rule: Rule, fer2013: Path | None) -> Manifest:
    named = named_file(root)
    top = Folder(named).parent if named else locate(root, LAYOUT)
    vote_file = named or top.file(*_VOTE_FILES) or ""
    samples = Samples("ferplus", top)
    folders = _generated(top) or _generated(top.folder("data") or top)
    if vote_file and (faces := fer2013 or _fer2013_nearby(top, is_needed=not folders)):
        form = "csv"
        _add_joined(samples, vote_file, faces, rule)
    elif folders:
        form = "generated image folders"
        _add_generated(samples, vote_file, folders, rule)
    else:
        raise UserError(
            f"{vote_file} has votes but no faces, and no fer2013.csv is in {top.parent.join('fer2013')}.\n"
            f"{original.LAYOUT.source}\nPut it there, or set dataset.fer2013 to where it is."
        )
    return samples.manifest(
        voted=_EMOTIONS,
        image_size=SIDE,
        channels=1,
        facts={"form": form, "rule": rule},
        official_counts=_OFFICIAL if rule == "majority" else {},
    )


def counted_votes(ballot: Sequence[float], rule: Rule) -> Sequence[float] | None:
    """The votes for the eight emotions, or None where the rule drops the image. The label is the first with most."""
    if rule != "plurality":
        agreed = [count if count > 1 else 0 for count in ballot]  # the paper takes a lone vote for an outlier
        if rule == "distribution":
            return _leading(agreed)
        if max(agreed) <= sum(agreed) / 2:
            return None
    return ballot[: len(_EMOTIONS)] if ballot.index(max(ballot)) < len(_EMOTIONS) else None


def _leading(agreed: Sequence[float]) -> Sequence[float] | None:
    """The paper's probability rule: the top counts, ties together, up to three quarters of the votes."""
    kept = [0.0] * len(_EMOTIONS)
    for level in sorted(set(agreed) - {0}, reverse=True):
        if sum(kept) >= 0.75 * sum(agreed) or sum(map(bool, kept)) >= 3:
            break
        kept = [count if count >= level else 0 for count in agreed[: len(_EMOTIONS)]]
        if level in agreed[len(_EMOTIONS) :]:
            break
    return kept if sum(kept) > sum(agreed) / 2 and sum(map(bool, kept)) <= 3 else None


def _add(samples: Samples, record: Record, id: str, split: str, rule: Rule, **image: Any) -> None:
    votes = counted_votes(checked_votes([number(record[choice]) for choice in _BALLOT]), rule)
    if votes is None:
        samples.excluded[f"no emotion under the {rule} rule"] += 1
    else:
        label = _EMOTIONS[votes.index(max(votes))]
        samples.add(id, label, split, votes=votes, alias=stem(record["image_name"]), **image)


def _add_joined(samples: Samples, vote_file: str, fer2013_root: Path, rule: Rule) -> None:
    """Rows match by position. The number in `Image name` looks like the row's, but drifts from row 60 on."""
    records = list(read_records(samples.source(vote_file), ("usage", "image_name", *_BALLOT)))
    faces = original.read(root=fer2013_root)
    if faces.pixels is None:
        raise UserError(f"FER+ needs FER2013's csv: the image folders in {fer2013_root} have lost the row order.")
    if len(records) != len(faces) + len(faces.problems):
        raise UserError(
            f"{vote_file} has {len(records):,} rows and FER2013 in {fer2013_root} has "
            f"{len(faces) + len(faces.problems):,}. They match by position, so both must be whole and in order."
        )
    samples.files += faces.sources
    samples.problems += faces.problems
    for id, split, pixels in zip(faces.ids, faces.splits, faces.pixels, strict=True):
        record = records[int(id)]
        with samples.at(record.origin):
            if split_in(record["usage"]) != split:
                raise UserError(f"{record.origin} is in another split than FER2013's row: the files are not in order.")
            _add(samples, record, id, split, rule, pixels=pixels)


def _add_generated(samples: Samples, vote_file: str, folders: dict[str, Folder], rule: Rule) -> None:
    last: dict[tuple[str, str], Record] = {}
    for own_split, record in _generated_records(samples, vote_file, folders):
        with samples.at(record.origin):
            split, name = key = own_split or split_in(record["usage"]), record["image_name"]
            if not name or split not in folders:
                samples.excluded["no image was generated"] += 1
                continue
            if key in last:
                samples.excluded["image overwritten by a later one of the same name"] += 1
            last[key] = record
    for (split, name), record in last.items():
        with samples.at(record.origin):
            _add(samples, record, f"{folders[split].name}/{stem(name)}", split, rule, path=folders[split].join(name))


def _generated_records(samples: Samples, vote_file: str, folders: dict[str, Folder]) -> list[tuple[str, Record]]:
    if vote_file:
        return [("", record) for record in read_records(samples.source(vote_file), ("usage", "image_name", *_BALLOT))]
    columns = ("image_name", "box", *_BALLOT)
    return [
        (split, replace(record, origin=f"{folder.name}/{record.origin}"))
        for split, folder in folders.items()
        for record in read_records(samples.source(folder.join("label.csv")), columns, implied=columns)
    ]


def _generated(top: Folder) -> dict[str, Folder]:
    # Microsoft's repository has these folders from the start, with labels but no images.
    return {split: folder for name, split in _GENERATED.items() if (folder := top.folder(name)) and folder.images}


def _fer2013_nearby(top: Folder, *, is_needed: bool) -> Path | None:
    if csv := top.file(*original.FULL_CSVS):
        return Path(csv)
    for above in (top.parent, top.parent.parent):  # an unpacked repository adds a level
        # Asking by name first keeps the data folder out of the sources, so adding a data set outdates nothing.
        beside = Folder(above.join("fer2013"), top.listed) if os.path.isdir(above.join("fer2013")) else None
        beside = beside or above.folder("fer2013")
        if beside and (is_needed or beside.file(*original.FULL_CSVS)):
            return Path(beside.path)
    return None

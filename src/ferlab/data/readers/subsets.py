"""Lists that pick samples out of a data set: the user's own, and those of real occlusion and pose by Wang et al.
(arXiv:1905.04075)."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ferlab.data.manifest import Manifest
from ferlab.data.readers.folders import IMAGE_SUFFIXES, Folder, absolute, folded, forward, stem
from ferlab.data.readers.text import filled_lines
from ferlab.errors import UserError, listing

REPOSITORY = "Challenge-condition-FER-dataset"
_LABEL_AND_NAME = r"(val/)?(?P<label>\d)/(?P<name>\w+)(\.\w+|/.*)?"


@dataclass(frozen=True, kw_only=True)
class _Published:
    folder: str  # in the authors' repository
    files: dict[str, str]  # the subset that each holds
    labels: tuple[str, ...]  # as the lists number them, which for RAF-DB is not the data set's way
    occlusion_line: str = _LABEL_AND_NAME
    kinds: Mapping[str, str] = field(default_factory=dict)


_PUBLISHED = {
    "ferplus": _Published(
        folder="FERplus_dir",
        files={
            "jianfei_occlusion_list.txt": "occlusion",
            "pose_30_ferplus_list.txt": "pose_30",
            "pose_45_ferplus_list.txt": "pose_45",
        },
        labels=("neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt"),
        occlusion_line=r"(?P<label>\d)_(?P<name>fer\d+)\.\w+\s+8\s+(?P<kind>\d)",
        kinds={"0": "upper_face", "1": "lower_face", "2": "side", "3": "glasses"},  # the names are model-labelled
    ),
    "rafdb": _Published(
        folder="RAF_DB_dir",
        files={
            "rafdb_occlusion_list.txt": "occlusion",
            "val_raf_db_list.txt": "pose_30",
            "val_raf_db_list_45.txt": "pose_45",
        },
        labels=("surprise", "fear", "disgust", "happiness", "sadness", "anger", "neutral"),
        occlusion_line=r"(?P<name>test_\w+)\s+(?P<label>\d)\s+(?P<kind>\d)",
    ),
    "affectnet": _Published(
        folder="AffectNet_dir",
        files={
            "occlusion_affectnet_list.txt": "occlusion",
            "pose_30_affectnet_list.txt": "pose_30",
            "pose_45_affectnet_list.txt": "pose_45",
        },
        labels=("neutral", "happiness", "sadness", "surprise", "fear", "disgust", "anger", "contempt"),
    ),
}


@dataclass(frozen=True, kw_only=True)
class Subset:
    """Every line of the list is in just one of `ids`, `duplicates` and `unmatched`."""

    name: str
    path: str
    ids: list[str]
    kinds: dict[str, list[str]]  # the ids again, where the list sorts them
    duplicates: list[str]
    unmatched: list[str]  # lines that name no row, or several
    other_label: list[str]  # lines in `ids` whose label is not the data set's. Scores use the data set's


class _Entry(NamedTuple):
    line: str
    name: str
    label: str | None = None
    kind: str | None = None


def published_lists(manifest: Manifest, root: str | Path) -> list[str]:
    """The paths of those that lie beside the data: around the root, or around the first label file."""
    top, above_labels = Path(absolute(root)), [up for file in manifest.sources[:1] for up in Path(file).parents[:3]]
    return _lists_in([top, *above_labels, top.parent], _published(manifest))


def named_lists(manifest: Manifest, named: Path) -> list[str]:
    """One file, or of a folder the published lists, or else all its text files."""
    if named.is_file():
        return [absolute(named)]
    if not named.is_dir():
        raise UserError(f"subsets={named} does not exist. Name a list of samples, or a folder of such lists.")
    folder = Folder(named)
    own = [folder.join(name) for name in folder.files if name.lower().endswith(".txt")]
    if not (paths := _lists_in([Path(folder.path)], _published(manifest)) or own):
        raise UserError(f"subsets={named} holds no .txt list, and no published one for {manifest.name}.")
    return paths


def read_subset(path: str, manifest: Manifest) -> Subset:
    file, published = os.path.basename(path), _published(manifest)
    if published and (name := published.files.get(file.lower(), "")):
        entries = _published_entries(path, published, is_occlusion=name == "occlusion")
    else:
        name = stem(file)
        entries = [_Entry(f"{origin}: {line}", line.strip('"')) for origin, line in filled_lines(path)]
    if not entries:
        raise UserError(f"{path} is empty. List a sample on each line, or remove the file.")
    subset = Subset(name=name, path=path, ids=[], kinds={}, duplicates=[], unmatched=[], other_label=[])
    rows_by_name, row_by_id = _rows_by_name(manifest), {id: row for row, id in enumerate(manifest.ids)}
    met: set[str] = set()
    for entry in entries:
        plain = _plain(entry.name)
        rows = [row_by_id[entry.name]] if entry.name in row_by_id else list(rows_by_name.get(plain, ()))
        key = manifest.ids[rows[0]] if len(rows) == 1 else plain
        if key in met:
            subset.duplicates.append(entry.line)
        elif len(rows) != 1:
            subset.unmatched.append(entry.line + f" (the name of {len(rows)} rows)" * bool(rows))
        else:
            subset.ids.append(key)
            if entry.kind:
                subset.kinds.setdefault(entry.kind, []).append(key)
            if entry.label not in (None, manifest.classes[manifest.labels[rows[0]]]):
                subset.other_label.append(entry.line)
        met.add(key)
    return subset


def _published(manifest: Manifest) -> _Published | None:
    # RAF-DB's compound set gives the basic set's file names to other photos.
    return None if manifest.facts.get("subset") == "compound" else _PUBLISHED.get(manifest.name)


def _lists_in(places: list[Path], published: _Published | None) -> list[str]:
    if published is None:
        return []
    holders = [place / inner for place in places for inner in ("subsets", "", REPOSITORY, f"{REPOSITORY}-master")]
    folders = [holder / inner for holder in holders for inner in ("", published.folder)]
    found = (next(filter(os.path.isfile, (folder / file for folder in folders)), None) for file in published.files)
    return [str(path) for path in found if path]


def _published_entries(path: str, published: _Published, *, is_occlusion: bool) -> list[_Entry]:
    entries, problems = [], []
    for origin, line in filled_lines(path):
        match = re.fullmatch(published.occlusion_line if is_occlusion else _LABEL_AND_NAME, line.replace("\\", "/"))
        if match and int(match["label"]) < len(published.labels):
            number = match.groupdict().get("kind")
            kind = number and published.kinds.get(number, f"type_{number}")
            entries.append(_Entry(f"{origin}: {line}", match["name"], published.labels[int(match["label"])], kind))
        else:
            problems.append(f"{origin}: {line[:80]}")
    if problems:
        raise UserError(
            f"{path} is not as published. These lines cannot be read:\n{listing(problems)}\n"
            f"Get it again from https://github.com/kaiwang960112/{REPOSITORY}. A list of your own needs another name."
        )
    return entries


def _rows_by_name(manifest: Manifest) -> dict[str, set[int]]:
    rows = defaultdict(set)
    for row in range(len(manifest)):
        for name in _names(manifest, row):
            rows[_plain(name)].add(row)
    return rows


def _names(manifest: Manifest, row: int) -> Iterator[str]:
    yield manifest.ids[row]
    yield manifest.ids[row].rpartition("/")[2]
    yield from (column[row] for column in (manifest.aliases, manifest.paths) if column is not None)


def _plain(name: str) -> str:
    """What a photo is called whatever its format and case, and whether or not it is RAF-DB's aligned copy."""
    name = folded(name)
    return forward(stem(name) if name.endswith(IMAGE_SUFFIXES) else name).removesuffix("_aligned")

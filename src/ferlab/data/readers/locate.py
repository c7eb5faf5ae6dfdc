"""Finding a data set when the root is a little too high or too low, and saying what to do when it is not there."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from textwrap import dedent, indent

from ferlab.data.readers.folders import Folder, absolute
from ferlab.errors import UserError, listing

# The search is bounded by counts rather than by a clock, so that a slow disk gives the same answer as a fast one.
SEARCHED_LEVELS = 4
SEARCHED_FOLDERS = 2_000
SEARCHED_ENTRIES = 500_000
SHOWN_ENTRIES = 8


@dataclass(frozen=True, kw_only=True)
class Layout:
    title: str
    source: str  # where to get it
    tree: str  # the accepted forms, as the user is shown them
    is_top: Callable[[Folder], object]  # whether a folder is the data set's top one
    is_part: Callable[[str], object] = lambda name: False  # whether a lower-case folder name occurs inside the set
    are_copies: Callable[[list[Folder]], bool] = lambda tops: False  # whether any one of several finds will do


def locate(root: Path, layout: Layout) -> Folder:
    """The data set's top folder: the root, the folder that the root is a part of, or the only one below the root."""
    path = absolute(root)
    if not os.path.exists(path):
        raise missing(root, layout)
    start = Folder(path if os.path.isdir(path) else os.path.dirname(path))
    # Climbing only out of folders with the data set's own names keeps an unrelated neighbour from being read.
    folder = start
    while not layout.is_top(folder):
        if not layout.is_part(folder.name.lower()):
            return _only_one_below(start, layout)
        folder = folder.parent
    return folder


def named_file(root: Path, *suffixes: str) -> str | None:
    """The root, if it is itself the file to read. Its name is then the user's business."""
    path = absolute(root)
    return path if os.path.isfile(path) and path.lower().endswith(suffixes or "") else None


def missing(root: str | Path, layout: Layout) -> UserError:
    return UserError(
        f"{layout.title} was not found at {absolute(root)}.\n{layout.source}\n"
        f"Expected:\n{indent(dedent(layout.tree).strip(), '  ')}\n"
        f"Found:\n{listing(_describe(absolute(root)))}\n"
        "Set dataset.root to where it is, or FERLAB_DATA to the folder that holds your data sets."
    )


def only(candidates: list[str], title: str) -> str:
    if len(candidates) > 1:
        raise UserError(f"{title} could be any of these. Set dataset.root to the one you mean:\n{listing(candidates)}")
    return candidates[0]


def _only_one_below(start: Folder, layout: Layout) -> Folder:
    tops: list[Folder] = []
    queue = [(child, 1) for child in start.folders]
    entries = 0
    for folder, level in islice(queue, SEARCHED_FOLDERS):  # breadth first: the queue grows as it is read
        with suppress(UserError):  # someone else's unreadable folder is not the data set
            if layout.is_top(folder):
                tops.append(folder)
            elif level < SEARCHED_LEVELS:
                queue.extend((child, level + 1) for child in folder.folders)
            entries += len(folder)
        if entries > SEARCHED_ENTRIES:
            break
    if not tops:
        raise missing(start.path, layout)
    if len(tops) > 1 and not layout.are_copies(tops):
        only([top.path for top in tops], layout.title)
    return tops[0]


def _describe(path: str) -> list[str]:
    if not os.path.isdir(path):
        return ["a file of another kind" if os.path.exists(path) else "no such file or folder"]
    folder = Folder(path)
    lines = [f"{child.name}/  {_summary(child)}" for child in folder.folders[:SHOWN_ENTRIES]]
    lines += folder.files[:SHOWN_ENTRIES]
    if len(folder) > len(lines):
        lines.append(f"... and {len(folder) - len(lines):,} more")
    if any(name.lower().endswith((".zip", ".tar", ".gz", ".tgz", ".rar", ".7z")) for name in folder.files):
        lines.append("(unpack the archives first)")
    return lines or ["an empty folder"]


def _summary(folder: Folder) -> str:
    try:
        names = [f"{child.name}/" for child in folder.folders[:3]] + folder.files[:3]
    except UserError:
        return "(cannot be listed)"
    return " ".join(names) + (" ..." if len(folder) > len(names) else "") or "(empty)"

"""JAFFE (Lyons, Kamachi and Gyoba, 1998): 213 posed photos of ten women, each rated for six emotions."""

import re
from pathlib import Path
from typing import Literal

from ferlab.data.manifest import Manifest
from ferlab.data.readers.folders import Folder, stem
from ferlab.data.readers.locate import Layout, locate
from ferlab.data.readers.samples import Samples, checked_votes, most_voted
from ferlab.data.readers.text import RowFault, filled_lines, number
from ferlab.errors import UserError

# The first two letters of a rating's heading are also the pose's code in a file name.
_RATED = {"HAP": "happiness", "SAD": "sadness", "SUR": "surprise", "ANG": "anger", "DIS": "disgust", "FEA": "fear"}
_POSES = {code[:2]: emotion for code, emotion in _RATED.items()} | {"NE": "neutral"}
_NAME = re.compile(rf"(?P<subject>[A-Z]{{2}})\.(?P<pose>{'|'.join(_POSES)})\d\.(?P<serial>\d+)\.", re.IGNORECASE)
_READMES = ("README_FIRST.txt", "A_README_FIRST.txt", "README", "README.txt")

LAYOUT = Layout(
    title="JAFFE",
    source="Ask its authors for it at https://zenodo.org/records/3451524.",
    tree="KA.AN1.39.tiff ..., with README_FIRST.txt for dataset.labels=rated",
    is_top=lambda folder: any(map(_NAME.match, folder.images)),
)


def read(*, root: Path, labels: Literal["posed", "rated"]) -> Manifest:
    top = locate(root, LAYOUT)
    samples = Samples("jaffe", top)
    ratings = _ratings(samples, _readme(top)) if labels == "rated" else None
    named = sorted((int(match["serial"]), name, match) for name in top.images if (match := _NAME.match(name)))
    samples.problems += [f"{name}: not named like KA.AN1.39.tiff" for name in top.images if not _NAME.match(name)]
    for serial, name, match in named:
        with samples.at(name):
            # Some of the README's picture names are mistyped, so the serial is the key.
            if ratings is not None and serial not in ratings:
                raise RowFault(f"the README has no rating for number {serial}")
            votes = ratings[serial] if ratings else None
            label = most_voted(votes, _RATED.values()) if votes else _POSES[match["pose"].upper()]
            samples.add(stem(name), label, subject=match["subject"].upper(), path=top.join(name), votes=votes)
    return samples.manifest(
        voted=tuple(_RATED.values()) if ratings else (),
        cropped=False,
        channels=1,
        facts={"form": "official", "labels": labels},
    )


def _readme(top: Folder) -> str:
    if path := top.file(*_READMES) or top.parent.file(*_READMES):
        return path
    raise UserError(f"dataset.labels=rated needs JAFFE's README_FIRST.txt in {top.path} or the folder above it.")


def _ratings(samples: Samples, path: str) -> dict[int, list[float]]:
    """Ratings by serial, in the order of `_RATED`. Prose surrounds their table, and one without fear follows."""
    ratings: dict[int, list[float]] = {}
    headings: list[str] = []
    for origin, line in filled_lines(samples.source(path)):
        words = line.upper().split()
        if "PIC" in words and (named := [word for word in words if word in _RATED]):
            if headings:
                break
            headings = named if sorted(named) == sorted(_RATED) else []
        elif headings and re.match(r"\d+\s+\d", line):
            with samples.at(origin):
                if len(words) != len(headings) + 2:
                    raise RowFault("expected a number, six ratings and a picture's name")
                if int(words[0]) in ratings:
                    raise RowFault(f"number {words[0]} is rated twice")
                ratings[int(words[0])] = checked_votes([number(words[1 + headings.index(code)]) for code in _RATED])
    if not headings:
        raise UserError(f"{path} has no table under the heading '# {' '.join(_RATED)} PIC'.")
    return ratings

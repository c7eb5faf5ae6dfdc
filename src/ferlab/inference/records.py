"""Faces as JSON or CSV, written as they come."""

import csv
import io
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ferlab.files import replacing
from ferlab.formulas import as_text
from ferlab.inference.readings import Face

Writer = Callable[[Face], None]
_DECIMALS = 6
_COLUMNS = "source", "frame", "time", "track", "left", "top", "right", "bottom", "tilt", "emotion"


@contextmanager
def json_records(path: Path, classes: Sequence[str]) -> Iterator[Writer]:
    """A list, with a face to a line."""
    with replacing(path) as file:
        file.write(b"[")

        def write(face: Face) -> None:
            record = {
                "source": face.source,
                "frame": face.frame,
                "time": _time(face),
                "track": face.track,
                "box": face.box,
                "tilt": face.tilt,
                "emotion": face.emotion,
                "probabilities": {name: round(face.probabilities[name], _DECIMALS) for name in classes},
            }
            file.write(f"{',' * (file.tell() > 1)}\n  {json.dumps(record)}".encode())

        yield write
        file.write(b"\n]\n")


@contextmanager
def csv_records(path: Path, classes: Sequence[str]) -> Iterator[Writer]:
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", errors="backslashreplace", newline="", write_through=True)
        rows = csv.writer(text)
        headings = (f"{name} (probability)" if name in _COLUMNS else as_text(name) for name in classes)
        rows.writerow([*_COLUMNS, *headings])

        def write(face: Face) -> None:
            place = as_text(face.source), face.frame, _time(face), face.track, *face.box, face.tilt
            shares = (f"{face.probabilities[name]:.{_DECIMALS}f}" for name in classes)
            rows.writerow([*place, as_text(face.emotion), *shares])

        try:
            yield write
        finally:
            text.detach()


def _time(face: Face) -> float | None:
    return None if face.time is None else round(face.time, 3)

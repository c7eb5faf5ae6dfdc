"""Writing that a kill or a full disk cannot leave half done, and reading it back."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from ferlab.errors import UserError


class Unreadable(UserError, ValueError):
    """A file that is not JSON. A caller that can do without it catches ValueError."""


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` once it is whole. One writer at a time: callers hold a lock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Beside the target, as a rename is atomic only within a file system. The name is fixed, so that the next
    # write sweeps up what a killed process left.
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))  # a file's name need not be text; JSON reads this back


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        raise Unreadable(f"{path} is damaged, or not ferlab's. Restore or delete it, and repeat the command.") from None

"""No output may take the place of an input, or of a file that the user did not name."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from ferlab.errors import UserError


def refuse_to_overwrite(outputs: Sequence[Path], inputs: Iterable[str | Path]) -> None:
    """Files are compared as the disk knows them, so a link or another spelling makes no difference."""
    existing = {_identity(path): path for path in outputs if os.path.exists(path)}
    for path in inputs if existing else ():
        if os.path.exists(path) and (output := existing.get(_identity(path))):
            raise UserError(f"Writing {output} would overwrite an input. Name an output outside the inputs.")


class CopiesFolder:
    """Annotated copies take their inputs' names, which other photos may have too. A hidden list tells them apart."""

    def __init__(self, path: Path) -> None:
        self._path, self._list = path, path / ".ferlab-copies"
        self._listed = set(self._list.read_bytes().splitlines()) if self._list.is_file() else set()

    def refuse_to_replace(self, copy: Path) -> None:
        if copy.exists() and self._line(copy) not in self._listed:
            raise UserError(f"{copy} exists, and is not an earlier annotated copy. Move it, or name another folder.")

    def note(self, copy: Path) -> None:
        if (line := self._line(copy)) not in self._listed:
            with self._list.open("ab") as file:
                file.write(line + b"\n")

    def _line(self, copy: Path) -> bytes:
        return json.dumps([copy.relative_to(self._path).as_posix(), copy.stat().st_size]).encode()


def _identity(path: str | Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino

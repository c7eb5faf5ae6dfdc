"""No output may take the place of an input."""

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


def _identity(path: str | Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino

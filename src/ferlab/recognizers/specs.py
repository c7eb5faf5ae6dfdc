"""Which specs may be built from a stranger's file: plain values that name only model parts, already imported."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ferlab.backbones import Backbone
from ferlab.errors import UserError
from ferlab.losses import Head
from ferlab.recognizers.base import Recognizer


def require_storable(recognizer: Recognizer) -> None:
    """Before training, refuse a model whose checkpoint would not open again."""
    try:
        targets = list(_targets(recognizer.spec))
    except TypeError as error:
        raise UserError(f"This model cannot go into a checkpoint: {error}. Use numbers, text and lists.") from None
    for target in targets:
        if not _is_model_part(target):
            raise UserError(
                f"{target} cannot go into a checkpoint. Name, as module.Class, a subclass of "
                "ferlab.backbones.Backbone for a backbone, or of ferlab.losses.Head for a head."
            )


def refuse_code(path: Path, spec: Any) -> None:
    for target in _targets(spec):
        module = target.rpartition(".")[0]
        if module not in sys.modules:
            raise UserError(
                f"{path} needs {target}, and opening a checkpoint never imports code. "
                f"If you trust it, add --import {module}, or in Python `import {module}` first."
            )
        if not _is_model_part(target):
            raise UserError(f"{path} names {target}, which is not part of a model. Do not use this file.")


def _targets(value: Any) -> Iterator[str]:
    """By exact types, as anything else could hide a target: pydantic, for one, reads the key b"_target_" as text."""
    if type(value) is dict:
        if "_target_" in value:
            yield str(value["_target_"])
        value = list(value.items())
    if type(value) in (list, tuple):
        for item in value:
            yield from _targets(item)
    elif value is not None and type(value) not in (str, int, float, bool):
        raise TypeError(f"its description holds a value of type {type(value).__name__}")


def _is_model_part(target: str) -> bool:
    module, _, name = target.rpartition(".")
    part = vars(sys.modules[module]).get(name) if module in sys.modules else None
    return isinstance(part, type) and issubclass(part, Recognizer | Backbone | Head)

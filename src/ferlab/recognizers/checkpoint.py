"""The checkpoint format: tensors and plain values only, and enough of them to rebuild the recognizer.

    {"ferlab": {"format": 1, "recognizer": spec, "provenance": {...}}, "state_dict": {"recognizer.*": ..., ...}}

last.ckpt has Lightning's training state beside these two keys.
"""

import io
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ferlab.backbones import Backbone
from ferlab.errors import UserError, first_line
from ferlab.files import replacing
from ferlab.losses import Head
from ferlab.parts import build
from ferlab.recognizers.base import Recognizer

FORMAT = 1
PREFIX = "recognizer."


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """The data that shaped a recognizer, so that a later score can tell whether its rows are new to it."""

    dataset: str
    synthetic: bool
    on_distributions: bool = False  # rather than on labels
    trained_rows: NDArray[np.int64]  # row keys
    trained_images: NDArray[np.int64]  # image hashes
    validated_rows: NDArray[np.int64]  # keys of the rows that chose the checkpoint and its temperature


@dataclass(frozen=True)
class Checkpoint:
    recognizer: Recognizer
    provenance: Provenance

    def header(self) -> dict[str, Any]:
        provenance = {
            name: torch.tensor(value) if isinstance(value, np.ndarray) else value
            for name, value in vars(self.provenance).items()
        }
        return {"ferlab": {"format": FORMAT, "recognizer": self.recognizer.spec, "provenance": provenance}}

    def save(self, path: Path) -> None:
        weights = {key: tensor.cpu() for key, tensor in self.recognizer.state_dict(prefix=PREFIX).items()}
        write_tensors(path, self.header() | {"state_dict": weights})


def write_tensors(path: Path, content: Mapping[str, Any]) -> None:
    buffer = io.BytesIO()  # writing to a file itself, torch reports a full disk as an obscure RuntimeError
    torch.save(content, buffer)
    with replacing(path) as file:
        file.write(buffer.getbuffer())


def read_checkpoint(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UserError(f"{path} is not a file. A run's checkpoint is best.ckpt in its folder.")
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
        version = content["ferlab"]["format"]
    except Exception:  # what pickle and zip raise on foreign bytes has no common base
        raise UserError(f"{path} is not a ferlab checkpoint, or is cut short. Copy or train it again.") from None
    if version != FORMAT:
        raise UserError(f"{path} has checkpoint format {version}, and this ferlab reads {FORMAT}. Upgrade ferlab.")
    return content


def load_checkpoint(path: Path) -> Checkpoint:
    content = read_checkpoint(path)
    spec = content["ferlab"]["recognizer"]
    for target in _targets(spec):
        _refuse_code(path, target)
    with torch.random.fork_rng(devices=[]):  # building draws start weights, which must not move the caller's seed
        recognizer = build("recognizer", spec)
    weights = {
        key.removeprefix(PREFIX): value for key, value in content["state_dict"].items() if key.startswith(PREFIX)
    }
    try:
        recognizer.load_state_dict(weights)
    except RuntimeError as error:
        raise UserError(f"{path} does not fit today's code of its network: {first_line(error)}") from None
    provenance: dict[str, Any] = {
        name: value.numpy() if isinstance(value, torch.Tensor) else value
        for name, value in content["ferlab"]["provenance"].items()
    }
    return Checkpoint(recognizer.eval(), Provenance(**provenance))


def _targets(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        if "_target_" in value:
            yield str(value["_target_"])
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _targets(item)


def require_storable(recognizer: Recognizer) -> None:
    """Before training, refuse a model whose checkpoint would not open again."""
    for target in _targets(recognizer.spec):
        if not _is_model_part(target):
            raise UserError(
                f"{target} cannot go into a checkpoint. Name, as module.Class, a subclass of "
                "ferlab.backbones.Backbone for a backbone, or of ferlab.losses.Head for a head."
            )


def _is_model_part(target: str) -> bool:
    module, _, name = target.rpartition(".")
    part = vars(sys.modules[module]).get(name) if module in sys.modules else None
    return isinstance(part, type) and issubclass(part, Recognizer | Backbone | Head)


def _refuse_code(path: Path, target: str) -> None:
    """A checkpoint may name the parts of a model that are already imported, and nothing else."""
    module = target.rpartition(".")[0]
    if module not in sys.modules:
        raise UserError(
            f"{path} needs {target}, and opening a checkpoint never imports code. "
            f"If you trust it, `import {module}` first."
        )
    if not _is_model_part(target):
        raise UserError(f"{path} names {target}, which is not part of a model. Do not use this file.")

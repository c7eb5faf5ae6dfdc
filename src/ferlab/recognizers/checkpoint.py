"""The checkpoint format: tensors and plain values only, and enough of them to rebuild the recognizer.

    {"ferlab": {"format": 1, "recognizer": spec, "provenance": {...}}, "state_dict": {"recognizer.*": ..., ...}}

last.ckpt has Lightning's training state beside these two keys, and the name of the stage that wrote it.
"""

import io
import warnings
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ferlab.errors import UserError, first_line
from ferlab.files import replacing
from ferlab.parts import build
from ferlab.recognizers.base import Recognizer
from ferlab.recognizers.specs import refuse_code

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
    validated_images: NDArray[np.int64]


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
    with path.open("rb") as file:
        try:
            if zipfile.ZipFile(file).testzip():  # torch writes these checksums, and never reads them
                raise zipfile.BadZipFile
            file.seek(0)
            with warnings.catch_warnings(action="ignore"):  # advice on loading foreign files in unsafe ways
                content = torch.load(file, map_location="cpu", weights_only=True)
                version = int(content["ferlab"]["format"])
        except Exception:  # what pickle and zip raise on foreign bytes has no common base
            raise UserError(
                f"{path} is not a ferlab checkpoint, or is damaged or cut short. Copy or train it again."
            ) from None
    if version != FORMAT:
        raise UserError(f"{path} has checkpoint format {version}, and this ferlab reads {FORMAT}. Upgrade ferlab.")
    return content


def load_checkpoint(path: Path) -> Checkpoint:
    content = read_checkpoint(path)
    try:
        refuse_code(path, content["ferlab"]["recognizer"])
    except (KeyError, TypeError, RecursionError):
        raise UserError(f"{path} does not describe its model in plain values. Do not use this file.") from None
    try:
        return Checkpoint(_recognizer(content), _provenance(content["ferlab"]["provenance"]))
    except Exception as error:  # a part's constructor may raise anything on settings that it never wrote
        raise UserError(f"{path} does not fit today's code of its network: {first_line(error)}") from None


def _recognizer(content: dict[str, Any]) -> Recognizer:
    with torch.random.fork_rng(devices=[]):  # building draws start weights, which must not move the caller's seed
        recognizer = build("recognizer", content["ferlab"]["recognizer"])
    if not isinstance(recognizer, Recognizer):
        raise TypeError(f"{type(recognizer).__name__} is only a part of a model.")
    weights = content["state_dict"].items()
    recognizer.load_state_dict({key.removeprefix(PREFIX): value for key, value in weights if key.startswith(PREFIX)})
    return recognizer.eval()


def _provenance(stored: dict[str, Any]) -> Provenance:
    stored = {"validated_images": torch.empty(0, dtype=torch.int64)} | stored  # format 1 may lack it
    names = "trained_rows", "trained_images", "validated_rows", "validated_images"
    return Provenance(**stored | {name: stored[name].numpy() for name in names})

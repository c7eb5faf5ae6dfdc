"""Facial expression recognition experiments. Importing this is instant: torch loads when a function needs it."""

from pathlib import Path
from typing import TYPE_CHECKING

from ferlab.errors import UserError

if TYPE_CHECKING:
    from ferlab.recognizers import Recognizer
    from ferlab.runs.run import Result

__all__ = ["UserError", "load", "train"]


def train(*overrides: str) -> "Result":
    """Do what `ferlab train` does with these arguments: `train("loss=island", "dataset=fer2013")`."""
    from ferlab.cli.compose import compose_config
    from ferlab.runs.run import run

    return run(compose_config(overrides), command=("ferlab", "train", *overrides))


def load(checkpoint: str | Path) -> "Recognizer":
    """Open a checkpoint of any method: `load("RUN/best.ckpt").predict([face])`."""
    from ferlab.recognizers.checkpoint import load_checkpoint

    return load_checkpoint(Path(checkpoint)).recognizer

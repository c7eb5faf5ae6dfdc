"""Facial expression recognition experiments. Importing this is instant: torch loads when a function needs it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ferlab.errors import UserError

if TYPE_CHECKING:
    from ferlab.inference.predictor import Face
    from ferlab.inference.sources import Input
    from ferlab.recognizers import Recognizer
    from ferlab.runs.run import Result

__all__ = ["UserError", "load", "predict", "train"]


def train(*overrides: str) -> "Result":
    """Do what `ferlab train` does with these arguments: `train("loss=island", "dataset=fer2013")`."""
    from ferlab.cli.compose import compose_config
    from ferlab.runs.run import run

    return run(compose_config(overrides), command=("ferlab", "train", *overrides))


def load(checkpoint: str | Path) -> "Recognizer":
    """Open a checkpoint of any method: `load("RUN/best.ckpt").predict([face])`."""
    from ferlab.recognizers.checkpoint import load_checkpoint

    return load_checkpoint(Path(checkpoint)).recognizer


def predict(input: "Input", checkpoint: str | Path | None = None, **settings: Any) -> "list[Face]":
    """Do what `ferlab predict` does with a path, an array, a PIL image or a list: `predict("photo.jpg")[0].emotion`.

    The settings are those of `ferlab.inference.predictor.Predictor`, which keeps a model open between calls.
    """
    from ferlab.inference.predictor import Predictor

    return Predictor(checkpoint, **settings).predict(input)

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


def train(*overrides: str, config_dir: str | Path | None = None) -> "Result":
    """Do what `ferlab train` does with these settings: `train("loss=island", "dataset=fer2013")`."""
    from ferlab.cli.compose import compose_config
    from ferlab.runs.run import run

    if not all(isinstance(each, str) for each in overrides):
        raise UserError('ferlab.train takes each setting as a string of its own: train("seed=1", "loss=island").')
    if flag := next((each for each in overrides if each.startswith(("-", "@"))), None):
        raise UserError(f"ferlab.train takes key=value settings and config_dir=. {flag} needs the ferlab command.")
    folder = None if config_dir is None else Path(config_dir).expanduser()
    flags = ("--config-dir", str(folder)) if folder else ()
    return run(compose_config(overrides, folder), command=("ferlab", "train", *flags, *overrides))


def load(checkpoint: str | Path) -> "Recognizer":
    """Open a checkpoint or a run's folder, of any method: `load("RUN/best.ckpt").predict([face])`."""
    from ferlab.recognizers.checkpoint import load_checkpoint
    from ferlab.runs.checkpoints import one_checkpoint

    if str(checkpoint).lower().endswith(".onnx"):
        raise UserError(f"{checkpoint} is an export. Use it with ferlab.predict(input, checkpoint=...).")
    return load_checkpoint(one_checkpoint(Path(checkpoint).expanduser())).recognizer


def predict(input: "Input", checkpoint: str | Path | None = None, **settings: Any) -> "list[Face]":
    """Do what `ferlab predict` does with a path, an array, a PIL image or a list: `predict("photo.jpg")[0].emotion`.

    The settings are those of `ferlab.inference.predictor.Predictor`, which keeps a model open between calls.
    """
    from ferlab.inference.predictor import Predictor

    return Predictor(checkpoint, **settings).predict(input)

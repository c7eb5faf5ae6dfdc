"""The exported file's format, and running it with onnxruntime.

The inputs are uint8 face crops (batch, height, width, 1 or 3) of any size, and landmarks if the model uses them.
The output is calibrated probabilities (batch, emotions). The metadata names both.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from ferlab.errors import UserError, first_line
from ferlab.faces.preprocessing import Preprocessing

FORMAT = 1
LANDMARKS, OUTPUT = "landmarks", "probabilities"
_BATCH_PIXELS = 32 * 48 * 48  # larger batches are no faster, as their maps leave the cache
_FRAMING = (
    "Square crops, grey or RGB, with the eyes near (0.32, 0.40) and (0.68, 0.40) of the side and the mouth centre near "
    "(0.50, 0.78). Where an input has align=true, turn, scale and shift the face to put them there, by least squares. "
    "Landmarks are the 68 iBUG points as shares of the crop's side."
)


def unfiltered(preprocessing: Preprocessing) -> Preprocessing:
    return replace(preprocessing, equalize=False, median=0)


def face_inputs(preprocessings: Sequence[Preprocessing]) -> dict[str, Preprocessing]:
    """Members that differ only in their filters share an input. Others have their own, so that each is resized once."""
    cuts = list(dict.fromkeys(map(unfiltered, preprocessings)))
    if len(cuts) == 1:
        return {"faces": cuts[0]}
    return {f"faces_{cut.size}_{'grey' if cut.channels == 1 else 'rgb'}{'_aligned' * cut.align}": cut for cut in cuts}


def metadata(classes: Sequence[str], inputs: dict[str, Preprocessing], *, synthetic: bool) -> dict[str, str]:
    cuts = {name: {"size": cut.size, "channels": cut.channels, "align": cut.align} for name, cut in inputs.items()}
    values = {"ferlab_format": FORMAT, "emotions": list(classes), "inputs": cuts, "synthetic": synthetic}
    return {key: json.dumps(value) for key, value in values.items()} | {"framing": _FRAMING}


def feeds(names: Sequence[str], inputs: Sequence[NDArray[Any]], size: int) -> Iterator[dict[str, NDArray[Any]]]:
    """The inputs by name, as onnxruntime takes them, in batches of `size`."""
    for start in range(0, len(inputs[0]), size):
        yield {name: rows[start : start + size] for name, rows in zip(names, inputs, strict=True)}


class Exported:
    def __init__(self, content: bytes, name: str | Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the caller's threads each run their own batches, which scales better
        options.log_severity_level = 4  # its errors are raised as well
        try:
            self._session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors have no common base
            raise UserError(
                f"{name} is not an ONNX model, or is cut short. Copy or export it again. ({first_line(error)})"
            ) from None
        facts = self._session.get_modelmeta().custom_metadata_map
        if (version := facts.get("ferlab_format")) is None:
            raise UserError(f"{name} was not written by ferlab export, so its inputs and emotions are unknown.")
        if version != str(FORMAT):
            raise UserError(f"{name} has export format {version}, and this ferlab reads {FORMAT}. Upgrade ferlab.")
        self._inputs = [argument.name for argument in self._session.get_inputs()]
        self.classes = tuple(json.loads(facts["emotions"]))
        self.preprocessings = tuple(Preprocessing(**cut) for cut in json.loads(facts["inputs"]).values())
        self.uses_landmarks = LANDMARKS in self._inputs
        self.synthetic: bool = json.loads(facts["synthetic"])
        self._batch = max(1, _BATCH_PIXELS // max(cut.size for cut in self.preprocessings) ** 2)

    def probabilities(self, *inputs: NDArray[Any]) -> NDArray[np.float32]:
        return np.concatenate([self._session.run(None, feed)[0] for feed in feeds(self._inputs, inputs, self._batch)])

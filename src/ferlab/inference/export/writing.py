"""The export from end to end. The bytes that are checked are the bytes that are written."""

from dataclasses import dataclass
from pathlib import Path

import onnx

from ferlab.files import replacing
from ferlab.inference.export.checks import Cost, cost_of, largest_difference
from ferlab.inference.export.graph import trace, with_preprocessing
from ferlab.inference.export.samples import Sample, prepared
from ferlab.inference.exported import Exported, face_inputs, metadata
from ferlab.inference.models import Trained


@dataclass(frozen=True)
class Verification:
    difference: float  # the largest in probability, in float32
    cost: Cost | None


def export(model: Trained, path: Path, checked: Sample, int8: tuple[Sample, Sample] | None = None) -> Verification:
    """`int8` holds the faces to calibrate on and those to measure its cost on."""
    traced = trace(model.recognizer, prepared(model, checked.inputs))
    content = _serialized(model, traced)
    difference, cost = largest_difference(model, Exported(content, "The export"), checked), None
    if int8:
        from ferlab.inference.export.int8 import quantize

        calibrating, measured = int8
        content = _serialized(model, quantize(traced, prepared(model, calibrating.inputs)))
        cost = cost_of(model, Exported(content, "The export"), measured)
    with replacing(path) as file:
        file.write(content)
    return Verification(difference, cost)


def _serialized(model: Trained, traced: onnx.ModelProto) -> bytes:
    whole = with_preprocessing(traced, model.preprocessings)
    whole.producer_name, whole.producer_version = "ferlab", ""
    facts = metadata(model.classes, face_inputs(model.preprocessings), synthetic=model.synthetic)
    onnx.helper.set_model_props(whole, facts)
    onnx.checker.check_model(whole)
    return whole.SerializeToString()

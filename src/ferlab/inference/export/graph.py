"""Building the ONNX graph: the recognizer as torch traces it, and in front of it the steps that prepare a crop."""

import logging
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxscript import optimizer
from torch import Tensor, nn

from ferlab.errors import UserError, first_line
from ferlab.faces.preprocessing import Preprocessing
from ferlab.inference.export.preprocessing import DOMAIN, FUNCTIONS, OPSET
from ferlab.inference.exported import LANDMARKS, OUTPUT, face_inputs, unfiltered
from ferlab.recognizers import Recognizer

BATCH = "batch"


class _Calibrated(nn.Module):
    def __init__(self, recognizer: Recognizer) -> None:
        super().__init__()
        self.recognizer = recognizer

    def forward(self, inputs: list[Tensor]) -> Tensor:
        return self.recognizer.probabilities(*inputs)


def trace(recognizer: Recognizer, prepared: Sequence[NDArray[Any]]) -> onnx.ModelProto:
    """A graph that takes what the recognizer takes. `prepared` is an example of that."""
    names = [f"prepared_{place}" for place in range(len(recognizer.preprocessings))]
    example = [torch.from_numpy(np.resize(rows, (3, *rows.shape[1:]))) for rows in prepared]  # 1 would be made fixed
    batch = torch.export.Dim(BATCH)
    try:
        with quiet(), _symbolic_lengths(recognizer):
            program = torch.onnx.export(
                _Calibrated(recognizer).eval(),
                (example,),
                input_names=names + [LANDMARKS] * recognizer.uses_landmarks,
                output_names=[OUTPUT],
                dynamic_shapes=([{0: batch}] * len(example),),
                opset_version=OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise UserError(f"This model cannot be written as ONNX: {first_line(error.__cause__ or error)}") from error
    assert program is not None
    model = program.model_proto
    if model.graph.input[0].type.tensor_type.shape.dim[0].dim_value:
        raise UserError("This model's code fixes the batch size, as a Python loop over the faces does.")
    return model


def with_preprocessing(traced: onnx.ModelProto, preprocessings: Sequence[Preprocessing]) -> onnx.ModelProto:
    """A copy that takes crops of any size."""
    model = onnx.ModelProto()
    model.CopyFrom(traced)
    graph, inputs = model.graph, face_inputs(preprocessings)
    prepared, landmarks = graph.input[: len(preprocessings)], graph.input[len(preprocessings) :]
    names = {cut: name for name, cut in inputs.items()}
    nodes = [
        node
        for preprocessing, target in zip(preprocessings, prepared, strict=True)
        for node in _steps(preprocessing, names[unfiltered(preprocessing)], target.name)
    ]
    crops = [
        helper.make_tensor_value_info(name, onnx.TensorProto.UINT8, [BATCH, *(f"{name}_{axis}" for axis in "hwc")])
        for name in inputs
    ]
    parts = [*nodes, *graph.node], "ferlab", [*crops, *landmarks], graph.output, graph.initializer
    graph.CopyFrom(helper.make_graph(*parts, value_info=[*prepared, *graph.value_info]))
    model.functions.extend(function.to_function_proto() for function in FUNCTIONS)
    model.opset_import.append(helper.make_opsetid(DOMAIN.domain, DOMAIN.version))
    with quiet():
        model = optimizer.optimize(model)  # which inlines the functions
    del model.opset_import[:]
    model.opset_import.append(helper.make_opsetid("", OPSET))  # standard operators only, for any runtime
    _widen_scalars(model.graph)
    _forget_origins(model.graph)
    return model


def _widen_scalars(graph: onnx.GraphProto) -> None:
    """onnxruntime applies a scalar to a grey image pixel by pixel, and a tensor of one value 50 times as fast."""
    shapes = {value.name: [axis.dim_value for axis in value.type.tensor_type.shape.dim] for value in graph.value_info}
    scalars = {tensor.name for tensor in graph.initializer if not tensor.dims}
    ones = numpy_helper.from_array(np.ones(4, np.int64), "four_ones")
    for place, node in reversed(list(enumerate(graph.node))):
        shape = shapes.get(node.output[0], [])
        if node.op_type in ("Add", "Sub", "Mul", "Div") and len(shape) == 4 and 1 in shape[1::2]:
            for side in (side for side, name in enumerate(node.input) if name in scalars):
                scalar, node.input[side] = node.input[side], f"{node.output[0]}_operand_{side}"
                graph.node.insert(place, helper.make_node("Reshape", [scalar, ones.name], [node.input[side]]))
    if any(ones.name in node.input for node in graph.node):
        graph.initializer.append(ones)


def _forget_origins(graph: onnx.GraphProto) -> None:
    """Drop the stack traces, which hold this machine's paths."""
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
    for branch in (attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g")):
        _forget_origins(branch)


def _steps(preprocessing: Preprocessing, source: str, target: str) -> Iterator[onnx.NodeProto]:
    grey = preprocessing.channels == 1
    steps: list[tuple[str, dict[str, Any]]] = [("to_grey" if grey else "to_rgb", {})]
    steps.append(("resize", {"side": preprocessing.size}))
    if preprocessing.equalize:
        steps.append(("equalize_grey" if grey else "equalize_rgb", {}))
    if preprocessing.median:
        steps.append(("median_filter", {"side": preprocessing.median}))
    results = [*(f"{target}_{name}" for name, _ in steps[:-1]), target]
    for (name, attributes), before, after in zip(steps, [source, *results], results, strict=False):
        yield helper.make_node(name, [before], [after], domain=DOMAIN.domain, **attributes)


@contextmanager
def _symbolic_lengths(recognizer: Recognizer) -> Iterator[None]:
    """Python's `len(faces)` must give an int, which would fix the batch size. So it is shadowed, as torch.fx does."""

    def length(value: Any) -> Any:
        return value.shape[0] if isinstance(value, Tensor) else len(value)

    homes = {type(part).__module__ for part in recognizer.modules()}
    with ExitStack() as patches:
        for home in (home for home in homes if not home.startswith("torch.")):
            patches.enter_context(mock.patch.dict(vars(sys.modules[home]), len=length))
        yield


@contextmanager
def quiet() -> Iterator[None]:
    """The exporter reports on its own internals, which a user can do nothing about."""
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)

"""Static 8-bit quantisation of the layers that take the time and the space. Normalisation and the head stay float."""

import math
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import onnx
from numpy.typing import NDArray
from onnx import numpy_helper
from onnxruntime import quantization
from onnxscript import optimizer

from ferlab.errors import UserError
from ferlab.inference.export.graph import quiet
from ferlab.inference.exported import feeds

_LARGE_MATRIX = 2**15  # weights. A smaller one, such as the head's, gains nothing
_BATCH = 16


class _Batches(quantization.CalibrationDataReader):
    def __init__(self, names: Sequence[str], inputs: Sequence[NDArray[Any]]) -> None:
        self._batches = feeds(names, inputs, _BATCH)

    def get_next(self) -> dict[str, NDArray[Any]] | None:
        return next(self._batches, None)


def quantize(traced: onnx.ModelProto, prepared: Sequence[NDArray[Any]]) -> onnx.ModelProto:
    """The ranges of the activations are those that the `prepared` faces reach."""
    with quiet(), tempfile.TemporaryDirectory() as folder:
        # Without a limit, so that weights which the model reshapes before use become plain weights too.
        model = optimizer.optimize(_pooling_last(traced), input_size_limit=sys.maxsize)
        nodes = _worth_quantizing(model.graph)
        quantization.quantize_static(
            model,
            path := Path(folder, "int8.onnx"),
            _Batches([argument.name for argument in model.graph.input], prepared),
            op_types_to_quantize=sorted({node.op_type for node in nodes}),
            nodes_to_quantize=[node.name for node in nodes],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # 7-bit weights: with 8, sums saturate on x86 CPUs that lack VNNI
            extra_options={"CalibMovingAverage": True},  # the mean of the batches' extremes, which one face cannot set
        )
        return onnx.load(path)


def _pooling_last(traced: onnx.ModelProto) -> onnx.ModelProto:
    """Move rising functions from after a max pool to before it, where they merge into the convolution."""
    model = onnx.ModelProto()
    model.CopyFrom(traced)
    nodes, weights = model.graph.node, {tensor.name: tensor for tensor in model.graph.initializer}
    readers = Counter(name for node in nodes for name in node.input)
    for pool, after in pairwise(nodes):
        if pool.op_type != "MaxPool" or after.input[:1] != pool.output or readers[pool.output[0]] > 1:
            continue
        scales = weights.get(after.input[1]) if after.op_type == "BatchNormalization" else None
        if after.op_type == "Relu" or (scales is not None and numpy_helper.to_array(scales).min() >= 0):
            after.input[0], pool.input[0] = pool.input[0], pool.output[0]
            after.output[0], pool.output[0] = pool.output[0], after.output[0]
            moved = onnx.NodeProto.FromString(pool.SerializeToString())
            pool.CopyFrom(after)
            after.CopyFrom(moved)
    del model.graph.value_info[:]  # the optimizer infers the shapes again
    return model


def _worth_quantizing(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """Layers with weights, and what lies between them and can stay in bytes."""
    floats = [tensor for tensor in graph.initializer if tensor.data_type == onnx.TensorProto.FLOAT]
    sizes = {tensor.name: math.prod(tensor.dims) for tensor in floats}
    chosen = []
    in_bytes: set[str] = set()
    for node in graph.node:
        least = {"Conv": 1, "Gemm": _LARGE_MATRIX, "MatMul": _LARGE_MATRIX}.get(node.op_type)
        has_weights = least is not None and sizes.get(node.input[1], 0) >= least
        if has_weights or (node.op_type in ("Relu", "MaxPool", "Add") and in_bytes.issuperset(node.input)):
            chosen.append(node)
            in_bytes.update(node.output)
    if not chosen:
        raise UserError("This model has no convolution or large layer, so int8 would gain nothing. Leave int8 out.")
    return chosen

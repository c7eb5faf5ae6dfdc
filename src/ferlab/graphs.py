"""CUDA graphs. A step of a small network is hundreds of tiny kernels, which take longer to launch than to run.

A graph records the launches once, and repeats them with one call. What it repeats is kernels and not Python, so the
function must take no decision on a tensor's value, and draw its random numbers from torch alone.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

WARMUP_CALLS = 2  # cuDNN chooses its algorithms and takes its workspace on the first, which a recording cannot do
TRUSTED = ("ferlab.", "torch.nn.modules.")


def can_record(model: nn.Module) -> bool:
    """Only where every layer is known. Replayed, a user's layer that counts its calls would be silently wrong."""
    return all(type(module).__module__.startswith(TRUSTED) for module in model.modules())


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    outputs: Any


class Replayed:
    """Calls `function`, and on a GPU soon replays it. What it returns then holds until the next call."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.recordings: dict[Any, _Recording] = {}
        self.calls: Counter[Any] = Counter()
        self.stream: torch.cuda.Stream | None = None

    def __call__(self, *arguments: Tensor | None) -> Any:
        tensors = _given(arguments)
        if not tensors[0].is_cuda:
            return self.function(*arguments)
        shapes = tuple(None if tensor is None else (tensor.shape, tensor.dtype) for tensor in arguments)
        self.calls[shapes] += 1
        if self.calls[shapes] <= WARMUP_CALLS:
            return self._warm_up(arguments)
        if shapes not in self.recordings:
            self.recordings[shapes] = self._record(arguments)
        graph, inputs, outputs = self.recordings[shapes]
        torch._foreach_copy_(inputs, tensors)
        graph.replay()
        return outputs

    def _warm_up(self, arguments: Sequence[Tensor | None]) -> Any:
        self.stream = self.stream or torch.cuda.Stream()  # the recording's own, as workspaces are kept per stream
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            outputs = self.function(*arguments)
        torch.cuda.current_stream().wait_stream(self.stream)
        return outputs

    def _record(self, arguments: Sequence[Tensor | None]) -> _Recording:
        graph, inputs = torch.cuda.CUDAGraph(), [None if tensor is None else tensor.clone() for tensor in arguments]
        # For this thread only, since a loader's thread goes on pinning memory meanwhile.
        with torch.cuda.graph(graph, stream=self.stream, capture_error_mode="thread_local"):
            outputs = self.function(*inputs)
        return _Recording(graph, _given(inputs), outputs)


def _given(arguments: Sequence[Tensor | None]) -> list[Tensor]:
    return [tensor for tensor in arguments if tensor is not None]

"""Running a model over rows of a data set, in float32 whatever it was trained in."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ferlab.data.dataset import Faces
from ferlab.data.manifest import Indices
from ferlab.recognizers.base import BATCH_SIZE

Inputs = Sequence[Faces | NDArray[np.float64]]  # what a recognizer takes, for all the rows of a data set


def batches(rows: Indices) -> Iterator[Indices]:
    return (rows[start : start + BATCH_SIZE] for start in range(0, len(rows), BATCH_SIZE))


@torch.inference_mode()
def apply(model: Callable[..., Tensor], inputs: Inputs, rows: Indices, device: torch.device) -> NDArray[np.float64]:
    outputs = [model(*(torch.from_numpy(source[batch]).to(device) for source in inputs)) for batch in batches(rows)]
    return torch.cat(outputs).cpu().double().numpy()

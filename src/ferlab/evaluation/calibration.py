"""Temperature scaling (Guo et al., ICML 2017): one divisor of the logits, fitted on validation rows."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

LIMIT = math.log(1000)


def fit_temperature(logits: NDArray[np.float64], targets: NDArray[np.float64]) -> float:
    """Minimise the cross-entropy to `targets` (rows, classes), which are one-hot labels or distributions."""
    # One more row's worth of doubt, as in Platt scaling: else a few rows, all right, would drive the temperature to 0.
    rows, classes = targets.shape
    smoothed = (rows * targets + 1 / classes) / (rows + 1)

    def cross_entropy(log_temperature: float) -> float:
        return -(smoothed * log_softmax(logits / math.exp(log_temperature), axis=1)).sum(1).mean()

    return math.exp(minimize_scalar(cross_entropy, bounds=(-LIMIT, LIMIT), method="bounded").x)

"""95% intervals. Rows of one cluster, such as a person's, count for less than as many independent ones."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

_Z = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def named(self, key: str) -> dict[str, float]:
        return {key: self.value, f"{key}_low": self.low, f"{key}_high": self.high}


def wilson_interval(correct: float, count: float) -> tuple[float, float]:
    """The interval of a proportion (Wilson, 1927)."""
    middle, reach = correct + _Z**2 / 2, _Z * math.sqrt(correct * (count - correct) / count + _Z**2 / 4)
    return max(0, (middle - reach) / (count + _Z**2)), min(1, (middle + reach) / (count + _Z**2))


def cluster_column(predictions: pd.DataFrame) -> str:
    """People where several are known, and else samples, which recur over folds and occluders."""
    people = set(predictions.get("subject", ()))
    return "subject" if len(people) > 1 and "" not in people else "id"


def is_right(predictions: pd.DataFrame) -> NDArray[np.bool_]:
    return predictions["label"].to_numpy() == predictions["prediction"].to_numpy()


def accuracy_estimate(predictions: pd.DataFrame) -> Estimate:
    clusters = predictions[cluster_column(predictions)]
    return share_estimate(is_right(predictions), clusters, samples=predictions["id"].nunique())


def share_estimate(right: ArrayLike, clusters: ArrayLike, *, samples: float = math.inf) -> Estimate:
    """Wilson's interval, for as many independent rows as would give the same variance (Kish's effective size).

    A few clusters can agree by chance, so that size is at most the number of distinct `samples`.
    """
    values = np.asarray(right, float)
    share, residuals = float(values.mean()), _residuals(values, clusters)
    count = float(len(residuals))
    if 1 < len(residuals) < len(values) and 0 < share < 1:
        reach = max(_reach(residuals, len(values)), np.finfo(float).eps)
        count = min(share * (1 - share) * (_Z / reach) ** 2, len(values), samples)
    return Estimate(share, *wilson_interval(share * count, count))


def mean_estimate(values: ArrayLike, clusters: ArrayLike, *, doubt: float = 0) -> Estimate | None:
    """Student's interval on the clusters' sums, with `doubt` added to their squares. None for a single cluster."""
    numbers = np.asarray(values, float)
    if not len(numbers) or len(residuals := _residuals(numbers, clusters)) < 2:
        return None
    mean, reach = float(numbers.mean()), _reach(residuals, len(numbers), doubt)
    return Estimate(mean, mean - reach, mean + reach)


def change_estimate(right: ArrayLike, before: ArrayLike, clusters: ArrayLike) -> Estimate | None:
    """The change in accuracy on the same rows. One more row that disagrees is assumed, as by Agresti and Min (2005):
    else a few rows that all agree would pass for certainty."""
    change = mean_estimate(np.asarray(right, float) - np.asarray(before, float), clusters, doubt=1)
    return change and Estimate(change.value, max(change.low, -1), min(change.high, 1))


def _residuals(values: NDArray[Any], clusters: ArrayLike) -> NDArray[Any]:
    return np.bincount(pd.factorize(np.asarray(clusters))[0], values - values.mean())


def _reach(residuals: NDArray[Any], rows: int, doubt: float = 0) -> float:
    freedom = len(residuals) - 1
    return float(stdtrit(freedom, 0.975) * math.sqrt((residuals @ residuals + doubt) * len(residuals) / freedom) / rows)

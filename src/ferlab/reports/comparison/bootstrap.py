"""A paired bootstrap over clusters of rows (Field and Welsh, JRSS B 2007).

Clusters are drawn with replacement, and every candidate is scored on the same draws. The draws give standard errors,
and Student's t with one degree of freedom fewer than there are clusters gives intervals and p-values. Percentiles
of the draws would be too narrow for the ten people of JAFFE, and too coarse after a correction for 600 comparisons.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

Floats = NDArray[np.float64]

ALPHA = 0.05
RESAMPLES = 2000
_AT_ONCE = 200  # resamples, which bounds the memory
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    p: float  # that the true value is zero, after the correction


@dataclass(frozen=True)
class Draws:
    scores: Floats  # (resamples, candidates)
    clusters: float  # as many of equal size as they are worth (Kish, 1965)
    doubt: float = 0  # what one more row that disagrees would add to a difference, as in `change_estimate`

    def estimate(self, value: float, at: int, minus: int | None = None, comparisons: int = 1) -> Estimate | None:
        """The interval around a candidate's score, or around its difference from another's.

        Bonferroni's correction widens the interval just as it raises p, so the two never disagree. None if no draw
        differs from another, as when every row is right: that shows a small sample, not a certain result.
        """
        draws = self.scores[:, at] - (0 if minus is None else self.scores[:, minus])
        freedom = self.clusters - 1
        spread, doubt = draws.std(ddof=1), 0 if minus is None else self.doubt
        if spread < _ROUNDING and (minus is None or abs(value) > _ROUNDING):
            return None
        error = max(float(np.hypot(spread, doubt) * np.sqrt(self.clusters / freedom)), _ROUNDING)
        reach = error * float(stdtrit(freedom, 1 - ALPHA / 2 / comparisons))
        p = 2 * comparisons * float(stdtr(freedom, -abs(value) / error))
        return Estimate(value, value - reach, value + reach, min(p, 1))


def resample(sums: Floats, resamples: int = RESAMPLES, *, doubt: float = 0) -> Draws:
    """`sums` is (clusters, candidates, parts, 2). A score is a ratio of sums, averaged over parts (classes)."""
    clusters, rng = len(sums), np.random.default_rng(0)
    scores = []
    for start in range(0, resamples, _AT_ONCE):
        size = min(_AT_ONCE, resamples - start)
        drawn = rng.integers(clusters, size=(size, clusters)) + clusters * np.arange(size)[:, None]
        counts = np.bincount(drawn.ravel(), minlength=size * clusters).reshape(size, clusters)
        above, below = np.moveaxis(np.tensordot(counts.astype(float), sums, 1), -1, 0)
        present = below > 0  # a draw may miss a rare class
        scores.append((above / np.where(present, below, 1)).sum(-1) / present.sum(-1))
    sizes = sums[..., 1].sum(axis=(1, 2))
    return Draws(np.concatenate(scores), max(sizes.sum() ** 2 / (sizes**2).sum(), 2), doubt)


def seeds_differ(first: list[float], second: list[float]) -> bool:
    """Welch's test, on two or more seeds each."""
    shares = np.array([np.var(each, ddof=1) / len(each) for each in (first, second)])
    gap = abs(np.mean(first) - np.mean(second))
    if shares.sum() < _ROUNDING**2:  # a method that draws nothing at random
        return bool(gap > _ROUNDING)
    freedom = shares.sum() ** 2 / (shares**2 / (np.array([len(first), len(second)]) - 1)).sum()
    return bool(2 * stdtr(freedom, -gap / np.sqrt(shares.sum())) < ALPHA)

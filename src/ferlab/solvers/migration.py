"""Animal Migration Optimization (Li, Zhang and Yin, Neural Computing and Applications 24, 2014).

A generation has two moves, and an animal keeps a move that leaves it no worse.

    migration     v_d = x_d + δ·(n_d − x_d)
                  δ ~ N(0, 1); n is drawn for each coordinate from the five nearest on a ring, x among them
    replacement   v_d = a_d + u1·(best_d − x_d) + u2·(b_d − x_d)
                  for each coordinate with probability rank / population, 0 being the best rank;
                  a and b are two other animals; u1, u2 ~ U(0, 1)

A coordinate that leaves the bounds is drawn afresh.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
RING = 5


class Minimum(NamedTuple):
    position: Values
    costs: list[float]  # the lowest at the start, and after each generation


def minimise(
    cost: Callable[[Values], Values],
    start: Values,
    bounds: tuple[float, float],
    *,
    population: int,
    generations: int,
    rng: np.random.Generator,
) -> Minimum:
    """`cost` takes a whole herd (population, dimensions). `start` is one of the first, so the result is no worse."""
    low, high = bounds
    herd = np.vstack([start, rng.uniform(low, high, (population - 1, len(start)))])
    costs = cost(herd)
    lowest = [float(costs.min())]
    for _ in range(generations):
        for move in (_migrate, _replace):
            moved = move(herd, costs, rng)
            moved = np.where((low <= moved) & (moved <= high), moved, rng.uniform(low, high, herd.shape))
            moved_costs = cost(moved)
            kept = moved_costs <= costs
            herd, costs = np.where(kept[:, None], moved, herd), np.where(kept, moved_costs, costs)
        lowest.append(float(costs.min()))
    return Minimum(herd[costs.argmin()], lowest)


def _migrate(herd: Values, _: Values, rng: np.random.Generator) -> Values:
    size = len(herd)
    neighbours = (np.arange(size)[:, None] + rng.integers(RING, size=herd.shape) - RING // 2) % size
    return herd + rng.standard_normal((size, 1)) * (np.take_along_axis(herd, neighbours, 0) - herd)


def _replace(herd: Values, costs: Values, rng: np.random.Generator) -> Values:
    size = len(herd)
    steps = 1 + rng.random((size, size - 1)).argsort(1)[:, :2]  # two that differ, from 1 to size − 1
    first, second = herd[(np.arange(size) + steps.T) % size]
    to_best, to_second = rng.random((2, *herd.shape))
    newcomers = first + to_best * (herd[costs.argmin()] - herd) + to_second * (second - herd)
    ranks = costs.argsort().argsort()
    return np.where(rng.random(herd.shape) < ranks[:, None] / size, newcomers, herd)

import numpy as np
import pytest
from scipy.optimize import rosen

from ferlab.solvers.migration import _migrate, _replace, minimise


def sphere(x):
    return (x**2).sum(1)


def ackley(x):
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(1))) - np.exp(np.cos(2 * np.pi * x).mean(1))


def rastrigin(x):
    return (x**2 - 10 * np.cos(2 * np.pi * x) + 10).sum(1)


def griewank(x):
    return 1 + sphere(x) / 4000 - np.cos(x / np.sqrt(1 + np.arange(x.shape[1]))).prod(1)


def rosenbrock(x):
    return rosen(x.T)


def search(cost, start, bound, generations, seed=0):
    rng = np.random.default_rng(seed)
    return minimise(cost, start, (-bound, bound), population=50, generations=generations, rng=rng)


@pytest.mark.parametrize(
    ("function", "bound", "dimensions", "generations", "reached"),
    [
        (sphere, 100, 30, 1000, 1e-15),
        (ackley, 32, 30, 1000, 1e-8),
        (griewank, 600, 30, 1000, 1e-10),
        (rastrigin, 5.12, 10, 1000, 1e-6),
        (rosenbrock, 30, 5, 2000, 0.05),
    ],
)
def test_finds_the_minimum_of_standard_functions_away_from_the_origin(
    function, bound, dimensions, generations, reached
):
    shift = np.random.default_rng(1).uniform(-0.3, 0.3, dimensions) * bound
    found = search(lambda x: function(x - shift), np.full(dimensions, bound), bound, generations)
    assert function(found.position[None] - shift)[0] == found.costs[-1] < reached


def test_it_stays_in_bounds_never_gets_worse_and_repeats():
    tried = []

    def slope(x):
        tried.append(x)
        return x.sum(1)

    found = search(slope, np.zeros(4), 1, 30)
    assert np.abs(tried).max() <= 1
    assert len(tried) == 1 + 2 * 30
    assert (np.diff(found.costs) <= 0).all()
    assert search(slope, np.zeros(4), 1, 30).costs == found.costs != search(slope, np.zeros(4), 1, 30, seed=1).costs


def test_a_start_that_is_best_is_kept():
    assert search(sphere, np.zeros(25), 2, 5).position.tolist() == [0] * 25


def test_an_animal_migrates_by_its_four_neighbours_on_the_ring():
    herd = np.zeros((10, 200))
    herd[0] = 1
    moved = _migrate(herd, None, np.random.default_rng(0))
    assert np.flatnonzero((moved != herd).any(1)).tolist() == [0, 1, 2, 8, 9]


def test_the_worse_an_animal_the_more_of_it_is_replaced():
    rng = np.random.default_rng(0)
    herd, costs = rng.random((5, 4000)), np.array([3.0, 0, 4, 1, 2])
    np.testing.assert_allclose((_replace(herd, costs, rng) != herd).mean(1), costs / 5, atol=0.03)

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV

from benchmarks import plain_admm
from ferlab.solvers.admm import Design, fit_gradient, shrink_singular_values
from ferlab.solvers.edl_lrl import EdlLrl


def problem(rows=120, width=8, seed=0):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, width))
    logits = features @ rng.normal(size=(width, 4)) / width**0.5 + rng.normal(0, 0.3, (rows, 4))
    return features, softmax(logits, axis=1)


@pytest.mark.parametrize("intercept", [False, True])
def test_gradient_by_finite_differences(intercept):
    features, distributions = problem()
    design = Design(features - features.mean(0), intercept=intercept)
    weights = np.random.default_rng(1).normal(size=(4, 8 + intercept))

    def value(flat):
        return fit_gradient(design, flat.reshape(weights.shape), distributions.T, 0.3)[0]

    gradient = fit_gradient(design, weights, distributions.T, 0.3)[1]
    np.testing.assert_allclose(gradient.ravel(), approx_fprime(weights.ravel(), value), atol=1e-4)


@pytest.mark.parametrize("columns", [1, 3, 40])
@pytest.mark.parametrize("threshold", [0.01, 1.5, 100])
def test_thresholding_is_the_closed_form(columns, threshold):
    matrix = np.random.default_rng(columns).normal(size=(6, columns))
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    expected = left * np.maximum(values - threshold, 0) @ right
    np.testing.assert_allclose(shrink_singular_values(matrix, threshold), expected, atol=1e-9)


@pytest.mark.parametrize(("rows", "width"), [(120, 8), (30, 60)])
@pytest.mark.parametrize("lambda2", [0.01, 0.3])
def test_reaches_the_plain_admms_objective(rows, width, lambda2):
    features, distributions = problem(rows, width)
    ours = EdlLrl(lambda1=0.1, lambda2=lambda2, scaling="none").fit(features, distributions)
    problem_at = features, distributions, ours.groups_
    plain = plain_admm.fit(*problem_at, 0.1, lambda2)
    reached = plain_admm.objective(*problem_at, ours.coef_.T, 0.1, lambda2)
    assert ours.history_[-1].objective == pytest.approx(reached)
    assert reached == pytest.approx(plain_admm.objective(*problem_at, plain, 0.1, lambda2), rel=1e-4)
    assert max(ours.history_[-1].primal_residual, ours.history_[-1].dual_residual) <= 1e-4


def test_a_larger_lambda2_lowers_the_nuclear_norm():
    features, distributions = problem()
    norms = []
    for lambda2 in (0, 0.03, 0.1, 0.3):
        model = EdlLrl(lambda1=0.1, lambda2=lambda2, scaling="standard").fit(features, distributions)
        predicted = model.predict(features)
        norms.append(sum(np.linalg.norm(predicted[model.groups_ == group], "nuc") for group in range(5)))
    assert np.all(np.diff(norms) < 0)


@pytest.mark.parametrize("factor", [1e-6, 1e4])
def test_the_default_does_not_care_about_the_features_scale(factor):
    features, distributions = problem()
    expected = EdlLrl().fit(features, distributions).predict(features)
    scaled = EdlLrl().fit(features * factor, distributions).predict(features * factor)
    np.testing.assert_allclose(scaled, expected, atol=1e-3)


def test_inner_folds_keep_subjects_apart():
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(20), 5)
    features = rng.normal(size=(20, 40))[people] + rng.normal(0, 0.01, (100, 40))
    distributions = rng.dirichlet(np.ones(4), 20)[people]  # only the person predicts the label
    grouped = EdlLrl(scaling="center").fit(features, distributions, people)
    assert grouped.lambda1_ > 100 * EdlLrl(scaling="center").fit(features, distributions).lambda1_


@pytest.mark.parametrize("scaling", ["auto", "standard", "none"])
def test_constant_features_and_zeros_in_distributions(scaling):
    features, distributions = problem()
    features[:, :2] = 0.1, 0
    one_hot = np.eye(5)[distributions.argmax(1)]  # four distinct rows for five groups, and a label that is always zero
    model = EdlLrl(scaling=scaling).fit(features, one_hot)
    assert set(model.groups_) == {0, 1, 2, 3}
    assert model.score(features, one_hot) > -np.log(4)


def test_only_constant_features_give_the_mean():
    _, distributions = problem()
    predicted = EdlLrl(lambda2=0).fit(np.full((120, 3), 0.1), distributions).predict([[5, 6, 7]])
    np.testing.assert_allclose(predicted[0], distributions.mean(0), atol=1e-3)


def test_groups_of_one_row():
    features, distributions = problem(rows=4)
    model = EdlLrl().fit(features, distributions)
    assert np.bincount(model.groups_).tolist() == [1, 1, 1, 1]
    np.testing.assert_allclose(model.predict(features).sum(1), 1)


def test_follows_scikit_learns_conventions():
    features, distributions = problem()
    with pytest.raises(NotFittedError):
        EdlLrl().predict(features)
    search = GridSearchCV(EdlLrl(scaling="center"), {"lambda1": [0.1, 1e4]}, cv=3).fit(features, distributions)
    assert search.best_params_ == {"lambda1": 0.1}
    assert not hasattr(clone(search.best_estimator_), "coef_")


def test_says_when_it_has_not_converged():
    with pytest.warns(ConvergenceWarning):
        EdlLrl(lambda2=1, max_rounds=1).fit(*problem())


def test_votes_are_not_taken_for_distributions():
    features, distributions = problem()
    with pytest.raises(ValueError, match="sum to 1"):
        EdlLrl().fit(features, distributions * 10)

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression

from ferlab.solvers.discriminant import discriminants, fit_discriminant


def clouds(rows, width, classes):
    rng = np.random.default_rng(0)
    labels = rng.choice(classes, rows)
    mixing = np.eye(width) + rng.normal(size=(width, width)) / 8
    return 5 + rng.normal(size=(rows, width)) @ mixing + rng.normal(size=(max(classes) + 1, width))[labels], labels


def test_with_many_rows_the_directions_are_scikit_learns():
    features, labels = clouds(20_000, 8, [0, 1, 2, 3])
    theirs, ours = LinearDiscriminantAnalysis().fit(features, labels).scalings_, discriminants(features, labels)
    assert ours.shape == (8, 3)
    assert max(subspace_angles(ours[:, [each]], theirs[:, [each]])[0] for each in range(3)) < 0.02


@pytest.mark.parametrize("classes", [[0, 1, 2, 3], [0, 2, 3], [1, 3]])
def test_the_layer_is_both_steps_and_never_predicts_an_untrained_class(classes):
    features, labels = clouds(300, 8, classes)
    reduced = (features - features.mean(0)) @ discriminants(features, labels)
    expected = np.zeros((300, 4))
    expected[:, classes] = LogisticRegression().fit(reduced, labels).predict_proba(reduced)
    layer = fit_discriminant(features, labels, 4, balanced=False)
    np.testing.assert_allclose(softmax(layer(features), axis=1), expected, atol=1e-9)


@pytest.mark.parametrize("labels", [np.arange(12) % 3, np.arange(3)])
def test_dead_features_that_outnumber_the_rows(labels):
    features = np.random.default_rng(0).normal(size=(len(labels), 40)) + 3 * np.eye(40)[labels]
    features[:, 20:] = 0
    assert fit_discriminant(features, labels, 3, balanced=True)(features).argmax(1).tolist() == labels.tolist()

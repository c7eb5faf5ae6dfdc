"""Linear discriminant analysis with a softmax classifier behind it, as one linear layer."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from sklearn.covariance import ledoit_wolf
from sklearn.linear_model import LogisticRegression

from ferlab.solvers.admm import Matrix

Labels = NDArray[np.int64]
RIDGE = 1e-6  # of the mean variance, for classes of one row each, which have no scatter to shrink
NEVER = -1e4  # the logit of a class with no training rows


class Layer(NamedTuple):
    weight: Matrix  # (classes, width)
    bias: Matrix

    def __call__(self, features: Matrix) -> Matrix:
        return features @ self.weight.T + self.bias

    @classmethod
    def of(cls, classifier: Any, classes: int) -> "Layer":
        """From a linear classifier of scikit-learn, which has only the classes that it saw, and one row for two."""
        weight, bias = np.zeros((classes, classifier.n_features_in_)), np.full(classes, NEVER)
        bias[classifier.classes_] = 0
        scored = classifier.classes_[-len(classifier.coef_) :]
        weight[scored], bias[scored] = classifier.coef_, classifier.intercept_
        return cls(weight, bias)


def discriminants(features: Matrix, labels: Labels) -> Matrix:
    """(width, at most classes − 1): the directions with the most scatter between classes for that within them.

    The scatter within is shrunk as Ledoit and Wolf do, since ReLU features may be dead or outnumber the rows.
    """
    present, groups = np.unique(labels, return_inverse=True)
    means = np.stack([features[labels == label].mean(0) for label in present])
    within = ledoit_wolf(features - means[groups], assume_centered=True)[0]
    within += RIDGE * (features.var(0).mean() or 1) * np.eye(len(within))
    between = np.atleast_2d(np.cov(means.T, fweights=np.bincount(groups), bias=True))
    return eigh(between, within)[1][:, ::-1][:, : len(present) - 1]


def fit_discriminant(features: Matrix, labels: Labels, classes: int, *, balanced: bool) -> Layer:
    directions, mean = discriminants(features, labels), features.mean(0)
    softmax = LogisticRegression(max_iter=1000, class_weight="balanced" if balanced else None)
    reduced = Layer.of(softmax.fit((features - mean) @ directions, labels), classes)
    weight = reduced.weight @ directions.T
    return Layer(weight, reduced.bias - weight @ mean)

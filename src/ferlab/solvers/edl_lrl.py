"""EDL-LRL as a scikit-learn estimator. It needs nothing else of ferlab, nor torch. `admm` has the equations."""

import math
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from ferlab.solvers.admm import Admm, Design, Matrix, Round, fit_weights, softmax
from ferlab.solvers.scaling import Scaler, Scaling

SCALINGS: tuple[Scaling, ...] = ("center", "standard", "sqrt")
# Candidates for λ1, in units of the scaled features' total variance, from strong to weak so that fits start warm.
RELATIVE_LAMBDA1 = np.logspace(2, -5, 22)
INNER_FOLDS = 5
ENOUGH_HELD_OUT = 5000  # rows. A large data set reaches that with fewer than all the folds.
TUNING_TOLERANCE = 1e-3
PATIENCE = 3  # weaker candidates to try after the best so far

# The products are thin, and NumPy's, SciPy's and scikit-learn's pools of threads get in each other's way: on two
# cores, one thread is three times as fast. It also makes the result the same on any number of cores.
_one_thread = partial(ThreadpoolController().limit, limits=1)


class EdlLrl(BaseEstimator):
    """Predicts label distributions: `EdlLrl().fit(X, D).predict(X)`, where the rows of D sum to 1.

    `lambda1` and `scaling` are chosen by cross-validation inside the training rows, unless given. The paper's setting
    is `lambda1=1e-3, scaling="none"`. Fitted: `coef_` and `intercept_` (on `scaler_`'s output), `lambda1_`,
    `scaling_`, `groups_` (of each training row), `history_` and `converged_`.
    """

    def __init__(
        self,
        *,
        lambda1: float | Literal["auto"] = "auto",
        lambda2: float = 0.01,
        n_groups: int = 5,
        scaling: Scaling | Literal["auto"] = "auto",
        max_rounds: int = 200,
        tol: float = 1e-4,
        random_state: int | None = 0,
    ) -> None:
        self.lambda1, self.lambda2, self.n_groups, self.scaling = lambda1, lambda2, n_groups, scaling
        self.max_rounds, self.tol, self.random_state = max_rounds, tol, random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` names each row's subject, so that the inner folds keep people apart."""
        for _ in self.rounds(X, y, groups):
            pass
        if not self.converged_:
            warnings.warn("ADMM did not converge. Raise max_rounds or tol.", ConvergenceWarning, stacklevel=2)
        return self

    def rounds(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Iterator[Round]:
        """Fit, one ADMM round at a time. The estimator can predict after each."""
        features, distributions = self._checked(X, y)
        with _one_thread():
            self.scaling_, self.lambda1_ = self._choose(features, distributions, groups)
            self.groups_ = group_by_labels(distributions, self.n_groups, self.random_state)
            order = np.argsort(self.groups_, kind="stable")
            self.scaler_ = Scaler.fit(self.scaling_, features)
            design = Design(self.scaler_(features[order]), intercept=self.scaler_.centres)
        targets = np.ascontiguousarray(distributions[order].T)
        admm = Admm(design, targets, np.bincount(self.groups_), self.lambda1_, self.lambda2, self.tol)
        self.history_: list[Round] = []
        while not admm.converged and len(self.history_) < self.max_rounds:
            with _one_thread():
                self.history_.append(admm.step())
            self.coef_, self.intercept_ = design.coefficients(admm.weights)
            self.converged_ = admm.converged
            yield self.history_[-1]

    def predict(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self, "coef_")
        features = self.scaler_(validate_data(self, X, reset=False, dtype=np.float64))
        return softmax(self.coef_ @ features.T + self.intercept_[:, None]).T

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Minus the mean KL divergence, so that higher is better."""
        return -float(rel_entr(y, self.predict(X)).sum(1).mean())

    def _checked(self, X: ArrayLike, y: ArrayLike) -> tuple[Matrix, Matrix]:
        features, distributions = validate_data(self, X, y, multi_output=True, dtype=np.float64)
        if distributions.ndim != 2 or distributions.shape[1] < 2:
            raise ValueError("y must hold a distribution over two or more labels for each row.")
        if distributions.min() < 0 or not np.allclose(distributions.sum(1), 1, atol=1e-3):
            raise ValueError("Each row of y must be non-negative and sum to 1. Divide votes by their row's sum.")
        if self.scaling not in ("auto", "none", *SCALINGS):
            raise ValueError(f"scaling must be auto, none or one of {', '.join(SCALINGS)}, not {self.scaling!r}.")
        if self.lambda2 < 0 or (self.lambda1 != "auto" and self.lambda1 < 0) or min(self.n_groups, self.max_rounds) < 1:
            raise ValueError("lambda1 and lambda2 must be at least 0, and n_groups and max_rounds at least 1.")
        return features, distributions.astype(np.float64)

    def _choose(self, features: Matrix, distributions: Matrix, groups: Any) -> tuple[Scaling, float]:
        """By held-out KL, and without the low-rank term, which would multiply the work and hardly moves the choice."""
        if self.scaling != "auto" and self.lambda1 != "auto":
            return self.scaling, self.lambda1
        groups = np.arange(len(features)) if groups is None else np.asarray(groups)
        count = min(INNER_FOLDS, len(np.unique(groups)))
        if count < 2:
            raise ValueError("Choosing lambda1 and scaling takes two subjects or more. Give both their values.")
        folds = list(GroupKFold(count, shuffle=True, random_state=self.random_state).split(features, groups=groups))
        folds = folds[: math.ceil(ENOUGH_HELD_OUT * count / len(features))]
        tried: list[tuple[float, Scaling, float]] = []
        for scaling in SCALINGS if self.scaling == "auto" else (self.scaling,):
            paths = [_Path(features, distributions, train, held, scaling) for train, held in folds]
            variance = float(Scaler.fit(scaling, features)(features).var(0).sum()) or 1.0
            losses: list[float] = []
            for lambda1 in variance * RELATIVE_LAMBDA1 if self.lambda1 == "auto" else [self.lambda1]:
                losses.append(sum(path.held_out_kl(lambda1) for path in paths))
                tried.append((losses[-1], scaling, float(lambda1)))
                if len(losses) - 1 - np.argmin(losses) >= PATIENCE:
                    break
        return min(tried)[1:]


class _Path:
    """One inner fold, fitted for one λ1 after another, each from where the last ended."""

    def __init__(self, features: Matrix, distributions: Matrix, train: Any, held: Any, scaling: Scaling) -> None:
        scaler = Scaler.fit(scaling, features[train])
        self.design = Design(scaler(features[train]), intercept=scaler.centres)
        self.target = np.ascontiguousarray(distributions[train].T)
        self.held_features, self.held_target = scaler(features[held]).T, distributions[held].T
        self.weights = np.zeros((len(self.target), len(self.design.coordinates)))
        self.predicted = np.full_like(self.target, 1 / len(self.target))

    def held_out_kl(self, lambda1: float) -> float:
        self.weights, self.predicted = fit_weights(
            self.design, self.weights, self.predicted, self.target, lambda1, TUNING_TOLERANCE
        )
        coefficients, intercept = self.design.coefficients(self.weights)
        return rel_entr(self.held_target, softmax(coefficients @ self.held_features + intercept[:, None])).sum()


def group_by_labels(distributions: Matrix, count: int, random_state: int | None) -> Any:
    """k-means on the label distributions. With fewer distinct ones than `count` there are fewer groups, none empty."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        groups = KMeans(min(count, len(distributions)), n_init=1, random_state=random_state).fit_predict(distributions)
    return np.unique(groups, return_inverse=True)[1]

"""ADMM for the maximum-entropy model with locally low-rank predictions (Jia et al., CVPR 2019).

    minimise  ½‖P − D‖² + λ1‖θ‖² + λ2 Σ_i ‖P_i‖_*      P = softmax(Xθ), and P_i its rows in group i

    θ   ← L-BFGS on  ½‖P − D‖² + λ1‖θ‖² + <Λ, P − Z> + ρ/2·‖P − Z‖²
    Z_i ← P_i + Λ_i/ρ, with its singular values shrunk by λ2/ρ
    Λ   ← Λ + ρ·(P − Z)

Arrays here are (labels, samples), so that sums over the few labels run along memory.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

Matrix = NDArray[np.float64]
FIRST_RHO = 0.1
RESIDUAL_RATIO = 10  # ρ doubles or halves when one residual is this many times the other (Boyd et al. 2011, 3.4.1)
MOST_LBFGS_STEPS = 200


class Design:
    """Features on their principal axes, where the Hessian of the θ step is nearly diagonal whatever their scale."""

    def __init__(self, features: Matrix, *, intercept: bool) -> None:
        """With an intercept, which is not penalised, the features (samples, width) must be centred."""
        count, width = features.shape
        wide = width > count
        energies, vectors = np.linalg.eigh(features @ features.T if wide else features.T @ features)
        spanned = energies > energies[-1] * 1e-12  # constant and repeated features leave axes with nothing on them
        energies, vectors = energies[spanned], vectors[:, spanned]
        self.axes = features.T @ vectors / np.sqrt(energies) if wide else vectors  # (width, rank)
        self.intercept = intercept
        self.coordinates = np.ones((len(energies) + intercept, count))
        np.matmul(self.axes.T, features.T, out=self.coordinates[: len(energies)])
        self.energies = np.append(energies, [count] * intercept)
        self.penalised = np.append(np.ones(len(energies)), [0] * intercept)

    def coefficients(self, weights: Matrix) -> tuple[Matrix, Matrix]:
        """From weights (labels, axes) to θ (labels, width) and the intercept."""
        rank = self.axes.shape[1]
        return weights[:, :rank] @ self.axes.T, weights[:, rank:].sum(1)


def softmax(logits: Matrix) -> Matrix:
    logits -= logits.max(0)
    np.exp(logits, out=logits)
    logits /= logits.sum(0)
    return logits


def fit_gradient(design: Design, weights: Matrix, target: Matrix, ridge: float) -> tuple[float, Matrix, Matrix]:
    """½‖P − target‖² + ridge·‖θ‖², its gradient, and P."""
    predicted = softmax(weights @ design.coordinates)
    error = predicted - target
    shrunk = ridge * design.penalised * weights
    value = np.vdot(error, error) / 2 + np.vdot(shrunk, weights)
    # The whole Jacobian of the softmax. The paper's eq. 19 keeps only its diagonal.
    error *= predicted
    error -= predicted * error.sum(0)
    return float(value), error @ design.coordinates.T + 2 * shrunk, predicted


def fit_weights(
    design: Design, start: Matrix, predicted: Matrix, target: Matrix, ridge: float, tolerance: float
) -> tuple[Matrix, Matrix]:
    """Minimise `fit_gradient` from `start`, where the model gives `predicted`. Returns the weights and their P.

    The Gauss-Newton Hessian is about XᵀX ⊗ mean(J²) + 2·ridge, with J the softmax's Jacobian. L-BFGS runs in the
    coordinates that make that the identity, so it needs a few steps rather than hundreds, and the gradient there is
    about the distance to the minimum, measured in P.
    """
    squares = predicted * predicted
    mixed = squares @ predicted.T
    mean_square = np.diag(squares.sum(1)) - mixed - mixed.T + (predicted * squares.sum(0)) @ predicted.T
    curvatures, turn = np.linalg.eigh(mean_square / predicted.shape[1])
    curvatures, turn = curvatures[1:].clip(1e-8), turn[:, 1:]  # the first adds the same to every logit
    scale = (np.outer(curvatures, design.energies) + 2 * ridge * design.penalised) ** -0.5
    radius = tolerance * np.sqrt(predicted.shape[1])
    latest = start, predicted

    def objective(step: Matrix) -> tuple[float, Matrix]:
        nonlocal latest
        weights = start + turn @ (scale * step.reshape(scale.shape))
        value, gradient, at_weights = fit_gradient(design, weights, target, ridge)
        latest = weights, at_weights
        return value, (scale * (turn.T @ gradient)).ravel()

    options = {"maxiter": MOST_LBFGS_STEPS, "ftol": 0, "gtol": radius / np.sqrt(max(scale.size, 1))}
    if scale.size:
        minimize(objective, np.zeros(scale.size), jac=True, method="L-BFGS-B", options=options)
    return latest


def singular_values(matrix: Matrix) -> tuple[Matrix, Matrix]:
    """And the left singular vectors, of a wide matrix, by way of its small Gram matrix."""
    squares, vectors = np.linalg.eigh(matrix @ matrix.T)
    return np.sqrt(squares.clip(0)), vectors


def shrink_singular_values(matrix: Matrix, threshold: float) -> Matrix:
    """U·max(Σ − threshold, 0)·Vᵀ. The authors' script keeps or zeroes them instead, which is another problem's step."""
    values, vectors = singular_values(matrix)
    kept = (values - threshold).clip(0) / values.clip(np.finfo(float).tiny)
    return (vectors * kept) @ vectors.T @ matrix


@dataclass(frozen=True)
class Round:
    objective: float
    nuclear_norm: float
    primal_residual: float  # ‖P − Z‖, per root sample
    dual_residual: float  # ρ·‖Z − previous Z‖, per root sample
    rho: float


class Admm:
    def __init__(
        self,
        design: Design,
        distributions: Matrix,
        sizes: NDArray[np.int64],
        lambda1: float,
        lambda2: float,
        tol: float,
    ) -> None:
        """The samples come sorted by group, and `sizes` counts each group's."""
        self.design, self.distributions = design, distributions
        self.groups = [slice(*ends) for ends in pairwise(np.append(0, sizes.cumsum()))]
        self.lambda1, self.lambda2, self.tol = lambda1, lambda2, tol
        self.weights = np.zeros((len(distributions), len(design.coordinates)))
        self.predicted = np.full_like(distributions, 1 / len(distributions))
        self.low_rank, self.multipliers = distributions, np.zeros_like(distributions)
        self.rho = FIRST_RHO if lambda2 else 0.0  # with no low-rank term, the first θ step is the whole problem
        self.converged = False

    def step(self) -> Round:
        rho, root = self.rho, np.sqrt(self.distributions.shape[1])
        # The terms in P add up to one square, around this target.
        target = (self.distributions + rho * self.low_rank - self.multipliers) / (1 + rho)
        self.weights, self.predicted = fit_weights(
            self.design, self.weights, self.predicted, target, self.lambda1 / (1 + rho), self.tol
        )
        primal = dual = 0.0
        if rho:
            shifted, previous = self.predicted + self.multipliers / rho, self.low_rank
            self.low_rank = np.hstack(
                [shrink_singular_values(shifted[:, rows], self.lambda2 / rho) for rows in self.groups]
            )
            gap = self.predicted - self.low_rank
            self.multipliers += rho * gap
            primal, dual = (
                float(np.linalg.norm(gap) / root),
                float(rho * np.linalg.norm(self.low_rank - previous) / root),
            )
            self.rho *= 2 if primal > RESIDUAL_RATIO * dual else 0.5 if dual > RESIDUAL_RATIO * primal else 1
        self.converged = max(primal, dual) <= self.tol
        nuclear = sum(singular_values(self.predicted[:, rows])[0].sum() for rows in self.groups)
        fit = np.square(self.predicted - self.distributions).sum() / 2
        penalty = self.lambda1 * (self.design.penalised * self.weights**2).sum()
        return Round(float(fit + penalty + self.lambda2 * nuclear), float(nuclear), primal, dual, rho)

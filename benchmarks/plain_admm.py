"""EDL-LRL's ADMM as one would write it from the equations, with NumPy and SciPy's L-BFGS.

It is the yardstick for speed and the reference in tests. Its start, rule for ρ and stop are those of ferlab's.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax


def objective(X, D, groups, theta, lambda1, lambda2, penalised=1):
    P = softmax(X @ theta, axis=1)
    nuclear = sum(np.linalg.norm(P[groups == group], "nuc") for group in np.unique(groups))
    return ((P - D) ** 2).sum() / 2 + lambda1 * (penalised * theta**2).sum() + lambda2 * nuclear


def fit(X, D, groups, lambda1, lambda2, penalised=1, tol=1e-4, max_rounds=200):
    """θ (features, labels). `penalised` is 0 in the row of a constant column that serves as intercept."""
    theta, Z, multipliers, rho = np.zeros((X.shape[1], D.shape[1])), D.copy(), np.zeros_like(D), 0.1

    def lagrangian(flat):
        weights = flat.reshape(theta.shape)
        P = softmax(X @ weights, axis=1)
        value = ((P - D) ** 2).sum() / 2 + lambda1 * (penalised * weights**2).sum()
        value += (multipliers * (P - Z)).sum() + rho / 2 * ((P - Z) ** 2).sum()
        G = P - D + multipliers + rho * (P - Z)
        gradient = X.T @ (P * (G - (G * P).sum(1, keepdims=True))) + 2 * lambda1 * penalised * weights
        return value, gradient.ravel()

    for _ in range(max_rounds):
        theta = minimize(lagrangian, theta.ravel(), jac=True, method="L-BFGS-B").x.reshape(theta.shape)
        P, previous = softmax(X @ theta, axis=1), Z.copy()
        for group in np.unique(groups):
            rows = groups == group
            U, sigma, Vt = np.linalg.svd(P[rows] + multipliers[rows] / rho, full_matrices=False)
            Z[rows] = U * np.maximum(sigma - lambda2 / rho, 0) @ Vt
        multipliers += rho * (P - Z)
        primal, dual = np.linalg.norm(P - Z) / len(D) ** 0.5, rho * np.linalg.norm(Z - previous) / len(D) ** 0.5
        if max(primal, dual) <= tol:
            break
        rho *= 2 if primal > 10 * dual else 0.5 if dual > 10 * primal else 1
    return theta

"""The batch learners' objectives as defined, minimised by SciPy. W is features by tasks."""

import numpy as np
from scipy.linalg import sqrtm
from scipy.optimize import brentq, minimize
from scipy.special import expit

EPSILON = 1e-4


def kang_penalty(W, groups, gamma):
    value, gradient = 0.0, np.zeros_like(W)
    for group in set(groups):
        members = np.asarray(groups) == group
        root = sqrtm(W[:, members].T @ W[:, members] + EPSILON * np.eye(members.sum())).real
        value += gamma * np.trace(root) ** 2
        gradient[:, members] = 2 * gamma * np.trace(root) * W[:, members] @ np.linalg.inv(root)
    return value, gradient


def ccmtl_penalty(W, k, rho1, rho2):
    """Relaxes the tasks' side. Pass Wᵀ for CASO, which relaxes the features' side."""
    eta = rho2 / rho1
    squares, U = np.linalg.eigh(W.T @ W)
    singular = np.sqrt(np.maximum(squares, 1e-20))

    def shares_at(log_theta):
        return np.clip(np.exp(log_theta) * singular - eta, 0, 1)

    shares = shares_at(brentq(lambda at: shares_at(at).sum() - min(k, len(U)), -30, 30))
    inverse = np.linalg.inv(eta * np.eye(len(U)) + U @ np.diag(shares) @ U.T)
    c = rho1 * eta * (1 + eta)
    return c * np.trace(W @ inverse @ W.T), 2 * c * W @ inverse


def objective(W, b, tasks, penalty, regression):
    """The value and both gradients. `tasks` holds each task's X and y."""
    value, for_weights = penalty(W)
    for_intercepts = np.zeros(len(b))
    for t, (X, y) in enumerate(tasks):
        scores = X @ W[:, t] + b[t]
        if regression:
            value += np.mean((y - scores) ** 2)
            slopes = -2 * (y - scores) / len(y)
        else:
            value += np.mean(np.logaddexp(0, -y * scores))
            slopes = -y * expit(-y * scores) / len(y)
        for_weights[:, t] += X.T @ slopes
        for_intercepts[t] = slopes.sum()
    return value, for_weights, for_intercepts


def solve(tasks, penalty, regression, fit_intercept=True, tol=1e-14, max_iter=5000):
    """The optimal W and intercepts, and the value there."""
    n_tasks, n_features = len(tasks), tasks[0][0].shape[1]

    def split(x):
        return x[:-n_tasks].reshape(n_features, n_tasks), x[-n_tasks:]

    def function(x):
        value, for_weights, for_intercepts = objective(*split(x), tasks, penalty, regression)
        return value, np.append(for_weights, for_intercepts * fit_intercept)

    start = np.zeros((n_features + 1) * n_tasks)
    options = {"ftol": tol, "gtol": 0, "maxiter": max_iter}
    result = minimize(function, start, jac=True, method="L-BFGS-B", options=options)
    return *split(result.x), result.fun


def descend(W, groups, n_groups):
    """Move one task at a time to its best group, with ties staying, until none moves."""
    groups, moved = list(groups), True
    while moved:
        moved = False
        for task in range(len(groups)):
            costs = [
                kang_penalty(W, [*groups[:task], group, *groups[task + 1 :]], 1)[0]
                for group in range(n_groups)
            ]
            if min(costs) < costs[groups[task]] - 1e-9:
                groups[task], moved = int(np.argmin(costs)), True
    return groups

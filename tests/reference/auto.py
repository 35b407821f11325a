"""The multitask Gaussian process, with every matrix written out in full."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal, norm


def kernel(views, left, right):
    """`left` and `right` map each encoder's name to dense rows."""
    total = 0.0
    for view in views:
        a, b = left[view.encoder], right[view.encoder]
        values = a @ b.T if view.gamma is None else np.exp(-view.gamma * cdist(a, b) ** 2)
        total = total + view.weight * values
    return total


def covariance(k, omega, intercept_variance, left_tasks, right_tasks):
    same_task = left_tasks[:, None] == right_tasks
    return omega[np.ix_(left_tasks, right_tasks)] * k + intercept_variance * same_task + 1


def log_evidence(K, noise, target):
    return multivariate_normal(cov=K + np.diag(noise)).logpdf(target)


def probit_mode(K, y, offset):
    """α at the maximum of Σ log Φ(y·(Kα + offset)) − αᵀKα/2, by Newton's method."""
    alpha = np.zeros(len(y))
    for _ in range(50):
        margin = y * (K @ alpha + offset)
        hazard = np.exp(norm.logpdf(margin) - norm.logcdf(margin))
        curvature = hazard * (hazard + margin)
        alpha += np.linalg.solve(np.eye(len(y)) + curvature[:, None] * K, y * hazard - alpha)
    return alpha


def tilted_moments(y, offset, mean, variance):
    """The mean and variance of N(mean, variance) times Φ(y·(f + offset)), by quadrature."""
    f = mean + np.sqrt(variance) * np.linspace(-12, 12, 4001)
    density = norm.pdf(f, mean, np.sqrt(variance)) * norm.cdf(y * (f + offset))
    centre = np.average(f, weights=density)
    return centre, np.average((f - centre) ** 2, weights=density)


def expectation_propagation(K, y, offset):
    """Each site's target and noise, from updating one site at a time."""
    precision, shift = np.full(len(y), 1e-9), np.zeros(len(y))
    for i in np.tile(np.arange(len(y)), 12):
        posterior = np.linalg.solve(np.eye(len(y)) + K * precision, K)
        variance = 1 / (1 / posterior[i, i] - precision[i])
        mean = variance * (posterior[i] @ shift / posterior[i, i] - shift[i])
        centre, spread = tilted_moments(y[i], offset, mean, variance)
        precision[i], shift[i] = 1 / spread - 1 / variance, centre / spread - mean / variance
    return shift / precision, 1 / precision


def relations(profiles, null_profiles):
    """LLᵀ for profiles that have no zero row."""
    lengths, null_lengths = (np.linalg.norm(M, axis=1) for M in (profiles, null_profiles))
    noise_share = min(1, np.mean((null_lengths / lengths) ** 2))
    values, vectors = np.linalg.eigh(1 - cdist(profiles, profiles, "cosine"))
    by_chance = np.linalg.eigvalsh(1 - cdist(null_profiles, null_profiles, "cosine"))[-1]
    total = np.zeros((len(profiles), len(profiles)))
    for value, vector in zip(values[-12:], vectors.T[-12:], strict=True):
        if value > noise_share * max(by_chance, 1):
            total += (value - noise_share) * np.outer(vector, vector)
    return total / (total.diagonal().mean() or 1)

"""The kernel learners' names, and seeded streams to test them on."""

import numpy as np
from scipy import sparse

from lmtl import make_learner
from lmtl.registry import LEARNERS

NAMES = [name for name, entry in LEARNERS.items() if entry.family == "kernel"]
BUDGETED = [name for name in NAMES if "budget" in make_learner(name).get_params()]
PLAIN = {"scale": False, "fit_intercept": False, "normalize": False}


def small(name, **params):
    """A learner whose budgets, if it has any, a short stream soon fills."""
    budgets = {"budget": 7, "task_budget": 3}
    accepted = make_learner(name).get_params()
    return make_learner(name, **{k: v for k, v in budgets.items() if k in accepted} | params)


def related_stream(seed, n_rows, n_features=20, n_tasks=10, wrong=0.0):
    """Gaussian rows for tasks whose weights lie near one vector. Some labels are flipped."""
    rng = np.random.default_rng(seed)
    weights = rng.normal(size=n_features) + 0.5 * rng.normal(size=(n_tasks, n_features))
    X, tasks = rng.normal(size=(n_rows, n_features)), rng.integers(n_tasks, size=n_rows)
    clean = np.einsum("ij,ij->i", X, weights[tasks]) > 0
    return X, (clean ^ (rng.random(n_rows) < wrong)).astype(float), tasks, clean


def thin_rows(rng, n_rows, n_features, n_words, skew=3):
    """Rows like text: few non-zeros, and the first features are the common ones."""
    columns = (n_features * rng.random(n_rows * n_words) ** skew).astype(np.int32)
    rows = np.repeat(np.arange(n_rows, dtype=np.int32), n_words)
    values = rng.uniform(0.1, 1, len(rows))
    return sparse.coo_array((values, (rows, columns)), (n_rows, n_features)).tocsr()

"""Recovery of planted weights and groups: 120 tasks near three centres, 12 samples each."""

from functools import cache

import numpy as np
import pytest

from lmtl import make_learner
from lmtl.data_loaders import load
from lmtl.learners import STL


def weight_error(model, truth):
    return np.mean((model.coef_ - truth["coef"][model.tasks_]) ** 2)


@cache
def stream(seed, intercept, problem):
    data = load("grouped-stream", seed=seed, problem=problem, n_samples=SAMPLES[problem])
    train = data.take(np.flatnonzero(~data.held_out))
    rows = train.X, train.y, train.task_codes
    alone = (STL(alpha=a, fit_intercept=intercept, scale=False) for a in STL.grid["alpha"])
    return rows, data.truth, min(weight_error(each.fit(*rows), data.truth) for each in alone)


SAMPLES = {"regression": 12, "classification": 30}


def recovery(name, intercept=True, problem="regression", consolidate=False, **parameters):
    """The error as a share of the best single-task one, and the regions' purity."""
    ratios, purities = [], []
    for seed in range(5):
        rows, truth, alone = stream(seed, intercept, problem)
        model = make_learner(name, fit_intercept=intercept, scale=False, **parameters).fit(*rows)
        if consolidate:
            model.consolidate()
        ratios.append(weight_error(model, truth) / alone)
        groups = [truth["groups"][each.tasks] for each in getattr(model, "tree_", [])]
        purities.append(sum(np.bincount(each).max() for each in groups if len(each)) / 120)
    return np.mean(ratios), np.mean(purities)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    ("name", "parameters"), [("lilelopam", {}), ("supervised-partition", {"max_depth": 4})]
)
def test_the_exact_rules_recover_weights_and_groups(name, parameters, intercept):
    ratio, purity = recovery(name, intercept, task_penalty=1.0, **parameters)
    assert ratio < 0.35
    assert purity > 0.95


@pytest.mark.parametrize(
    ("name", "parameters", "most"),
    [
        ("lilelopam", {"rule": "thesis", "task_penalty": 1.0}, 0.85),
        ("supervised-partition", {"rule": "thesis", "task_penalty": 1.0, "leaf_damping": 30}, 0.9),
        ("kmeans-partition", {"task_penalty": 1.0, "max_depth": 4}, 0.45),
        ("tree", {"prior_precision": 10.0}, 0.6),
        ("ella", {"n_basis": 3, "code_penalty": np.exp(-4), "task_penalty": np.inf}, 0.45),
        ("go-mtl", {"n_basis": 3, "basis_penalty": np.exp(-4), "task_penalty": np.inf}, 0.3),
    ],
)
def test_the_other_learners_gain_from_sharing(name, parameters, most):
    assert recovery(name, **parameters)[0] < most


@pytest.mark.parametrize("name", ["lilelopam", "supervised-partition"])
def test_classifiers_gain_from_sharing(name):
    assert recovery(name, problem="classification", alpha=0.3, task_penalty=1.0)[0] < 0.5


def test_consolidating_helps():
    once, twice = (
        recovery("supervised-partition", consolidate=flag, task_penalty=1.0, max_depth=4)[0]
        for flag in (False, True)
    )
    assert twice < 0.9 * once

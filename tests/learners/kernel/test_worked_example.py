"""Five rounds that can be followed on paper."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lmtl import make_learner
from tests.learners.kernel.streams import PLAIN

X = np.array([[0, 2], [0, 1], [1, 1], [2, 0], [-1, 0]], dtype=float)
Y = np.array([1, -1, -1, 1, -1])
TASKS = np.array([0, 1, 0, 1, 0])


def fit(name, n_rounds=5, **params):
    model = make_learner(name, **PLAIN, **params)
    return model.fit(X[:n_rounds], Y[:n_rounds], TASKS[:n_rounds], classes=[-1, 1])


def weights(model):
    return model.decision_function(np.eye(2)).T


def weights_from(model, rounds):
    """The weights of a model with these relations that has stored these rounds, from 1."""
    sums = np.zeros((2, 2))
    for row in np.array(rounds) - 1:
        sums[TASKS[row]] += Y[row] * X[row]
    return model.task_relations_ @ sums


@pytest.mark.parametrize(
    ("n_rounds", "relations"),
    [
        (1, [[3]]),
        (2, [[3, -1], [-1, 1.5]]),
        (3, [[2, -0.5], [-0.5, 1.5]]),
        (4, [[2, -0.5], [-0.5, 1.5]]),
        (5, [[1.5, -0.5], [-0.5, 1.5]]),
    ],
)
def test_relations_after_each_round(n_rounds, relations):
    assert fit("ookla-sum", n_rounds, regularization=2).task_relations_.tolist() == relations


def test_ookla_sum():
    model = fit("ookla-sum", regularization=2)
    assert model.round_scores_.tolist() == [0, 0, 7, 1, 2]
    assert model.round_predictions_.tolist() == [1, 1, 1, 1, 1]
    assert model.n_support_ == 4
    assert weights(model).tolist() == [[0, 2], [0, -2]]
    assert model.predict([[1, 0]], 0).tolist() == [1]  # a score of 0


@pytest.mark.parametrize(("name", "kept"), [("budget-okl", [1, 3, 5]), ("budget-ookla", [2, 3, 5])])
def test_equations_6_and_7_evict_different_entries(name, kept):
    model = fit(name, regularization=2, budget=3)
    assert_allclose(weights(model), weights_from(model, kept))


def test_two_stage():
    model = fit("two-stage-ookla", regularization=2, budget=3, task_budget=2)
    assert model.round_scores_.tolist() == [0, 0, 7, 0, 2]
    assert model.n_support_ == 3
    assert_allclose(weights(model), weights_from(model, [3, 5]))


def test_the_past_diagonal_ends_indefinite():
    model = fit("ookla-sum", regularization=2, diagonal="past")
    assert model.task_relations_.tolist() == [[-0.5, -0.5], [-0.5, 1]]


def test_ookla_exp():
    model = fit("ookla-exp", regularization=2)
    assert model.n_support_ == 5
    assert_allclose(
        np.log(model.task_relations_ / [[1, 0.5], [0.5, 1]]), [[0.5, -0.5], [-0.5, 2.5]]
    )


@pytest.mark.parametrize(
    ("warmup", "relations"), [(10, [[1.5, -0.25], [-0.25, 0.5]]), (11, [[1, 0], [0, 1]])]
)
def test_omtrl_takes_its_first_step_as_the_warmup_ends(warmup, relations):
    """Each task errs once, so the weights are (1, 2) and (−1, 0), and I + Γ has a trace of 8."""
    model = make_learner("omtrl", warmup=warmup, learning_rate=1, **PLAIN)
    model.fit([[1, 2], [1, 0]] * 5, [1, -1] * 5, [0, 1] * 5)
    assert_allclose(model.task_relations_, relations)


def test_aligned_pa():
    model = fit("aligned-pa", aggressiveness=1)
    assert_allclose(model.round_scores_, [0, 0, 0.5, 0, 1.2243416], atol=1e-7)
    assert model.task_relations_[0, 1] == pytest.approx(-(5**-0.5))

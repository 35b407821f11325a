"""A stream whose first rows are no guide to a column."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from lmtl import load, make_learner, save
from tests.learners.lifelong.test_lifelong_learners import LIFELONG, draw

N_ROWS, LATER = 1600, 400
STEPS = np.arange(N_ROWS)
#: What becomes of a column. Column 0 carries most of the signal, and column 3 none.
DRIFTS = {
    "zero, then tiny": (0, lambda x: x * 1e-6 * (STEPS >= LATER)),
    "zero, then vast": (0, lambda x: x * 1e6 * (STEPS >= LATER)),
    "constant, then varying a little": (0, lambda x: 300 + x * 0.01 * (STEPS >= LATER)),
    "signal in a smaller unit": (0, lambda x: x * np.where(STEPS >= LATER, 1000, 1)),
    "signal in a larger unit": (0, lambda x: x * np.where(STEPS >= LATER, 1e-3, 1)),
    "kilograms, then grams": (0, lambda x: (70 + x) * np.where(STEPS >= LATER, 1000, 1)),
    "seconds, then minutes": (0, lambda x: (70 + x) * np.where(STEPS >= LATER, 1 / 60, 1)),
    "noise in a smaller unit": (3, lambda x: x * np.where(STEPS >= LATER, 1e6, 1)),
    "noise in a larger unit": (3, lambda x: (5 + x) * np.where(STEPS >= LATER, 1e-3, 1)),
    "a counter": (3, lambda _: STEPS**2.0),
}


def auc(name, column, drift, n_calls=30):
    rng = np.random.default_rng(0)
    X, tasks = rng.normal(size=(N_ROWS, 4)), rng.integers(4, size=N_ROWS) + 4 * (STEPS > 800)
    weights = rng.normal([3, 0, 0, 0], [0.3, 1.5, 1.5, 0], (8, 4))
    y = rng.logistic((X * weights[tasks]).sum(axis=1)) > 0
    X[:, column] = drift(X[:, column])
    model = make_learner(name)
    for rows in np.split(STEPS[:1200], n_calls):
        model.partial_fit(X[rows], y[rows], tasks[rows])
    return roc_auc_score(y[1200:], model.decision_function(X[1200:], tasks[1200:]))


@pytest.mark.parametrize("name", LIFELONG)
def test_the_learner_does_as_well_as_on_a_steady_column(name):
    steady = auc(name, 0, np.copy)
    losses = {kind: steady - auc(name, *drift) for kind, drift in DRIFTS.items()}
    # Any linear model pays for scoring a counter beyond its range, even if fitted in one call.
    losses["a counter"] -= steady - auc(name, *DRIFTS["a counter"], n_calls=1)
    assert max(losses.values()) < 0.02, losses


@pytest.mark.parametrize("classification", [True, False])
@pytest.mark.parametrize("name", LIFELONG)
def test_added_features_change_no_score_and_are_then_learned(name, classification, tmp_path):
    X, y, tasks = draw(4, 40)
    model = make_learner(name).fit(X, y > 3 if classification else y, tasks)
    before = model.decision_function(X, tasks)
    save(model.add_features(2), tmp_path / "model")
    model = load(tmp_path / "model")
    assert_allclose(model.decision_function(np.pad(X, ((0, 0), (0, 2))), tasks), before, atol=1e-6)
    X, y, tasks = draw(4, 200, seed=1)
    flags = np.random.default_rng(0).random((len(y), 2)) < 0.3
    y += 4 * flags[:, 1]
    model.partial_fit(np.hstack([X, flags]), y > 3 if classification else y, tasks)
    assert (model.coef_[:, 4] > 2.5).all()
    assert (np.abs(model.coef_[:, 3]) < 1.2).all()


def test_tasks_with_small_values_are_no_change_of_unit():
    X, y, tasks = draw(10, 30)
    X[tasks < 5, 0] /= 1000
    model = make_learner("stl").fit(X, y, tasks)
    before = model.coef_[5:]
    model.partial_fit(X[tasks < 5], y[tasks < 5], tasks[tasks < 5])
    assert_allclose(model.coef_[5:], before)

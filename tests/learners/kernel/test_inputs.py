"""What the first call decides about the features, and what is refused."""

from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import roc_auc_score

from lmtl import InputError, make_learner
from tests.learners.kernel.streams import NAMES, PLAIN, related_stream, small, thin_rows


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("name", NAMES)
def test_dense_data_in_raw_units_works_by_default(name, kernel):
    X, y, tasks, _ = related_stream(0, 3000, n_features=5, n_tasks=3)
    raw = X * [1e-4, 1, 50, 1e5, 2] + [0, 300, -1e4, 1e6, 1990]
    scores = make_learner(name, kernel=kernel).fit(raw, y, tasks).round_scores_
    assert roc_auc_score(y[1000:], scores[1000:]) > 0.75
    unscaled = make_learner(name, kernel=kernel, scale=False).fit(raw, y, tasks).round_scores_
    assert roc_auc_score(y[1000:], unscaled[1000:]) < 0.75


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_the_default_width_is_one_over_the_total_variance(layout, normalize):
    X, y, _, _ = related_stream(0, 50)
    X = np.maximum(X, 0)
    seen = X / np.linalg.norm(X, axis=1, keepdims=True) if normalize else X
    params = {"kernel": "rbf", "scale": False, "normalize": normalize}
    explicit = make_learner("pa", gamma=1 / seen.var(axis=0).sum(), **params).fit(X, y)
    default = make_learner("pa", **params).fit(layout(X), y)
    assert_allclose(default.round_scores_, explicit.round_scores_)
    constant = make_learner("pa", **params).fit(layout(np.full((50, 3), 0.1)), y)
    assert constant.features_.gamma == 1


@pytest.mark.parametrize("name", NAMES)
def test_zero_rows_are_never_stored(name):
    model = make_learner(name, fit_intercept=False).fit(np.zeros((20, 3)), np.arange(20) % 2)
    assert model.n_support_ == 0
    assert not model.round_scores_.any()


@pytest.mark.parametrize(
    ("name", "params", "factor", "words"),
    [
        ("forgetron", PLAIN, 100, "length at most 1"),
        ("ookla-sum", PLAIN, 1e100, "normalize=True"),
    ],
)
def test_unsuitable_rows_are_refused_and_change_nothing(name, params, factor, words):
    X, y, tasks, _ = related_stream(0, 50)
    X = X / 100
    model = make_learner(name, **params).fit(X, y, tasks)
    expected = model.decision_function(X)
    with pytest.raises(InputError, match=words):
        model.partial_fit(X * factor * 10, y, tasks + 1)
    assert_array_equal(model.decision_function(X), expected)


@pytest.mark.parametrize(
    ("name", "params", "n_rows", "n_tasks", "words"),
    [
        ("ookla-sum", {}, 40_000, 40_000, "25.6 GB"),
        ("projectron", {"budget": 10**6}, 100_000, 2, "80.0 GB"),
        ("osmtl", {"kernel": "rbf"}, 500_000, 5000, "20.2 GB"),
        ("pa", {"kernel": "rbf"}, 1_000_002, 2, "no budget"),
    ],
)
def test_what_would_not_fit_is_refused_up_front(name, params, n_rows, n_tasks, words, leave_memory):
    leave_memory(8e9)
    numbers = np.arange(n_rows)
    with pytest.raises(InputError, match=words):
        make_learner(name, **params).fit(np.ones((n_rows, 1)), numbers % 2, numbers % n_tasks)


def test_fixed_relations_take_any_number_of_tasks():
    numbers = np.arange(40_000)
    model = make_learner("perceptron").fit(np.ones((40_000, 1)), numbers % 2, numbers)
    assert_array_equal(model.predict(np.ones((40_000, 1)), numbers), numbers % 2)


@pytest.mark.parametrize("is_thin", [False, True])
@pytest.mark.parametrize(
    ("part", "field", "damage"),
    [
        (0, "size", lambda size: size + 5),
        (0, "n_slots", lambda n_slots: 10**6),
        (0, "owner", lambda owner: np.asarray(owner) + 50),
        (0, "order", lambda order: np.asarray(order) * 2),
        (2, "n_tasks", lambda n_tasks: n_tasks + 1),
        (3, "budget", lambda budget: 0),
        (3, "n_seats", lambda n_seats: 10**6),
        (3, "task_at", lambda tasks: np.asarray(tasks) + 50),
        (3, "seat_of", lambda seats: np.asarray(seats) + 50),
        (3, "n_owned", lambda counts: np.asarray(counts) + 1),
    ],
)
def test_damaged_state_is_refused(part, field, damage, is_thin):
    X, y, tasks, _ = related_stream(0, 50)
    X = thin_rows(np.random.default_rng(0), 50, 400, 6) if is_thin else X
    machine = small("budget-ookla").fit(X, y, tasks).machine_
    damaged = machine.__getstate__()["parts"][part]
    setattr(damaged, field, damage(getattr(damaged, field)))
    with pytest.raises(InputError, match="damaged"):
        deepcopy(machine)

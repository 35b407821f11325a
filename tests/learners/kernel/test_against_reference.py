"""Every compiled path, round by round, against the plain NumPy definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import Perceptron, SGDClassifier

from lmtl import make_learner
from tests.learners.kernel.streams import NAMES, PLAIN, related_stream, small, thin_rows
from tests.reference import kernel, kernel_budgets

REFERENCES = vars(kernel) | vars(kernel_budgets) | {"Perceptron": kernel.FOML}
FEATURE_PARAMETERS = ("kernel", "gamma", "normalize", "fit_intercept")
CHOICES = {
    "margin": [0.0, 0.0, 0.3, 1.7],
    "diagonal": ["gram", "gram", "self", "past", "fixed"],
    "regularization": [0.5, 3.0, 50.0],
    "refresh": [True, False],
    "budget": [1, 2, 5, 9],
    "task_budget": [1, 2, 4, 12],
    "warmup": [0, 35],
    "floor": [0.0, 0.1],
    "normalize": [True, False],
    "fit_intercept": [True, False, False],
}


def random_case(name, kernel_name, layout, seed):
    rng = np.random.default_rng([seed, *f"{name} {kernel_name} {layout}".encode()])
    model = make_learner(name, kernel=kernel_name, gamma=0.4, scale=False)
    for key, values in (dict(model.grid) | CHOICES).items():
        if key in model.get_params():
            model.set_params(**{key: values[rng.integers(len(values))]})
    if name == "forgetron" and kernel_name == "linear":
        model.set_params(normalize=True)
    if kernel_name == "rbf":
        # Equally distant entries cancel, and rounding would decide whether that sum is above 0.
        model.set_params(margin=model.margin + 1e-9)
    n_rows = 70
    if layout == "dense":
        X = 0.5 * rng.normal(size=(n_rows, 8)) * (rng.random((n_rows, 8)) < 0.8)
    else:
        X = thin_rows(rng, n_rows, 150, 6, skew=4).toarray()
    X[rng.integers(n_rows)] = 0
    # Tasks keep arriving until late, and are renumbered in order of arrival.
    drawn = rng.integers(2 + np.arange(n_rows) // 14)
    tasks = np.argsort(np.argsort(np.unique(drawn, return_index=True)[1]))
    tasks = tasks[np.unique(drawn, return_inverse=True)[1]]
    return model, X, rng.choice([-1, 1], n_rows), tasks


def reference_for(model, X):
    params = model.get_params()
    gram = kernel.gram_matrix(X, *(params.pop(key) for key in FEATURE_PARAMETERS))
    return REFERENCES[type(model).__name__](gram, **params)


def stored_as(X, layout):
    if layout == "dense":
        return X
    matrix = sparse.csr_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(layout), matrix.indptr.astype(layout)
    return matrix


def assert_same_model(model, X, y, tasks, given):
    reference = reference_for(model, X)
    scores = np.array([reference.play(row, tasks[row], y[row]) for row in range(len(y))])
    model.fit(given, y, tasks, classes=[-1, 1])
    close = {"rtol": 1e-8, "atol": 1e-9}
    assert_allclose(model.round_scores_, scores, **close)
    assert_array_equal(model.round_predictions_, np.where(model.round_scores_ >= 0, 1, -1))
    assert model.n_support_ == len(reference.support)
    assert_allclose(model.task_relations_, reference.omega(), **close)
    table = [[reference.score(row, k) for k in range(reference.n_tasks)] for row in range(6)]
    assert_allclose(model.decision_function(given[:6]), table, **close)
    unseen = [reference.score(row, None) for row in range(6)]
    assert_allclose(model.decision_function(given[:6], "new"), unseen, **close)
    return reference


@pytest.mark.parametrize("layout", ["dense", "int32", "int64"])
@pytest.mark.parametrize("kernel_name", ["linear", "rbf"])
@pytest.mark.parametrize("name", NAMES)
def test_each_round_equals_the_reference(name, kernel_name, layout):
    for seed in range(3):
        model, X, y, tasks = random_case(name, kernel_name, layout, seed)
        assert_same_model(model, X, y, tasks, stored_as(X, layout))
        assert model.features_.is_thin == (layout != "dense")


@pytest.mark.parametrize("kernel_name", ["linear", "rbf"])
@pytest.mark.parametrize(
    ("name", "params"), [("ookla-exp", {"rescale": False}), ("omtrl", {"covariance": "root"})]
)
def test_the_other_forms_of_a_relation_equal_the_reference(name, params, kernel_name):
    for seed in range(3):
        model, X, y, tasks = random_case(name, kernel_name, "dense", seed)
        assert_same_model(model.set_params(**params), X, y, tasks, X)


def test_exponential_relations_do_not_overflow_without_rescaling():
    X, y, tasks = related_stream(0, 200)[:3]
    plain, rescaled = (
        make_learner("ookla-exp", regularization=1e-6, rescale=rescale).fit(X, y, tasks)
        for rescale in (False, True)
    )
    assert np.isfinite(plain.round_scores_).all()
    assert_array_equal(plain.predict(X, tasks), rescaled.predict(X, tasks))


@pytest.mark.parametrize("name", ["budget-okl", "budget-ookla", "two-stage-ookla"])
def test_refreshing_equals_the_reference(name):
    X, y, _, _ = related_stream(0, 250, n_features=10, n_tasks=1, wrong=0.3)
    model = small(name, scale=False, normalize=True, fit_intercept=False, budget=3, margin=1.0)
    if name == "two-stage-ookla":
        model.set_params(task_budget=2, budget=4, regularization=50.0)
    reference = assert_same_model(model, X, 2 * y - 1, np.arange(250) % 2, X)
    assert reference.n_refreshes > 0


def test_projections_of_margin_errors_equal_the_reference():
    """In two dimensions most examples lie near the span, so each bound on the step binds."""
    X, y, _, _ = related_stream(0, 250, n_features=2, n_tasks=1, wrong=0.1)
    model = small("projectron", kernel="rbf", gamma=0.4, threshold=0.3, **PLAIN)
    assert_same_model(model, X, 2 * y - 1, np.arange(250) % 2, X)


@pytest.mark.parametrize("name", ["perceptron", "foml", "ookla-sum", "osmtl"])
def test_many_tasks_over_a_large_vocabulary_equal_the_reference(name):
    """Here the task sums are lists, unless they are full by nature."""
    rng = np.random.default_rng(0)
    given = thin_rows(rng, 130, 70_000, 8, skew=12)
    X = given[:, np.unique(given.indices)].toarray()
    tasks = np.append(np.arange(70), rng.integers(8, size=60))
    model = make_learner(name, **PLAIN)
    assert_same_model(model, X, rng.choice([-1, 1], 130), tasks, given)


@pytest.mark.parametrize("layout", ["dense", "int32"])
@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("budget-okl", {"prior_relation": 0.5}),
        ("budget-ookla", {"prior_relation": 0.5}),
        ("budget-ookla", {"budget": 20}),
        ("two-stage-ookla", {"prior_relation": 0.5}),
        ("pa", {"kernel": "rbf"}),
    ],
    ids=str,
)
def test_tasks_that_own_few_of_the_entries_equal_the_reference(name, params, layout):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 6)) if layout == "dense" else thin_rows(rng, 200, 150, 6).toarray()
    tasks = np.where(np.arange(200) % 4, rng.integers(1 + np.arange(200) // 4), np.arange(200) // 4)
    model = small(name, gamma=0.4, margin=0.3, **PLAIN, **params)
    assert_same_model(model, X, rng.choice([-1, 1], 200), tasks, stored_as(X, layout))


@pytest.mark.parametrize("layout", ["dense", "int32"])
@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("perceptron", Perceptron()),
        ("pa", SGDClassifier(learning_rate="pa1", eta0=1.0, penalty=None)),
    ],
)
def test_one_task_equals_scikit_learn(name, peer, layout):
    X, y, _, _ = related_stream(1, 300, n_tasks=1, wrong=0.1)
    X = stored_as(0.2 * X, layout)
    peer.set_params(max_iter=1, tol=None, shuffle=False, fit_intercept=False).fit(X, y)
    model = make_learner(name, **PLAIN).fit(X, y)
    assert_allclose(model.decision_function(np.eye(20)), peer.coef_[0], atol=1e-12)

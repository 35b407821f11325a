"""Every solver, from the same hyperparameters, must give the reference's scores."""

from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from lmtl.arrays import as_dense
from lmtl.learners.auto._lookups import sparse_entries
from lmtl.learners.auto.encoders import Centred, Scaled
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.process import features, posterior, routes
from lmtl.learners.auto.process.covariance import Prior, TaskCovariance
from lmtl.learners.auto.process.kernel import Kernel, View
from lmtl.learners.auto.process.posterior import classify, regress
from lmtl.learners.auto.process.routes import ExactRoute, FeatureRoute, choose_route
from lmtl.samples import Samples
from lmtl.task_ids import UNSEEN
from tests.reference import auto as reference

N_TASKS = 8


def as_given(n_columns):
    return Centred(np.arange(n_columns), np.zeros(n_columns), np.ones(n_columns))


class Problem:
    """Three dense columns beside sparse ones. The last task has no example."""

    def __init__(self, is_wide, n_sparse):
        rng = np.random.default_rng(1)
        words = sparse.random_array((70, n_sparse), density=3 / n_sparse, rng=rng).toarray()
        X = np.hstack([rng.normal(size=(70, 3)), words])
        X, self.new = X[:60], X[60:]
        if is_wide:
            rows, tasks = np.nonzero(rng.random((60, N_TASKS - 1)) < 0.6)
        else:
            rows, tasks = np.arange(60), np.arange(60) % (N_TASKS - 1)
        y = rng.choice([-1.0, 1.0], len(rows))
        self.X, self.examples = Examples.gather(Samples(X, y, rows, tasks, N_TASKS, is_wide))
        scaled = Scaled(np.arange(3, 3 + n_sparse), rng.uniform(0.5, 1, n_sparse))
        views = [View("words", 0.5), View("numbers", 0.2), View("numbers", 0.3, 0.7)]
        self.kernel = Kernel({"numbers": as_given(3), "words": scaled}, views)
        slopes = TaskCovariance(0.4, rng.normal(size=(N_TASKS, 2)) / 2)
        self.prior = Prior(slopes, TaskCovariance.of_intercepts(0.3, N_TASKS))

    def route(self, name):
        kernel = self.kernel.compact()
        if name in ("features", "small tasks"):
            with patch.object(routes, "_SMALL_TASK", 0 if name == "features" else np.inf):
                return FeatureRoute(kernel, self.X, self.examples, np.arange(len(self.X)), 1e-12)
        return ExactRoute(kernel, self.X, self.examples, is_direct=name == "direct")

    def covariance(self, X, tasks):
        """Between these rows and the examples."""
        left, right = (
            {name: as_dense(rows) for name, rows in self.kernel.encode(each).items()}
            for each in (X, self.X[self.examples.rows])
        )
        k = reference.kernel(self.kernel.views, left, right)
        return reference.covariance(k, self.prior.slopes.matrix(), 0.3, tasks, self.examples.tasks)

    def own_covariance(self):
        return self.covariance(self.X[self.examples.rows], self.examples.tasks)

    def check_scores(self, route, alpha):
        by_task = [self.covariance(self.new, np.full(10, task)) @ alpha for task in range(N_TASKS)]
        expected, predictor = np.column_stack(by_task), route.predictor(self.prior)
        tasks = np.array([*range(N_TASKS), UNSEEN, 2])
        paired = np.column_stack([expected, expected.mean(axis=1)])[np.arange(10), tasks]
        for new in (self.new, sparse.csr_array(self.new)):
            assert_allclose(predictor.scores(new, None), expected, atol=2e-4)
            assert_allclose(predictor.scores(new, tasks), paired, atol=2e-4)


# With 5,000 sparse columns the features' route solves the dual, and with 20 the primal.
shapes = pytest.mark.parametrize(
    "shape", [(False, 20), (True, 20), (False, 5000), (True, 5000)], ids=str
)


@shapes
@pytest.mark.parametrize("name", ["direct", "iterative", "features", "small tasks"])
def test_regression(shape, name):
    problem = Problem(*shape)
    route, y = problem.route(name), problem.examples.y
    assert regress(route, problem.prior, y, 0.2, np.ones(len(y)))[1]
    problem.check_scores(route, np.linalg.solve(problem.own_covariance() + 0.2 * np.eye(len(y)), y))


@shapes
@pytest.mark.parametrize("name", ["iterative", "features", "small tasks"])
def test_classification_with_examples_held_out_and_then_with_all(shape, name, monkeypatch):
    monkeypatch.setattr(posterior, "_SETTLED_PROBABILITY", 1e-7)
    problem = Problem(*shape)
    route, y, K = problem.route(name), problem.examples.y, problem.own_covariance()
    for is_seen in (np.arange(len(y)) % 4 > 0, np.ones(len(y), bool)):
        latent, converged = classify(route, problem.prior, y, -0.4, 1.0 * is_seen)
        alpha = np.zeros(len(y))
        alpha[is_seen] = reference.probit_mode(K[np.ix_(is_seen, is_seen)], y[is_seen], -0.4)
        assert converged
        assert_allclose(latent, K @ alpha, atol=2e-4)
    problem.check_scores(route, alpha)


@pytest.mark.parametrize("name", ["direct", "iterative", "features", "small tasks"])
def test_regression_with_weights_of_which_some_are_zero(name):
    problem = Problem(False, 20)
    route, y, K = problem.route(name), problem.examples.y, problem.own_covariance()
    weights = np.arange(len(y)) % 4 / 2
    seen = np.flatnonzero(weights)
    alpha = np.linalg.solve(K[np.ix_(seen, seen)] + np.diag(0.2 / weights[seen]), y[seen])
    assert_allclose(
        regress(route, problem.prior, y, 0.2, weights)[0], K[:, seen] @ alpha, atol=0.01
    )


def test_variance_that_the_landmarks_miss_counts_as_noise():
    problem = Problem(False, 20)
    route, y = problem.route("features"), problem.examples.y
    route.missed_variance = 0.5
    regress(route, problem.prior, y, 0.2, np.ones(len(y)))
    noise = 0.2 + 0.5 * problem.prior.slopes.matrix().diagonal().mean()
    alpha = np.linalg.solve(problem.own_covariance() + noise * np.eye(len(y)), y)
    problem.check_scores(route, alpha)


def test_features_too_many_to_rotate(monkeypatch):
    monkeypatch.setattr(features, "_MOST_ROTATED", 0)
    test_regression((False, 20), "features")


@pytest.mark.parametrize(("n_tasks", "route"), [(100, ExactRoute), (2000, FeatureRoute)])
def test_very_many_labels_on_shared_rows_go_to_the_primal(n_tasks, route):
    rng = np.random.default_rng(0)
    rows, tasks = np.nonzero(np.ones((60, n_tasks)))
    samples = Samples(rng.normal(size=(60, 1)), np.ones(len(rows)), rows, tasks, n_tasks, True)
    kernel = Kernel({"x": as_given(1)}, [View("x", 1)])
    assert type(choose_route(kernel, *Examples.gather(samples), 1.0, None, rng)) is route


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_sparse_entries(dtype):
    table = sparse.random_array((30, 12), density=0.2, rng=0, format="csr")
    rows, columns = np.indices(table.shape).reshape(2, -1)
    parts = table.data, table.indices.astype(dtype), table.indptr.astype(dtype)
    assert sparse_entries(*parts, rows, columns).tolist() == table.toarray().ravel().tolist()


def test_worked_example():
    X, tasks = np.array([[1.0], [-1.0], [1.0], [-1.0]]), np.array([0, 0, 1, 1])
    y = np.array([1.0, -1, -1, 1])
    X, examples = Examples.gather(Samples(X, y, np.arange(4), tasks, 2, False))
    slopes = TaskCovariance.mix(np.array([0.5, 0, 0, 0.5]), np.zeros((2, 0)), np.array([[1], [-1]]))
    prior = Prior(slopes, TaskCovariance.of_intercepts(1, 2))
    route = ExactRoute(Kernel({"x": as_given(1)}, [View("x", 1)]), X, examples, is_direct=True)
    regress(route, prior, y, 1.0, np.ones(4))
    assert_allclose(route.solver.alpha, y / 4)
    scores = route.predictor(prior).scores(np.ones((3, 1)), np.array([0, 1, UNSEEN]))
    assert_allclose(scores, [0.75, -0.75, 0], atol=1e-12)

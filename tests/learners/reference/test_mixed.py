"""`mixed` against statsmodels, and its posterior against the dense formulas."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import ndtr
from statsmodels.genmod.bayes_mixed_glm import PoissonBayesMixedGLM
from statsmodels.regression.mixed_linear_model import MixedLMParams

from lmtl import InputError
from lmtl.learners import Mixed
from lmtl.learners.mixed.posterior import Posterior, Terms

pytestmark = pytest.mark.filterwarnings("ignore:::statsmodels")
CLASSICAL = {"fixed_variance": 1e4, "tol": 1e-8, "max_iter": 500}


def draw(n_tasks=40, size=12, slope_spread=0.5):
    """Standardised rows, their tasks and their true scores."""
    rng = np.random.default_rng(0)
    X, tasks = rng.normal(size=(n_tasks * size, 2)), np.arange(n_tasks).repeat(size)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    level, slope = 0.7 * rng.normal(size=n_tasks), slope_spread * rng.normal(size=n_tasks)
    return X, tasks, 0.3 + level[tasks] + (0.6 + slope[tasks]) * X[:, 0] - 0.4 * X[:, 1], rng


def test_random_intercepts_and_slopes_are_those_of_statsmodels():
    X, tasks, scores, rng = draw()
    y, design = scores + rng.normal(size=len(X)), sm.add_constant(X)
    independent = MixedLMParams.from_components(np.ones(3), np.eye(2))
    theirs = sm.MixedLM(y, design, tasks, design[:, :2]).fit(free=independent, gtol=1e-9)
    ours = Mixed(max_slopes=1, **CLASSICAL).fit(X, y, tasks)
    variances = ours.intercept_variance_, ours.slope_variances_[0], ours.noise_variance_
    assert_allclose(variances, [*np.diag(theirs.cov_re), theirs.scale], rtol=2e-3)
    assert_allclose(ours.predict(X, tasks), theirs.fittedvalues, atol=2e-3)
    assert_allclose(ours.predict(X, "new"), design @ theirs.fe_params, atol=2e-3)
    assert_allclose(X @ ours.coef_.T + ours.intercept_, ours.predict(X))


def test_counts_are_near_those_of_statsmodels():
    X, tasks, scores, rng = draw(slope_spread=0)
    y, design, members = rng.poisson(np.exp(scores)), sm.add_constant(X), np.eye(40)[tasks]
    theirs = PoissonBayesMixedGLM(y, design, members, np.zeros(40, int), fe_p=10).fit_vb()
    ours = Mixed(max_slopes=0, problem="count", **CLASSICAL).fit(X, y, tasks)
    assert_allclose(ours.coef_[0], theirs.fe_mean[1:], atol=0.01)
    assert_allclose(ours.intercept_, theirs.fe_mean[0] + theirs.vc_mean, atol=0.08)


def test_with_one_task_it_is_the_probit_regression_of_statsmodels():
    X, _, scores, rng = draw(size=50)
    y = rng.random(len(X)) < ndtr(scores)
    theirs = sm.Probit(y, sm.add_constant(X)).fit(disp=False)
    assert_allclose(
        Mixed(**CLASSICAL).fit(X, y).predict_proba(X)[:, 1], theirs.predict(), atol=3e-3
    )


def test_the_variance_between_tasks_is_found_from_few_yes_or_no_labels():
    X, tasks, scores, rng = draw(1500, 4, slope_spread=0)
    model = Mixed(max_slopes=0).fit(X, rng.random(len(X)) < ndtr(scores), tasks)
    assert model.intercept_variance_ == pytest.approx(0.7**2, rel=0.2)


def test_a_long_tail_does_not_send_a_task_astray():
    rng = np.random.default_rng(0)
    tasks = np.arange(1200) % 150
    logs = rng.normal(size=150)[tasks, None] + rng.normal(size=(1200, 3)) / 2
    X, y = np.exp(logs), logs.mean(axis=1) + rng.normal(size=1200) / 4
    model = Mixed().fit(X[:600], y[:600], tasks[:600])
    assert not model.slope_variances_.any()
    assert np.mean((model.predict(X[600:], tasks[600:]) - y[600:]) ** 2) < 0.3 * y.var()


def test_the_posterior_is_the_dense_one():
    rng = np.random.default_rng(0)
    terms = Terms(rng.normal(size=(30, 4)), rng.normal(size=(30, 2)), rng.integers(5, size=30), 6)
    shared, own, target = rng.random(4), rng.random(2), rng.normal(size=30)
    precision = rng.random(30) * (np.arange(30) > 4)
    found = Posterior(terms, shared, own, target, precision)
    design, prior = np.hstack([terms.shared, terms.by_task.toarray()]), [*shared, *np.tile(own, 6)]
    covariance = np.linalg.inv(design.T * precision @ design + np.diag(np.reciprocal(prior)))
    weights, freedom = covariance @ design.T @ (precision * target), 1 - np.diag(covariance) / prior
    assert_allclose(np.append(found.shared, found.own), weights, atol=1e-12)
    assert_allclose(found.scores, design @ weights)
    assert_allclose(found.variances, np.diag(design @ covariance @ design.T))
    assert_allclose(found.shared_freedom(), freedom[:4])
    assert_allclose(found.own_freedom(), freedom[4:].reshape(6, 2).sum(axis=0))


def test_too_many_columns_are_refused():
    with pytest.raises(InputError, match="at most 2,000 columns"):
        Mixed().fit(np.random.default_rng(0).random((3, 2001)), [1.0, 2, 3])

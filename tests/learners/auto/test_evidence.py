from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.process._inverse import invert
from lmtl.learners.auto.process.evidence import INTERCEPT, NOISE, Block
from lmtl.learners.auto.process.kernel import View
from lmtl.learners.likelihoods import probit_site
from tests.reference import auto as reference

VIEWS = [View("a", 1), View("b", 1, 1)]
SCRATCH = np.full(2000, 7.0)
THETA = np.array([0.5, 0.3, 0.7, 0.4, 0.2, 0.6, 0.8, 0.3, 1.0, 0.4])


def one_row_each(tasks, y):
    rows = np.arange(len(y))
    return Examples(
        rows,
        np.asarray(tasks),
        np.asarray(y, float),
        rows,
        rows,
        np.ones(len(y)),
        len(y),
        max(tasks) + 1,
    )


class Problem:
    def __init__(self, offset):
        rng = np.random.default_rng(0)
        self.tasks = np.repeat([0, 2, 3], [5, 1, 8])
        self.y = rng.normal(size=14) if offset is None else rng.choice([-1.0, 1.0], 14)
        self.encoded = {"a": rng.normal(size=(14, 3)), "b": rng.normal(size=(14, 2))}
        self.factors = rng.normal(size=(4, 1)), rng.normal(size=(4, 2))
        examples = one_row_each(self.tasks, self.y)
        self.block = Block(examples, self.encoded, VIEWS, self.factors, offset)

    def covariance(self, theta):
        S, R = (L @ L.T for L in self.factors)
        omega = theta[0] * np.eye(4) + theta[1] + theta[2] * S + theta[3] * R
        views = [replace(VIEWS[0], weight=theta[6]), View("b", theta[7], theta[9])]
        k = reference.kernel(views, self.encoded, self.encoded)
        return reference.covariance(k, omega, theta[INTERCEPT], self.tasks, self.tasks)


def log_derivatives(function, step=1e-5):
    nudges = np.exp(step * np.eye(len(THETA)))
    return np.array([(function(THETA * n) - function(THETA / n)) / (2 * step) for n in nudges])


def test_worked_example():
    examples = one_row_each([0, 0, 1, 1], [1, -1, -1, 1])
    factors = np.zeros((2, 0)), np.array([[1.0], [-1.0]])
    encoded = {"a": np.array([[1.0], [-1.0], [1.0], [-1.0]])}
    block = Block(examples, encoded, [View("a", 1)], factors, None)
    slopes = block.step(np.array([0.5, 0, 0, 0.5, 1, 1, 1, 1]), SCRATCH)
    chosen = [0, 3, NOISE]
    assert_allclose(slopes.fit[chosen] / slopes.cost[chosen], [1 / 3, 1, 21 / 103])


@pytest.mark.parametrize("size", [1, 23, 24, 101])
def test_invert_reads_and_writes_the_lower_triangle(size):
    rows = np.random.default_rng(0).normal(size=(size, 2 * size))
    matrix = np.tril(rows @ rows.T) + np.triu(np.full((size, size), 7.0), 1)
    invert(matrix)
    assert_allclose(matrix, np.tril(np.linalg.inv(rows @ rows.T)), atol=1e-13)
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        invert(-np.eye(size))


def test_first_site():
    assert_allclose(probit_site(np.ones(1), 0, np.zeros(1)), [[np.sqrt(np.pi / 2)], [np.pi / 2]])


@pytest.mark.parametrize("case", [(1, 0.3, -1.2, 2.0), (-1, -0.5, 0.4, 0.3), (-1, 1.0, 3.0, 5.0)])
def test_site_matches_the_moments_of_the_tilted_distribution(case):
    _, _, mean, variance = case
    target, noise = probit_site(*case)
    spread = 1 / (1 / variance + 1 / noise)
    moments = spread * (mean / variance + target / noise), spread
    assert_allclose(moments, reference.tilted_moments(*case), rtol=1e-7)


def test_site_stays_finite_far_on_either_side():
    target, noise = probit_site(np.ones(4), 0, np.array([-1e4, -40, 40, 1e4]))
    assert np.isfinite(target).all() and (noise >= 1).all()


def test_slopes_are_the_derivatives_of_the_evidence():
    problem = Problem(None)
    slopes = problem.block.step(THETA, SCRATCH)

    def evidence(theta):
        return reference.log_evidence(problem.covariance(theta), [theta[NOISE]] * 14, problem.y)

    def total(theta):
        return problem.covariance(theta) + theta[NOISE] * np.eye(14)

    assert_allclose((slopes.fit - slopes.cost) / 2, log_derivatives(evidence), atol=1e-7)
    moved = log_derivatives(total) @ np.linalg.solve(total(THETA), problem.y)
    assert_allclose(slopes.curvature, moved @ np.linalg.solve(total(THETA), moved.T), atol=1e-7)


def test_parallel_sites_settle_where_sequential_ones_do():
    problem, theta = Problem(0.3), np.where(np.arange(len(THETA)) == NOISE, 1, THETA)
    for _ in range(60):
        slopes = problem.block.step(theta, SCRATCH)
    target, noise = reference.expectation_propagation(problem.covariance(THETA), problem.y, 0.3)
    expected = log_derivatives(
        lambda t: reference.log_evidence(problem.covariance(t), noise, target)
    )
    rise = (slopes.fit - slopes.cost) / 2
    assert_allclose(np.delete(rise, NOISE), np.delete(expected, NOISE), atol=1e-5)


def test_column_slopes_are_those_of_the_evidence():
    problem, step = Problem(None), 1e-6
    problem.block.step(THETA, SCRATCH)
    fit, cost = problem.block.column_slopes(1, VIEWS[1], THETA[9], SCRATCH)
    rows = problem.encoded["b"]

    def deviance(log_squares):
        problem.encoded["b"] = rows * np.exp(log_squares / 2)
        C = problem.covariance(THETA) + THETA[NOISE] * np.eye(14)
        return np.array([-problem.y @ np.linalg.solve(C, problem.y), np.linalg.slogdet(C)[1]])

    expected = [(deviance(nudge) - deviance(-nudge)) / (2 * step) for nudge in step * np.eye(2)]
    assert_allclose(np.transpose([fit, cost]), expected, rtol=1e-5)

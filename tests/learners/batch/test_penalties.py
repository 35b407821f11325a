from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from lmtl.learners.batch._loss import mean_losses
from lmtl.learners.batch._regroup import GroupSearch
from lmtl.learners.batch.kang import regroup
from lmtl.learners.batch.penalties import SMOOTHING, grouped_trace_norms, relaxed_clusters
from lmtl.samples import group_by
from tests.reference import batch as reference

SHAPES = [(7, 12), (7, 7), (7, 2)]
GROUPS = np.array([0, 0, 2, 0, 2, 0, 1])


def weights(shape):
    return np.random.default_rng(0).normal(size=shape)


def test_worked_example():
    """At W = diag(3, 2) and ρ₁ = ρ₂ = k = 1, M's eigenvalues are 0.8 and 0.2."""
    penalty = relaxed_clusters(np.diag([3.0, 2.0]), n_groups=1, strength=1, sharing=1)
    assert penalty.value == pytest.approx(50 / 3)
    assert_allclose(penalty.gradient, np.diag([4 * 3 / 1.8, 4 * 2 / 1.2]))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("k", [1, 3, 7])
@pytest.mark.parametrize("sharing", [0.3, 10])
def test_ccmtl_and_caso_are_this_one_function(shape, k, sharing):
    W = weights(shape)
    ours = relaxed_clusters(W, k, 0.2, sharing)
    for matrix, gradient in [(W.T, ours.gradient.T), (W, ours.gradient)]:
        value, expected = reference.ccmtl_penalty(matrix, k, 0.2 * sharing, 0.2)
        assert ours.value == pytest.approx(value)
        assert_allclose(gradient, expected, atol=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_kang_penalty_equals_its_definition(shape):
    W = weights(shape)
    ours = grouped_trace_norms(W, group_by(GROUPS), 0.2)
    value, gradient = reference.kang_penalty(W.T, GROUPS, 0.2)
    assert ours.value == pytest.approx(value)
    assert_allclose(ours.gradient, gradient.T, atol=1e-8)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "penalty",
    [
        partial(grouped_trace_norms, groups=group_by(GROUPS), strength=0.2),
        partial(relaxed_clusters, n_groups=1, strength=0.2, sharing=3),
    ],
)
def test_gradient_equals_finite_differences(shape, penalty):
    W = weights(shape)
    expected = approx_fprime(W.ravel(), lambda x: penalty(x.reshape(shape)).value, 1e-7)
    assert_allclose(penalty(W).gradient.ravel(), expected, atol=1e-5)


def test_logistic_loss_over_many_examples_and_huge_margins():
    scores = np.append(weights(5000), [800, -800, 3])
    y = np.append(np.sign(weights(10_000)[5000:]), [1, 1, 0])
    slopes, curvatures = scores.copy(), np.empty(len(y))
    loss = mean_losses(slopes, curvatures, y, np.array([0, len(y)]), np.array([0.5]), False)
    losses = np.logaddexp(0, -(y * scores)[:-1])
    assert loss == pytest.approx(losses.sum() / 2, rel=1e-13)
    right = np.exp(-losses)
    assert_allclose(slopes, np.append(-y[:-1] * (1 - right) / 2, 0), atol=1e-15)
    assert_allclose(curvatures, np.append(right * (1 - right) / 2, 0), atol=1e-15)


@pytest.mark.parametrize("shape", [(9, 9), (9, 2)])
@pytest.mark.parametrize("start", [[0] * 9, [2, 1, 1, 0, 2, 1, 1, 1, 0]])
def test_search_moves_as_the_reference_does(shape, start):
    W, groups = weights(shape), np.array(start)
    cost = GroupSearch(W, 3, SMOOTHING).descend(groups)
    assert groups.tolist() == reference.descend(W.T, start, 3)
    assert cost == pytest.approx(reference.kang_penalty(W.T, groups, 1)[0])


def test_ties_stay():
    groups = np.array([1, 0, 1])
    GroupSearch(np.zeros((3, 2)), 2, SMOOTHING).descend(groups)
    assert groups.tolist() == [1, 0, 1]


def test_random_starts_escape_a_local_optimum():
    W = weights((9, 12))
    stuck = np.array(reference.descend(W.T, [0] * 9, 3))
    found = regroup(W, stuck, 3, np.random.default_rng(0))
    assert reference.descend(W.T, found, 3) == found.tolist()
    assert reference.kang_penalty(W.T, found, 1)[0] < reference.kang_penalty(W.T, stuck, 1)[0] - 0.1


@pytest.mark.parametrize("shape", [(24, 8), (24, 24), (40, 2)])
@pytest.mark.parametrize("size", [0.003, 1, 1000])
def test_search_moves_as_the_reference_does_while_groups_grow_past_the_features(shape, size):
    """The smallest weights are of the smoothing's own size."""
    W = size * np.random.default_rng(0).normal(size=shape)
    groups = np.zeros(len(W), np.intp)
    cost = GroupSearch(W, 3, SMOOTHING).descend(groups)
    assert groups.tolist() == reference.descend(W.T, [0] * len(W), 3)
    assert cost == pytest.approx(reference.kang_penalty(W.T, groups, 1)[0])


def test_search_finds_planted_groups_in_weights_that_dwarf_the_smoothing():
    rng, planted = np.random.default_rng(0), np.arange(30) % 3
    W = 1e12 * rng.normal(size=(30, 1)) * rng.normal(size=(3, 6))[planted]
    assert regroup(W, np.zeros(30, np.intp), 3, rng).tolist() == planted.tolist()

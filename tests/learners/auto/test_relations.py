import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from lmtl.learners.auto.relations import factor
from tests.reference import auto as reference


@pytest.mark.parametrize(("n_tasks", "tolerance"), [(30, 1e-10), (300, 0.05)])
def test_factor_matches_the_reference(n_tasks, tolerance):
    rng = np.random.default_rng(0)
    signal = 2 * rng.normal(size=(n_tasks, 3)) @ rng.normal(size=(3, 40))
    real, null = signal + rng.normal(size=signal.shape), 3 * rng.normal(size=signal.shape)
    blocks = [[M[:, :25], sparse.csr_array(M[:, 25:])] for M in (real, null)]
    L = factor(*blocks, n_tasks, rng)
    assert L.shape[1] == 3
    assert_allclose(L @ L.T, reference.relations(real, null), atol=tolerance)


def test_profiles_no_better_than_chance_give_no_factor():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(10, 50))
    assert factor([noise], [noise], 10, rng).shape == (10, 0)


def test_a_task_with_no_profile_is_related_to_none():
    real = np.array([[1.0, 0], [0, 0], [-2, 0]])
    L = factor([real], [0.1 * real], 3, np.random.default_rng(0))
    assert_allclose(L @ L.T, 1.5 * np.outer([1, 0, -1], [1, 0, -1]), atol=1e-12)

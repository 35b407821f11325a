import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from lmtl.learners.auto.columns import choose_encoders
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.process import relations
from lmtl.learners.auto.process.kernel import Kernel
from lmtl.learners.auto.process.relations import Relations, factor
from lmtl.samples import Samples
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


def relate(n_features, task_means=0):
    """S and R for six tasks. The first three share their inputs, and the even ones their slope."""
    rng, tasks = np.random.default_rng(0), np.arange(6).repeat(20)
    causes = rng.normal(size=(120, 2)) + np.where(tasks < 3, 2, -2)[:, None] * [1, 0]
    X = causes @ rng.normal(size=(2, n_features)) + 0.1 * rng.normal(size=(120, n_features))
    y = causes[:, 1] * (-1.0) ** tasks + task_means * tasks
    X, examples = Examples.gather(Samples(X, y, np.arange(120), tasks, 6, False))
    kernel = Kernel.initial(choose_encoders(X, 6))
    found = Relations(kernel, X, kernel.encode(X), np.arange(30))
    return [L @ L.T for L in (found.by_inputs(examples, rng), found.by_labels(examples, rng))]


def test_inputs_and_labels_each_show_their_own_groups():
    S, R = relate(10)
    assert np.sign(S[0]).tolist() == [1, 1, 1, -1, -1, -1]
    assert np.sign(R[0]).tolist() == [1, -1, 1, -1, 1, -1]


def test_a_tasks_mean_label_plays_no_part():
    assert_allclose(relate(10, task_means=50), relate(10), atol=1e-9)


def test_the_row_space_of_wide_data_gives_the_same_relations(monkeypatch):
    reduced = relate(400)
    monkeypatch.setattr(relations, "reduce_features", lambda X: (X, None))
    assert_allclose(reduced, relate(400), atol=1e-9)

"""The compiled learners follow their slow references through new and returning tasks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lmtl import make_learner
from tests.reference import lifelong

CASES = [
    ("tree", {}),
    ("tree", {"n_partitions": 2, "prior_precision": 10.0, "decay": 5.0}),
    ("lilelopam", {}),
    ("lilelopam", {"n_partitions": 2, "task_penalty": 0.5, "alpha": 3.0}),
    ("lilelopam", {"rule": "thesis"}),
    ("lilelopam", {"rule": "thesis", "n_partitions": 3, "task_penalty": 0.5, "learning_rate": 1}),
    ("supervised-partition", {}),
    ("supervised-partition", {"task_penalty": 0.5, "region_penalty": 0.05, "max_depth": 9}),
    ("supervised-partition", {"rule": "thesis", "task_penalty": 0.5, "leaf_sparsity": 0.1}),
    ("kmeans-partition", {}),
    ("kmeans-partition", {"rule": "thesis", "leaf_damping": 30.0, "split_threshold": 1.0}),
    ("ella", {}),
    ("ella", {"n_basis": 3, "code_penalty": 0.1, "task_penalty": np.inf}),
    ("ella", {"code_penalty": 0.01, "basis_penalty": 0.01, "task_penalty": 0.5}),
]


def follow(name, parameters, d, order, classification=False):
    rng = np.random.default_rng(0)
    weights = rng.normal(rng.normal(size=(3, d))[rng.integers(3, size=max(order) + 1)], 0.3)
    model = make_learner(name, scale=False, **parameters)
    reference = getattr(lifelong, type(model).__name__)(**model.get_params())
    for task in order:
        X = rng.normal(size=(4 * d, d))
        y = rng.normal(X @ weights[task] + task)
        y = y > task if classification else y
        model.partial_fit(X, y, task)
        reference.partial_fit(X, y, task)
    assert model.converged_
    assert_allclose(model.coef_, reference.coef(), atol=1e-3 if classification else 1e-5)
    return model, reference


@pytest.mark.parametrize(("name", "parameters"), CASES)
def test_new_and_returning_tasks(name, parameters):
    order = [0, 0, 1, 2, 3, 2, 4, 5, 0, 6, 7, 8, 3, 9, 10, 11, 1, 5, 7, 12, 9, 4]
    model, reference = follow(name, parameters, 4, order)
    for task in reference.tasks:
        reference.depart(task)
        reference.arrive(task)
    assert_allclose(model.consolidate().coef_, reference.coef(), atol=1e-5)
    if hasattr(reference, "paths"):
        assert model.task_regions_.tolist() == [reference.paths[t][-1] for t in model.tasks_]
    if hasattr(reference, "root"):
        leaves = sorted(sorted(leaf.members) for leaf in reference.root.leaves())
        assert sorted(sorted(region.tasks) for region in model.tree_ if region.tasks) == leaves


@pytest.mark.parametrize("name", ["tree", "lilelopam", "supervised-partition", "ella"])
def test_classification(name):
    follow(name, {"buffer_size": 0}, 4, [0, 1, 2, 3, 1, 4, 5, 0], classification=True)


def test_a_leaf_compares_a_task_with_its_newest_members_only():
    X = np.array([[-1.0], [1.0]])

    def n_regions(n_between):
        """One early outlier hides the last one, until it is no longer among the newest 64."""
        slopes = np.concatenate([[0, 3], np.resize([0.1, -0.1, 0.2], n_between), [2]])
        model = make_learner("supervised-partition", scale=False, split_threshold=20.0)
        return len(model.fit(X, X * slopes).tree_)

    assert [n_regions(63), n_regions(64)] == [1, 3]


@pytest.mark.parametrize("name", ["lilelopam", "supervised-partition"])
def test_features_enough_for_the_library_routines(name):
    follow(name, {}, 26, [0, 1, 2, 1])


@pytest.mark.parametrize(("n_tasks", "has_system"), [(10, False), (12, False), (15, True)])
def test_ella_by_conjugate_gradients_and_after_the_switch_to_a_factorisation(n_tasks, has_system):
    parameters = {"n_basis": 10, "code_penalty": 0.1, "basis_penalty": 0.01}
    model, _ = follow("ella", parameters, 40, [*range(n_tasks), 3])
    assert bool(model._basis_.quadratic.size) == has_system

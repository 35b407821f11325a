import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from lmtl import make_learner
from lmtl.folds import Folds
from lmtl.learners.base import Learner
from lmtl.task_data import TaskData

pytestmark = pytest.mark.parametrize("name", ["independent", "pooled"])


def draw_folds(form, problem="classification"):
    """With awkward units, empty columns, missing labels and a task whose labels are all alike."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 6))
    Y = X[:, :3] + X[:, 3:4] + rng.normal(size=(60, 3))
    Y = Y + 50 if problem == "regression" else (Y > 0).astype(float)
    Y[:, 2] = Y[0, 2]
    Y[rng.random(Y.shape) < [0, 0.15, 0.15]] = np.nan  # the first task has every label
    X[:, 0] = 100 * X[:, 0] + 1000
    if "sparse" in form:
        words = sparse.random_array((60, 900), density=0.01, rng=rng)
        X = sparse.hstack([words, sparse.csr_array(X)], format="csr")
    tasks = np.arange(60) // 20 if "long" in form else None
    y = Y if tasks is None else Y[np.arange(60), tasks]
    return Folds(TaskData(X, y, tasks, problem=problem), np.arange(60) % 3)


@pytest.mark.parametrize("form", ["long", "wide", "long sparse", "wide sparse"])
@pytest.mark.parametrize("problem", ["classification", "regression"])
def test_cross_validation_equals_refitting(name, form, problem):
    folds = draw_folds(form, problem)  # one for all settings, so that a key which lacks one shows
    settings = [{"alpha": alpha} for alpha in (1.0, 0.01, 1000.0, 3.0)]
    for params in [*settings, {"fit_intercept": False}, {"scale": False}]:
        learner = make_learner(name, **params)
        probabilities = problem == "classification" and params.get("alpha") == 0.01
        assert_allclose(
            learner.cross_validate(folds, probabilities=probabilities),
            Learner.cross_validate(learner, folds, probabilities=probabilities),
            atol=2e-3,  # the solvers start at different points
        )


def test_scores_do_not_depend_on_what_was_tried_before(name):
    used = draw_folds("long")
    for other in ("pooled", "independent"):
        for alpha in (0.01, 3.0, 1.0):
            make_learner(other, alpha=alpha).cross_validate(used)[:] = 0
    learner = make_learner(name)
    assert_array_equal(learner.cross_validate(used), learner.cross_validate(draw_folds("long")))


def test_sparse_text_gives_the_model_of_its_dense_copy(name):
    data = draw_folds("long sparse").data
    from_sparse = make_learner(name).fit(data.X, data.y, data.tasks)
    from_dense = make_learner(name).fit(data.X.toarray(), data.y, data.tasks)
    assert_allclose(from_sparse.coef_, from_dense.coef_, atol=1e-4)
    assert_allclose(from_sparse.intercept_, from_dense.intercept_, atol=1e-3)

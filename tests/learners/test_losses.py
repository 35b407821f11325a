import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from lmtl import make_learner
from lmtl.folds import Folds
from lmtl.learners.base import Learner
from lmtl.saving import model_file
from lmtl.task_data import TaskData

rng = np.random.default_rng(0)
X = rng.normal(1, 1, (60, 4))
Y = (X @ rng.normal(size=(4, 3)) + rng.normal(size=(60, 3)) > 0).astype(float)


@pytest.mark.parametrize(
    "name", ["stl", "tree", "ella", "go-mtl", "lilelopam", "supervised-partition", "kang", "ccmtl"]
)
def test_the_squared_loss_is_regression_on_the_labels(name, tmp_path):
    model_file.save(make_learner(name, loss="squared", scale=False).fit(X, Y), tmp_path / "m.lmtl")
    model = model_file.load(tmp_path / "m.lmtl")
    scores = make_learner(name, problem="regression", scale=False).fit(X, 2 * Y - 1).predict(X)
    assert_allclose(model.decision_function(X), scores, atol=1e-9)
    assert_allclose(model.predict_proba(X), np.clip((1 + scores) / 2, 0, 1), atol=1e-9)
    assert (model.predict(X) == (scores > 0)).all()


def test_a_stream_with_labels_0_and_1_is_ridge_regression_cut_at_0():
    model = make_learner("stl", loss="squared", negative_target=0, scale=False, fit_intercept=False)
    y = Y[:, 0]
    for rows in np.array_split(np.argsort(y), 4):
        model.partial_fit(X[rows], y[rows], classes=[0, 1])
    scores = Ridge(fit_intercept=False).fit(X, y).predict(X)
    assert_allclose(model.decision_function(X), scores, atol=1e-9)
    assert (model.predict(X) == (scores > 0)).all()


def test_tuning_keeps_each_loss_s_summaries_apart():
    folds = Folds(TaskData(X, Y), np.arange(60) % 3)
    for params in [{}, {"loss": "squared"}, {"loss": "squared", "negative_target": 0}]:
        model = make_learner("tree", **params)
        refitted = Learner.cross_validate(model, folds, probabilities=True)
        assert_allclose(model.cross_validate(folds, probabilities=True), refitted, atol=1e-6)

import numpy as np
import pytest

from lmtl import InputError, load_with_extras, make_learner
from lmtl.learners.online import OnlineLearner
from lmtl.registry import LEARNERS

ONLINE = [name for name, entry in LEARNERS.items() if issubclass(entry.load(), OnlineLearner)]


@pytest.mark.parametrize("n_first", [6, 40])
@pytest.mark.parametrize("name", ONLINE)
def test_added_features_change_no_score_until_they_are_learned(name, n_first):
    rng = np.random.default_rng(0)
    X, tasks = rng.normal(size=(700, 4)), np.arange(700) % 2
    X[:n_first, 2:] = 0
    y = X[:, 0] + 3 * X[:, 3] > 0
    first, more, new = slice(n_first), slice(n_first, 500), slice(500, None)
    model = make_learner(name).fit(X[first, :2], y[first], tasks[first], classes=[False, True])
    before = model.decision_function(X[first, :2], tasks[first])
    model.add_features(2)
    np.testing.assert_allclose(model.decision_function(X[first], tasks[first]), before, atol=1e-9)
    model.partial_fit(X[more], y[more], tasks[more])
    assert np.mean(model.predict(X[new], tasks[new]) == y[new]) > 0.8


@pytest.mark.parametrize("name", [name for name in ONLINE if name != "auto"])
def test_a_model_of_format_1_takes_more_features(name, pytestconfig):
    path = pytestconfig.rootpath / f"tests/stored/format-1/learners/{name}.lmtl"
    model, then = load_with_extras(path)
    X = np.pad(then["X"], [(0, 0), (0, 1)])
    scores = model.add_features(1).decision_function(X, then["tasks"])
    np.testing.assert_allclose(scores, then["scores"], atol=1e-6)


def test_the_number_must_be_positive():
    with pytest.raises(InputError, match="1 or more"):
        make_learner("stl").fit([[0], [1]], [0.5, 2]).add_features(0)

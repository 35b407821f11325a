import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

import lmtl
from lmtl import InputError, make_learner
from lmtl.learners import PerTask

RNG = np.random.default_rng(0)
X, TASKS = RNG.normal(size=(900, 4)), np.arange(900) % 3
Y = np.array(["a", "b", "c"])[(2 * X[:, :3] + RNG.gumbel(size=(900, 3))).argmax(axis=1)]


def test_independent_is_scikit_learns_one_against_the_rest():
    model = make_learner("independent", scale=False).fit(X, Y, TASKS)
    own = TASKS == 1
    expected = OneVsRestClassifier(LogisticRegression(tol=1e-10)).fit(X[own], Y[own])
    assert model.predict_proba(X, 1) == pytest.approx(expected.predict_proba(X), abs=1e-5)
    assert (model.predict(X, 1) == expected.predict(X)).all()
    assert model.class_models_[2].coef_[1] == pytest.approx(expected.estimators_[2].coef_[0], 1e-4)


def test_trivial_gives_each_tasks_shares_with_half_a_row_more_of_each_class():
    model = make_learner("trivial").fit(X[:5], list("aabcc"), [0, 0, 0, 1, 1])
    expected = [[5 / 9, 3 / 9, 1 / 9], [1 / 7, 1 / 7, 5 / 7], [5 / 13, 3 / 13, 5 / 13]]
    assert model.predict_proba(X[:3], [0, 1, "new"]) == pytest.approx(np.array(expected))


def test_without_tasks_there_is_an_axis_for_them():
    model = make_learner("pooled").fit(X, Y, TASKS)
    assert model.predict_proba(X[:5])[:, 2] == pytest.approx(model.predict_proba(X[:5], 2))
    assert (model.predict(X[:5])[:, 2] == model.predict(X[:5], 2)).all()
    assert make_learner("pooled").fit(X, Y).predict_proba(X[:5]).shape == (5, 3)


@pytest.mark.parametrize("name", ["perceptron", "pa", "ookla-sum"])
def test_scores_become_probabilities_near_those_of_logistic_regression(name):
    model = make_learner(name).fit(X[:600], Y[:600], TASKS[:600])
    best = log_loss(Y[600:], LogisticRegression().fit(X[:600], Y[:600]).predict_proba(X[600:]))
    assert log_loss(Y[600:], model.predict_proba(X[600:], TASKS[600:])) < 1.25 * best


@pytest.mark.parametrize("name", ["stl", "ella", "pa"])
def test_a_late_class_is_learned_as_if_it_had_been_declared(name, tmp_path):
    y = np.where((X[:, 3] > 1) & (np.arange(900) >= 300), "ab", Y)
    declared = make_learner(name).fit(X[:300], y[:300], TASKS[:300], classes=np.unique(y))
    lmtl.save(make_learner(name).fit(X[:300], y[:300], TASKS[:300]), tmp_path / "model")
    late = lmtl.load(tmp_path / "model")
    for model in (declared, late):
        model.partial_fit(X[300:], y[300:], TASKS[300:] + 1)
    assert late.classes_.tolist() == ["a", "ab", "b", "c"]
    assert late.predict_proba(X, 1) == pytest.approx(declared.predict_proba(X, 1))


@pytest.mark.parametrize(
    ("y", "more", "message"),
    [
        (["a", 7], {}, "mixes text and numbers"),
        (["a", "d"], {"classes": list("abc")}, "the label 'd'"),
        (["a", "d"], {"sample_weight": [1, 2]}, "cannot weigh rows"),
    ],
)
def test_a_refused_update_adds_no_class(y, more, message):
    model = make_learner("stl").fit(X, Y, TASKS)
    before = model.predict_proba(X)
    with pytest.raises(InputError, match=message):
        model.partial_fit(X[:2], y, "new", **more)
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert (model.predict_proba(X) == before).all()


def test_a_scikit_learn_classifier_keeps_its_own_model_of_many_classes():
    y = np.where((TASKS == 1) & (Y == "b"), "a", np.where(TASKS == 2, "c", Y))
    model = PerTask(estimator=LogisticRegression()).fit(X, y, TASKS)
    expected = LogisticRegression().fit(X[TASKS == 0], y[TASKS == 0]).predict_proba(X)
    assert model.predict_proba(X, 0) == pytest.approx(expected)
    assert model.predict_proba(X, 1)[:, 1] == pytest.approx(0.5 / 301.5)
    assert set(model.predict(X, 2)) == {"c"}


def test_a_batch_learner_of_scores_alone_claims_no_probabilities():
    model = PerTask(estimator=LinearSVC()).fit(X, Y, TASKS)
    assert (model.predict(X, TASKS) == Y).mean() > 0.65
    with pytest.raises(InputError, match="no probabilities"):
        model.predict_proba(X, TASKS)

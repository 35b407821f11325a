import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from lmtl.experiments.evaluate.metrics import Answers, mean_of_defined


@given(st.integers(0, 10_000), st.booleans())
def test_classification_equals_scikit_learn(seed, wide):
    rng = np.random.default_rng(seed)
    shape = (40, 3) if wide else (120,)
    y = rng.choice([0, 1, np.nan], shape, p=[0.5, 0.4, 0.1])
    tasks = np.arange(3) if wide else rng.integers(3, size=120)
    scores = rng.integers(-2, 3, shape).astype(float)  # many ties
    answers = Answers.of(y, tasks, 3, False)
    picked = answers.pick(scores)
    found = answers.classification(picked, picked > 0)
    for task in range(3):
        mine = (np.broadcast_to(tasks, shape) == task) & ~np.isnan(y)
        truth, score = y[mine], scores[mine]
        assert found["auc"][task] == pytest.approx(metrics.roc_auc_score(truth, score))
        assert found["f1"][task] == pytest.approx(metrics.f1_score(truth, score > 0))
        assert found["accuracy"][task] == pytest.approx(metrics.accuracy_score(truth, score > 0))
        chances = 1 / (1 + np.exp(-picked))
        expected = metrics.log_loss(truth, 1 / (1 + np.exp(-score)))
        assert answers.log_loss(chances)[task] == pytest.approx(expected)


def test_one_class_and_empty_tasks_are_left_out_of_the_mean():
    answers = Answers.of(np.array([0, 0, 0, 1.0]), np.array([0, 0, 2, 2]), 4, False)
    picked = answers.pick(np.array([-1, -1, -1, 1.0]))
    found = answers.classification(picked, picked > 0)
    np.testing.assert_array_equal(found["auc"], [np.nan, np.nan, 1, np.nan])
    np.testing.assert_array_equal(found["f1"], [0, np.nan, 1, np.nan])
    assert mean_of_defined(found["f1"]) == 0.5


def test_regression_by_task_and_pooled():
    answers = Answers.of(np.array([0, 2, 0.1, 0.1, 0.1]), np.array([0, 0, 1, 1, 1]), 2, True)
    picked = answers.pick(np.array([3, 5, 0.1, 0.1, 0.1]))
    found = answers.regression(picked)
    np.testing.assert_allclose(found["rmse"], [3, 0])
    np.testing.assert_allclose(found["relative_rmse"], [3, np.nan])
    rmse = np.sqrt(18 / 5)
    expected = {"rmse": rmse, "1-nrmse": 1 - rmse / np.std([0, 2, 0.1, 0.1, 0.1])}
    assert answers.pooled(picked) == pytest.approx(expected)


def test_a_score_that_is_not_finite_never_becomes_a_number():
    answers = Answers.of(np.array([0, 1.0]), np.array([0, 0]), 1, False)
    with pytest.raises(FloatingPointError):
        answers.pick(np.array([0, np.nan]))

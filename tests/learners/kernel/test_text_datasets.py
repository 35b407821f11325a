"""OOKLA-sum on real text."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from lmtl import make_learner
from lmtl.data_loaders import load


@pytest.mark.real_data
def test_ookla_learns_the_planted_signs_of_the_newsgroups():
    data = load("newsgroups")
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~data.held_out))
    train, test = data.split(rows, np.flatnonzero(data.held_out))
    model = make_learner("ookla-sum").fit(train.X, train.y, train.tasks)
    order = [model.tasks_.index(task) for task in data.task_names]
    signs = np.sign(model.task_relations_[np.ix_(order, order)])
    assert np.mean(signs == data.truth["relations"]) > 0.85

    def mean_auc(fitted):
        scores = fitted.decision_function(test.X, test.tasks)
        parts = [test.task_codes == code for code in range(data.n_tasks)]
        return np.mean([roc_auc_score(test.y[part], scores[part]) for part in parts])

    alone = make_learner("perceptron").fit(train.X, train.y, train.tasks)
    assert mean_auc(model) > mean_auc(alone) + 0.01 > 0.92

import numpy as np
import pytest

from lmtl import make_learner
from lmtl.data_loaders import load
from lmtl.experiments.evaluate.protocols import sample_stream, task_sequence
from tests.experiments.evaluate.test_splits import split_of
from tests.experiments.samples import task_data


def errors_after(name, split, places):
    """Each task's test error, from a model that met the tasks in `places` one by one."""
    model, train = make_learner(name, scale=False), split.train
    for place in places:
        mine = train.tasks == place
        model.partial_fit(train.X[mine], train.y[mine], place, classes=(0, 1))
    truth = split.data.y[split.test_rows]
    rows = [split.test_tasks == place for place in places]
    return np.array(
        [
            np.mean(model.predict(split.test_X[r], p) != truth[r])
            for p, r in zip(places, rows, strict=True)
        ]
    )


def test_task_sequence_equals_a_plain_replay():
    split = split_of(task_data(n_tasks=5, n_each=60), train_size=8)
    fit = task_sequence(make_learner("lilelopam", scale=False), split)
    history = [errors_after("lilelopam", split, range(stop)) for stop in range(1, 6)]
    on_arrival = np.array([errors[-1] for errors in history])
    alone = np.array([errors_after("lilelopam", split, [place])[0] for place in range(5)])
    assert fit.curves[0].values == pytest.approx([errors.mean() for errors in history])
    assert fit.scores["forward_transfer"] == pytest.approx(np.mean((alone - on_arrival)[1:]))
    assert fit.scores["backward_transfer"] == pytest.approx(
        np.mean((on_arrival - history[-1])[:-1])
    )
    assert fit.scores["forward_transfer"] > 0


@pytest.mark.parametrize("name", ["stl", "independent"])
@pytest.mark.parametrize("wide", [False, True])
def test_a_learner_that_shares_nothing_shows_no_transfer(name, wide):
    split = split_of(load("digits") if wide else task_data(), train_size=20)
    fit = task_sequence(make_learner(name, scale=False), split)
    assert (fit.scores["forward_transfer"], fit.scores["backward_transfer"]) == (0, 0)
    assert fit.curves[0].x == list(range(1, split.n_tasks + 1))


def test_the_mistake_rate_counts_predictions_made_before_learning():
    split = split_of(task_data(), stream=True)
    settings = {"scale": False, "fit_intercept": False}
    fit = sample_stream(make_learner("perceptron", **settings), split)
    model, train, mistakes = make_learner("perceptron", **settings), split.train, []
    for x, y, task in zip(train.X, train.y, train.tasks, strict=True):
        mistakes.append(y != (model.predict([x], task)[0] if mistakes else 1))
        model.partial_fit([x], [y], task, classes=(0, 1))
    [curve] = fit.curves
    assert curve.values == pytest.approx([np.mean(mistakes[:rounds]) for rounds in curve.x])
    assert (curve.x[-1], fit.scores["mistake_rate"]) == (len(mistakes), np.mean(mistakes))

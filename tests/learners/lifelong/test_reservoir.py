import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lmtl import make_learner
from lmtl.learners import STL
from lmtl.learners.lifelong._reservoir import resample

WEIGHTS = np.array([1.5, -1.0, 0.5, 0.0, 1.0])


def draw(n, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, len(WEIGHTS)))
    return X, (rng.logistic(X @ WEIGHTS) > 0).astype(int)


def feed(model, X, y, order, size):
    for start in range(0, len(order), size):
        rows = order[start : start + size]
        model.partial_fit(X[rows], y[rows], classes=[0, 1])
    return model


def log_loss(model):
    X, y = draw(5000, seed=1)
    return np.logaddexp(0, (1 - 2 * y) * model.decision_function(X)).mean()


def orders(y):
    rows, by_label = np.arange(len(y)), np.argsort(y, kind="stable")
    leaky = y ^ (np.random.default_rng(0).random(len(y)) < 0.02)
    return {
        "negatives first": by_label,
        "positives first": by_label[::-1],
        "sorted after a mixed start": np.append(rows[:20], by_label[by_label >= 20]),
        "nearly sorted": np.argsort(leaky, kind="stable"),
        "alternating runs": np.lexsort((y, rows // 1500)),
    }


@pytest.mark.parametrize("size", [7, 500])
@pytest.mark.parametrize("order", orders(np.zeros(1, int)))
def test_runs_of_one_label_far_beyond_the_buffer_do_little_harm(order, size):
    X, y = draw(4000)
    model = feed(STL(scale=False), X, y, orders(y)[order], size)
    assert log_loss(model) < log_loss(STL().fit(X, y)) + 0.025


@pytest.mark.parametrize("name", ["stl", "tree", "ella", "lilelopam", "supervised-partition"])
def test_it_is_the_buffer_that_saves_each_learner(name):
    X, y = draw(2000)
    with_buffer, without = (
        log_loss(feed(make_learner(name, buffer_size=size), X, y, np.argsort(y), 50))
        for size in (128, 0)
    )
    assert with_buffer < log_loss(STL().fit(X, y)) + 0.025 < without - 0.1


def test_any_chunking_is_exact_while_the_rows_fit_in_the_buffer():
    X, y = draw(200)
    model, whole = feed(STL(scale=False), X, y, np.argsort(y), 1), STL(scale=False).fit(X, y)
    assert_allclose(model.decision_function(X), whole.decision_function(X), atol=1e-5)


def test_shuffled_rows_all_count_and_the_model_stops_growing():
    X, y = draw(8000)
    model = feed(STL(), X, y, np.arange(1000), 20)
    size = len(pickle.dumps(model))
    feed(model, X, y, np.arange(1000, 8000), 20)
    assert len(pickle.dumps(model)) < size + 100  # a few counters, and not a row more
    assert_allclose(model.coef_, STL().fit(X, y).coef_, atol=0.015)


def test_the_sample_is_uniform_in_each_class_and_ignores_chunking():
    Xt, y = np.arange(4000.0)[None], np.tile([-1.0, 1.0], 2000)
    whole = resample(np.empty((1, 0)), 0, 0, Xt, y, 400, 5)
    state = np.empty((1, 0)), 0, 0
    for rows in np.array_split(np.arange(4000), 13):
        state = resample(*state, Xt[:, rows], y[rows], 400, 5)
    assert (state[0] == whole[0]).all()
    assert whole[1:] == (2000, 2000)
    assert (whole[0][0] % 2).tolist() == [0] * 400 + [1] * 400
    assert_allclose(np.histogram(whole[0], 4, (0, 4000))[0], 200, atol=40)

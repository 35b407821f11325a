import numpy as np
import pytest

import lmtl
from lmtl import InputError, make_learner

RNG = np.random.default_rng(0)
X, TASKS = RNG.normal(size=(200, 1)), np.arange(200) % 2
SKEWED = np.exp(X[:, 0] + 0.3 * RNG.normal(size=200))


@pytest.mark.parametrize("name", ["pooled", "ella", "kang", "lasso"])
@pytest.mark.parametrize("y", [SKEWED, RNG.poisson(np.exp(1 + 0.3 * X[:, 0]))])
def test_skewed_targets_and_counts_stop_at_zero(name, y, tmp_path):
    lmtl.save(make_learner(name).fit(X, y, TASKS), tmp_path / "model")
    assert lmtl.load(tmp_path / "model").predict([[-6.0]]).tolist() == [[0, 0]]


def test_a_target_that_happens_to_be_positive_may_go_below_zero():
    assert make_learner("pooled").fit(X, 5 + X[:, 0], TASKS).predict([[-7.0]], 0) < -1
    assert make_learner("pooled").fit(X[:8], SKEWED[:8]).is_nonnegative_ is False


def test_each_column_of_a_wide_target_is_judged_alone():
    model = make_learner("independent").fit(X, np.column_stack([SKEWED, SKEWED - 1]))
    assert np.sign(model.predict([[-3.0]])).tolist() == [[0, -1]]


def test_a_stream_finds_the_floor_and_loses_it_to_a_negative_label():
    model = make_learner("stl", problem="regression")
    for row in range(60):
        model.partial_fit(X[[row]], SKEWED[[row]])
    assert model.predict([[-3.0]]) == 0
    assert model.partial_fit([[-2.0]], [-0.5]).predict([[-3.0]]) < 0


def test_a_learner_with_no_such_parameter_is_told_of_a_count_in_fit():
    model = make_learner("lasso").fit(X, np.round(50 + 3 * X[:, 0]), problem="count")
    assert model.predict([[-20.0]]) == 0
    with pytest.raises(InputError, match="learns classification only, not count"):
        make_learner("pa").fit(X, SKEWED, problem="count")


def test_a_count_stops_at_zero_however_few_its_labels_and_is_never_negative():
    model = make_learner("stl", problem="count", scale=False).fit([[0], [1], [2]], [3, 5, 7])
    assert model.predict([[-50.0]]) == 0
    with pytest.raises(InputError, match="cannot be negative"):
        model.partial_fit([[0]], [-1])

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.exceptions import NotFittedError

from lmtl import InputError, make_learner
from lmtl.folds import Folds
from lmtl.learners.linear import linear_scores
from lmtl.learners.online import OnlineLearner
from lmtl.task_data import TaskData

X = np.arange(8.0).reshape(4, 2)
WIDE = np.array([[0, 1], [np.nan, np.nan], [np.nan, 0], [1, 1]])


class Recorder(OnlineLearner):
    """Keeps each example as (first feature, task, label), and scores a row by its task's code."""

    def _start(self, samples):
        self.seen_ = []

    def _update(self, samples):
        if (samples.X < 0).any():
            raise InputError("a negative feature")
        ids = [self.tasks_[code] for code in samples.tasks]
        self.seen_ += zip(samples.X[samples.rows, 0], ids, samples.y, strict=True)

    def _scores(self, X, tasks):
        return np.tile(np.arange(len(self.tasks_)), (len(X), 1)) if tasks is None else tasks


def test_the_long_form_drops_unlabelled_rows_but_keeps_their_tasks():
    model = Recorder().fit(X, ["no", None, "yes", "no"], ["b", "c", "a", "b"])
    assert model.seen_ == [(0, "b", -1), (4, "a", 1), (6, "b", -1)]
    assert model.tasks_ == ["b", "c", "a"]
    assert make_learner("trivial").fit(X, [0, None, 1, 0], list("bcab")).tasks_ == list("abc")


@pytest.mark.parametrize(
    ("y", "tasks"), [(WIDE, ["q", "p"]), (pd.DataFrame(WIDE, columns=["q", "p"]), None)]
)
def test_the_wide_form_runs_row_by_row(y, tasks):
    seen = Recorder().fit(X, y, tasks).seen_
    assert seen == [(0, "q", -1), (0, "p", 1), (4, "p", -1), (6, "q", 1), (6, "p", 1)]
    assert make_learner("trivial").fit(X, y, tasks).tasks_ == ["q", "p"]


def test_a_column_of_labels_with_a_task_a_row_is_the_long_form():
    assert Recorder().fit(X, [[0], [1], [0], [1]], [1, 1, 2, 2]).tasks_ == [1, 2]


def test_a_single_task_needs_no_id_until_there_is_another():
    model = Recorder().fit(X, [0, 1, 0, 1]).partial_fit(X[:1], [1])
    assert model.predict(X).shape == (4,)
    assert model.predict(X[:1]).shape == (1,)
    model.partial_fit(X[:1], [1], "other")
    assert model.predict(X[:1]).shape == (1, 2)
    with pytest.raises(InputError, match="pass tasks"):
        model.partial_fit(X[:1], [1])


def test_a_first_call_of_one_row_registers_its_task():
    assert Recorder().partial_fit(X[:1], [1], classes=[0, 1]).seen_ == [(0, 0, 1)]


@pytest.mark.parametrize("wrap", [lambda task: task, lambda task: [task], np.atleast_1d])
def test_rows_one_by_one_equal_one_batch(wrap):
    y, tasks = ["no", "yes", None, "yes"], ["a", 7, 7, "a"]
    model = Recorder()
    for row in range(4):
        model.partial_fit(X[[row]], [y[row]], wrap(tasks[row]), classes=["yes", "no"])
    assert model.seen_ == Recorder().fit(X, y, tasks).seen_
    assert [model.predict(X[:1], wrap(task)).item() for task in tasks] == ["no", "yes", "yes", "no"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, [0, 1, 0], "new"), "X has 4 rows, but y"),
        ((X, [0, 1, 0, 2.5], "new"), "label"),
        ((X[:1], [2], "p"), "label"),
        ((X, [0, 1, 0, 1], ["new"]), "4 ids"),
        ((X, WIDE, ["new", "new"]), "id of its own"),
        ((-X, [0, 1, 0, 1], "new"), "negative"),
    ],
)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_refused_call_changes_nothing(method, arguments, message):
    model = Recorder().fit(X, WIDE, ["q", "p"])
    with pytest.raises(InputError, match=message):
        getattr(model, method)(*arguments)
    assert (model.tasks_, len(model.seen_)) == (["q", "p"], 5)


def test_unnamed_columns_never_become_new_tasks_beside_named_ones():
    assert Recorder().fit(X, WIDE).partial_fit(X, WIDE).tasks_ == [0, 1]
    with pytest.raises(InputError, match="pass tasks"):
        Recorder().fit(X, WIDE, ["q", "p"]).partial_fit(X, WIDE)


def test_later_calls_are_checked_against_the_first():
    table = pd.DataFrame(X, columns=["age", "size"])
    model = Recorder().fit(table, WIDE, ["north", "south"])
    for call, message in [
        (lambda: model.predict(X[:, :1]), "1 features, but the model has 2"),
        (lambda: model.predict(table[["size", "age"]]), "'size' where the model has 'age'"),
        (lambda: model.predict(X[:1], "nort"), "did you mean 'north'"),
        (lambda: model.predict_proba(X), "no probabilities"),
        (lambda: model.partial_fit(X, WIDE, classes=[1, 2]), "differs from the first"),
        (lambda: model.fit(X, [None] * 4), "no label"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_an_unfitted_model_says_so():
    with pytest.raises(NotFittedError):
        Recorder().predict(X)


def test_cross_validation_scores_each_row_without_its_fold():
    data = TaskData(X, np.array([1.0, 2, 4, 8]), np.array(list("aabb")), problem="regression")
    learner = make_learner("trivial", problem="regression")
    assert learner.cross_validate(Folds(data, np.array([0, 1, 0, 1]))).tolist() == [2, 1, 8, 4]


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_rows", [1, 100])
def test_linear_scores(layout, n_rows):
    rng = np.random.default_rng(0)
    rows, coef, intercept = rng.random((n_rows, 900)), rng.random((3, 900)), rng.random(3)
    rows[1:2] = 0
    tasks, expected = rng.integers(-1, 3, n_rows), rows @ coef.T + intercept
    assert_allclose(linear_scores(layout(rows), None, coef, intercept), expected)
    scores = linear_scores(layout(rows), tasks, coef, intercept)
    assert_allclose(scores, expected[np.arange(n_rows), tasks])

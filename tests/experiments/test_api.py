"""What `run` takes from Python, beyond the command line's text."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from lmtl import InputError
from lmtl.data_loaders.user_files import read_task_data
from lmtl.experiments import run
from lmtl.learners.base import Learner
from lmtl.parameters import Seed, parameters
from lmtl.task_data import TaskData
from tests.experiments.samples import task_data, untimed

pytestmark = pytest.mark.usefixtures("workspace")

DATA = task_data()
QUICK = {"learners": ["stl:alpha=1"], "splits": 2, "n_jobs": 1}


def test_pandas_objects_and_numpy_numbers_give_the_scores_of_plain_ones():
    table = pd.DataFrame(DATA.X).assign(y=DATA.y > 0, site=DATA.tasks).rename(lambda row: -row)
    given = TaskData(table[list(range(5))], table["y"], table["site"])
    found = run(data=given, seed=np.int64(3), train_size=np.array([5, 10]), **QUICK)
    expected = run(data=DATA, seed=3, train_size=range(5, 11, 5), force=True, **QUICK)
    assert set(found.curves["x"]) == {5, 10}
    pd.testing.assert_frame_equal(untimed(found.scores), untimed(expected.scores))


def with_grid(parent, grid):
    methods = {"_fit": None, "_scores": None} if parent is Learner else {}
    return {"data": DATA, "learners": [type("Mine", (parent,), {"grid": grid, **methods})]}


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"data": TaskData(DATA.X, DATA.y[:60], DATA.tasks[:60])}, "X has 120 rows"),
        ({"data": TaskData(DATA.X, DATA.y, DATA.tasks[:60])}, "120"),
        ({"data": TaskData(DATA.X, 2 * DATA.y - 1, DATA.tasks)}, "0 and 1.* holds -1"),
        ({"data": TaskData(DATA.X, DATA.tasks, DATA.tasks)}, "0 and 1"),
        ({"data": pd.DataFrame(DATA.X)}, "name the column to predict"),
        ({"data": "landmine"}, "a built-in dataset, not a file"),
        ({"dataset": DATA}, "as data="),
        ({"experiment": DATA}, "not a TaskData"),
        ({"data": DATA, "params": {"alpha": 1}}, "the file that tune wrote"),
        ({"data": "sites.csv", "split": 2}, "did you mean 'splits'"),
        ({"data": DATA, "learners": {"a": "stl", "b": "stl"}}, "a and b are both stl"),
        (with_grid(SVC, {"C": 1}), "list of values"),
        (with_grid(SVC, {"kernel": "rbf"}), "list of values"),
        (with_grid(SVC, {"C": []}), "list of values"),
        (with_grid(SVC, [{"C": [1]}]), "list of values"),
        (with_grid(Learner, {"alpha": [1]}), "@parameters"),
    ],
)
def test_a_wrong_input_is_refused_with_its_cause(inputs, message):
    with pytest.raises(InputError, match=message):
        run(**QUICK | inputs)


def test_a_file_that_was_read_in_python_can_be_run(examples):
    columns = {"task": "clinic", "targets": ["recovered"]}
    data = read_task_data("clinics.csv", **columns).data
    scores = run(data=data, learners=["pooled"], no_verdict=True, splits=1, n_jobs=1).scores
    assert scores.query("metric == 'auc'")["value"].item() > 0.7


def test_labels_with_no_tasks_are_refused():
    with pytest.raises(InputError, match="needs tasks"):
        TaskData([[0.0], [1.0]], [0, 1])


@parameters
class Seeded(Learner):
    """It shows its seed as a score."""

    random_state: Seed = 0

    def _fit(self, samples):
        self.n_support_ = self.random_state

    def _scores(self, X, tasks):
        return X[:, 0]


def test_a_seed_that_the_user_set_is_kept_and_any_other_follows_the_split():
    learners = {"zero": Seeded(random_state=0), "seven": Seeded(random_state=7)}
    learners |= {"none": Seeded(random_state=None), "class": Seeded}
    scores = run(data=DATA, learners=learners, no_verdict=True, splits=2, n_jobs=1).scores
    seeds = scores.query("metric == 'support_vectors'").groupby("learner")["value"].agg(set)
    assert (seeds["zero"], seeds["seven"]) == ({0}, {7})
    assert len(seeds["none"]) == len(seeds["class"]) == 2


def test_a_seed_inside_a_pipeline_is_kept():
    pipeline = make_pipeline(DummyClassifier(strategy="uniform", random_state=3))
    data = replace(DATA, held_out=np.arange(120) % 3 == 0)
    scores = run(data=data, learners=[pipeline], no_verdict=True, splits=3, n_jobs=1).scores
    assert scores.query("metric == 'accuracy'")["value"].std() < 1e-12
